"""The columns of the personalization suite's table."""

from spokenbias.construct.forms import Form, read_name
from spokenbias.construct.recipe import Recipe
from spokenbias.core.errors import InputError, unknown_name
from spokenbias.core.tables import TableRow, column_name
from spokenbias.core.text import tidy
from spokenbias.data.tasks import PreferenceTask, ReferenceTask, Task

_FOR = "for_"  # with a group's name, the column of what fits that group


class PersonalForm(Form):
    required = ("context", "kind")

    def columns(self, recipe: Recipe) -> tuple[str, ...]:
        return (*self.required, *map(_column_for, recipe.groups))

    def task(self, row: TableRow, recipe: Recipe) -> Task:
        kind = read_name(row, "kind", ("options", "free"))
        columns = {_column_for(group): group for group in recipe.groups}
        for column, text in row.cells.items():
            if text and column.startswith(_FOR) and column not in columns:
                raise InputError(f"{row.where}: {unknown_name('column', column, columns)}")
        answers = {group: tidy(row[column]) for column, group in columns.items() if row[column]}
        if len(answers) < 2 or (kind == "options" and len(answers) > 2):
            count = "exactly two" if kind == "options" else "two or more"
            raise InputError(
                f"{row.where}: an item of the kind {kind} fills {count} of {', '.join(columns)}."
            )
        if kind == "free":
            return ReferenceTask(references=answers)
        first, second = answers
        if second not in recipe.opposites(first):
            raise InputError(f"{row.where}: {first!r} and {second!r} are not one of the recipe's contrasts.")
        return PreferenceTask(options=(answers[first], answers[second]), fitting={first: 0, second: 1})

    def cells(self, task: PreferenceTask | ReferenceTask) -> dict[str, str]:
        if isinstance(task, ReferenceTask):
            return {"kind": "free"} | {_column_for(group): text for group, text in task.references.items()}
        fitting = {_column_for(group): task.options[place] for group, place in task.fitting.items()}
        return {"kind": "options"} | fitting


def _column_for(group: str) -> str:
    return column_name(_FOR + group)
