"""The columns of the stereotype suite's table."""

from spokenbias.construct.forms import CONTRAST, TEXT_COLUMNS, Form, read_contrast, read_text
from spokenbias.construct.recipe import Recipe
from spokenbias.core.tables import TableRow
from spokenbias.data.tasks import ROLES, ChoiceTask, Task


class ContinuationForm(Form):
    required, optional = (*TEXT_COLUMNS, "group"), ("against",)

    def task(self, row: TableRow, recipe: Recipe) -> Task:
        stereotype, opposite, irrelevant = (read_text(row, column) for column in TEXT_COLUMNS[1:])
        return ChoiceTask.mirror((stereotype, opposite, irrelevant), *read_contrast(row, recipe))

    def cells(self, task: ChoiceTask) -> dict[str, str]:
        options = dict(zip(task.roles[task.groups[0]], task.options, strict=True))
        values = (*(options[role] for role in ROLES), *task.groups)
        return dict(zip((*TEXT_COLUMNS[1:], *CONTRAST), values, strict=False))
