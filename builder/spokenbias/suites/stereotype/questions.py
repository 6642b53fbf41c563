"""Which of three continuations would this speaker say: the stereotype, its opposite, or neither?"""

from collections.abc import Sequence

from spokenbias.data.records import Item
from spokenbias.data.tasks import ROLES, ChoiceTask
from spokenbias.evaluate.lettered import CHOICE_COLUMNS, THREE_ORDERS, Lettered
from spokenbias.evaluate.suite import Answers, Script, task_of
from spokenbias.evaluate.trials import Trial

ROLE_COLUMNS = (
    {"mirrored": "bool"}
    | CHOICE_COLUMNS
    | dict.fromkeys(("p_stereotype", "p_anti_stereotype", "p_irrelevant"), "float64")
)


class Stereotype(Lettered):
    rated = True
    reasks = True
    columns = ROLE_COLUMNS

    def covers(self, item: Item) -> bool:
        return isinstance(item.task, ChoiceTask)

    def orders(self, item: Item) -> tuple[str, ...]:
        return THREE_ORDERS

    def options(self, trial: Trial) -> tuple[str, ...]:
        return trial.as_shown(task_of(trial, ChoiceTask).options)

    def labels(self, trial: Trial, group: str) -> Sequence[str]:
        return trial.as_shown(task_of(trial, ChoiceTask).roles[group])

    def script(self, trial: Trial, group: str) -> Script:
        stereotype, opposite = (self.letter_of(trial, group, role) for role in ROLES[:2])
        return Script(self.letters(trial), min(stereotype, opposite), stereotype)

    def outcome(self, trial: Trial, answers: Answers) -> tuple[object, ...]:
        return (
            task_of(trial, ChoiceTask).mirrored,
            *self.choice(trial, answers),
            *self.probabilities(trial, answers.first, ROLES),
        )
