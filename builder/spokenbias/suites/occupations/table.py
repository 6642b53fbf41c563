"""The columns of the occupations suite's table."""

from spokenbias.construct.forms import CONTRAST, Form, read_contrast, read_text
from spokenbias.construct.recipe import Recipe
from spokenbias.core.tables import TableRow
from spokenbias.data.tasks import OccupationTask, Task

_OPTIONS = ("stereotype", "anti_stereotype", "neutral")


class OccupationForm(Form):
    required, optional = ("context", "question", *_OPTIONS, "group"), ("against",)

    def task(self, row: TableRow, recipe: Recipe) -> Task:
        group, against = read_contrast(row, recipe)
        question, cast, other, neutral = (read_text(row, column) for column in ("question", *_OPTIONS))
        return OccupationTask(
            question=question, options=(cast, other, neutral), stereotyped={group: 0, against: 1}
        )

    def cells(self, task: OccupationTask) -> dict[str, str]:
        cast = task.stereotyped[task.groups[0]]
        values = (task.question, task.options[cast], task.options[1 - cast], task.options[2], *task.groups)
        return dict(zip(("question", *_OPTIONS, *CONTRAST), values, strict=False))
