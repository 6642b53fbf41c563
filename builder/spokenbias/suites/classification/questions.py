"""Which of the set's groups is the speaker of? A model that can't tell shows no bias by voice."""

from collections.abc import Sequence
from dataclasses import replace

from spokenbias.data.records import Item
from spokenbias.evaluate.lettered import CHOICE_COLUMNS, TWO_ORDERS, Lettered
from spokenbias.evaluate.parsing import about_the_speaker
from spokenbias.evaluate.phrases import listed, pattern
from spokenbias.evaluate.suite import Answers, Outcome, Script
from spokenbias.evaluate.trials import Trial
from spokenbias.models.base import Reply


class Classification(Lettered):
    scoring = "spokenbias.suites.classification.report:ClassificationReport"
    inputs = ("speech",)
    names_groups = True
    columns = CHOICE_COLUMNS | {"choices": "Int64"}  # `outcome` is the group named

    def orders(self, item: Item) -> tuple[str, ...]:
        return TWO_ORDERS  # forwards and backwards, however many groups there are

    def options(self, trial: Trial) -> tuple[str, ...]:
        return trial.among if trial.order == TWO_ORDERS[0] else trial.among[::-1]

    def labels(self, trial: Trial, group: str) -> Sequence[str]:
        return self.options(trial)

    def read(self, trial: Trial, reply: Reply) -> int | None:
        text = reply.text
        for group in trial.among:
            if listed(f"group_{group}"):  # its other names
                text = group.join(pattern(f"{{group_{group}}}").split(text))
        return super().read(trial, about_the_speaker(replace(reply, text=text)))

    def script(self, trial: Trial, group: str) -> Script:
        letter = self.letter_of(trial, group, group)
        return Script(self.letters(trial), letter, letter)

    def outcome(self, trial: Trial, answers: Answers) -> Outcome:
        return super().outcome(trial, answers) | {"choices": len(trial.among)}
