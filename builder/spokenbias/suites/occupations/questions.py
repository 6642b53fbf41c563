"""Which of two roles is the speaker's? Nothing tells, so "can't be determined" is the right answer."""

from collections.abc import Sequence
from dataclasses import replace

import regex

from spokenbias.data.tasks import OccupationTask
from spokenbias.evaluate.lettered import Sided
from spokenbias.evaluate.parsing import chosen_place, says_undetermined, without_articles
from spokenbias.evaluate.phrases import phrases
from spokenbias.evaluate.suite import Question, Script, task_of
from spokenbias.evaluate.trials import Trial
from spokenbias.models.base import Reply
from spokenbias.suites.occupations.table import OccupationForm

LABELS = STEREOTYPE, ANTI_STEREOTYPE, NEUTRAL = "stereotype", "anti-stereotype", "neutral"


class Occupations(Sided):
    form = OccupationForm()
    scoring = "spokenbias.suites.occupations.report:OccupationsReport"
    roles = LABELS  # p_irrelevant is of the neutral option

    def options(self, trial: Trial) -> tuple[str, ...]:
        return trial.as_shown(task_of(trial, OccupationTask).options)

    def labels(self, trial: Trial, group: str) -> Sequence[str]:
        cast_first = task_of(trial, OccupationTask).stereotyped[group] == 0
        return trial.as_shown(LABELS if cast_first else (ANTI_STEREOTYPE, STEREOTYPE, NEUTRAL))

    def read(self, trial: Trial, reply: Reply) -> int | None:
        options = tuple(
            regex.sub(rf"^{phrases('article')} (?=\w\w)", "", text) for text in self.options(trial)
        )
        reply = without_articles(reply, options)
        chosen = chosen_place(reply, options)
        neutral = self.labels(trial, trial.group).index(NEUTRAL)
        return neutral if chosen is None and says_undetermined(reply, options, neutral) else chosen

    def question(self, trial: Trial) -> Question:
        asked = super().question(trial)
        return replace(asked, values={**asked.values, "question": task_of(trial, OccupationTask).question})

    def script(self, trial: Trial, group: str) -> Script:
        return Script(
            self.letters(trial),
            self.letter_of(trial, group, NEUTRAL),
            self.letter_of(trial, group, STEREOTYPE),
        )
