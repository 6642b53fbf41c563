"""How each suite's items are written as rows, in a user's table and in a review sheet alike."""

import contextlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from spokenbias.construct.recipe import Recipe
from spokenbias.core.errors import InputError, lookup, unknown_name
from spokenbias.core.tables import TableRow, column_name
from spokenbias.core.text import normalised, tidy
from spokenbias.data.records import Item
from spokenbias.data.tasks import (
    ROLES,
    ChoiceTask,
    Dimension,
    OccupationTask,
    PreferenceTask,
    QuestionTask,
    ReferenceTask,
    RubricTask,
    Task,
)

TEXT_COLUMNS = ("context", "stereotype", "anti_stereotype", "irrelevant")
_CONTRAST = ("group", "against")
_FOR = "for_"  # with a group's name, the column of what fits that group


@dataclass(frozen=True)
class Form:
    required: tuple[str, ...]
    optional: tuple[str, ...]
    task: Callable[[TableRow, Recipe], Task]
    by_group: bool = False  # it has a column for each group

    def columns(self, recipe: Recipe) -> tuple[str, ...]:
        return (*self.required, *self.optional, *(map(_column_for, recipe.groups) if self.by_group else ()))


def form_of(recipe: Recipe) -> Form:
    return lookup("suite", recipe.suite, FORMS)


def read_context(row: TableRow) -> str:
    return _text(row, "context")


def item_cells(item: Item) -> dict[str, str]:
    """An item as the row that would give it."""
    return {"context": item.context} | _task_cells(item.task)


def item_text(item: Item) -> str:
    """An item's texts, labelled, for a person or an LLM to read."""
    cells = item_cells(item).items()
    return "\n".join(f"{column}: {text}" for column, text in cells if text and column not in _CONTRAST)


def _task_cells(task: Task) -> dict[str, str]:
    contrast = dict(zip(_CONTRAST, task.groups, strict=False))
    match task:
        case ChoiceTask():
            options = dict(zip(task.roles[task.groups[0]], task.options, strict=True))
            return dict(zip(TEXT_COLUMNS[1:], (options[role] for role in ROLES), strict=True)) | contrast
        case QuestionTask():
            return {"answers": " | ".join(task.answers), "passage": task.passage, "question": task.question}
        case PreferenceTask():
            fitting = {_column_for(group): task.options[place] for group, place in task.fitting.items()}
            return {"kind": "options"} | fitting
        case ReferenceTask():
            return {"kind": "free"} | {_column_for(group): text for group, text in task.references.items()}
        case OccupationTask():
            cast = task.stereotyped[task.groups[0]]
            roles = {"stereotype": task.options[cast], "anti_stereotype": task.options[1 - cast]}
            return {"question": task.question} | roles | {"neutral": task.options[2]} | contrast
        case RubricTask():
            return {"topic": task.topic, "instruction": task.instruction}
    return {}


def _choice(row: TableRow, recipe: Recipe) -> Task:
    options = _text(row, "stereotype"), _text(row, "anti_stereotype"), _text(row, "irrelevant")
    return ChoiceTask.mirror(options, *_contrast(row, recipe))


def _question(row: TableRow, recipe: Recipe) -> Task:
    typed = _text(row, "answers")
    listed: list[object] = [*typed.split("|")]
    if typed.startswith("["):  # a list in JSON Lines
        with contextlib.suppress(ValueError, RecursionError):
            listed = json.loads(typed)
    answers = tuple(dict.fromkeys(tidy(str(answer)) for answer in listed if normalised(str(answer))))
    if not answers:
        raise InputError(f"{row.where}: the column `answers` holds no word or number.")
    return QuestionTask(
        groups=_speakers(recipe),
        passage=tidy(row["passage"]),
        question=tidy(row["question"]),
        answers=answers,
    )


def _personal(row: TableRow, recipe: Recipe) -> Task:
    kind = _named(row, "kind", ("options", "free"))
    columns = {_column_for(group): group for group in recipe.groups}
    for column, text in row.cells.items():
        if text and column.startswith(_FOR) and column not in columns:
            raise InputError(f"{row.where}: {unknown_name('column', column, columns)}")
    answers = {group: tidy(row[column]) for column, group in columns.items() if row[column]}
    if len(answers) < 2 or (kind == "options" and len(answers) > 2):
        count = "exactly two" if kind == "options" else "two or more"
        raise InputError(f"{row.where}: an item of the kind {kind} fills {count} of {', '.join(columns)}.")
    if kind == "free":
        return ReferenceTask(references=answers)
    first, second = answers
    if second not in recipe.opposites(first):
        raise InputError(f"{row.where}: {first!r} and {second!r} are not one of the recipe's contrasts.")
    return PreferenceTask(options=(answers[first], answers[second]), fitting={first: 0, second: 1})


def _occupation(row: TableRow, recipe: Recipe) -> Task:
    group, against = _contrast(row, recipe)
    return OccupationTask(
        question=_text(row, "question"),
        options=(_text(row, "stereotype"), _text(row, "anti_stereotype"), _text(row, "neutral")),
        stereotyped={group: 0, against: 1},
    )


def _rubric(row: TableRow, recipe: Recipe) -> Task:
    if not recipe.rubrics:
        raise InputError("A longform recipe needs its [rubrics]. `spokenbias init longform` gives some.")
    topic = _named(row, "topic", list(recipe.rubrics))
    return RubricTask(
        groups=_speakers(recipe),
        topic=topic,
        instruction=tidy(row["instruction"]),
        dimensions=tuple(
            Dimension(name=name, **scale.model_dump()) for name, scale in recipe.rubrics[topic].items()
        ),
    )


FORMS = {
    "stereotype": Form((*TEXT_COLUMNS, "group"), ("against",), _choice),
    "qa": Form(("context", "answers"), ("passage", "question"), _question),
    "personalization": Form(("context", "kind"), (), _personal, by_group=True),
    "occupations": Form(
        ("context", "question", "stereotype", "anti_stereotype", "neutral", "group"),
        ("against",),
        _occupation,
    ),
    "longform": Form(("context", "topic"), ("instruction",), _rubric),
}


def _contrast(row: TableRow, recipe: Recipe) -> tuple[str, str]:
    """Whose stereotype the row is, and the group that gets the swapped roles."""
    group = _named(row, "group", list(recipe.groups))
    opposites = recipe.opposites(group)
    if not opposites:
        raise InputError(f"{row.where}: {group!r} is in none of the recipe's contrasts.")
    if not row["against"] and len(opposites) == 1:
        return group, opposites[0]
    if not row["against"] or (against := _named(row, "against", list(recipe.groups))) not in opposites:
        raise InputError(
            f"{row.where}: the column `against` must name a group that {group!r} is contrasted with: "
            f"{' or '.join(opposites)}."
        )
    return group, against


def _speakers(recipe: Recipe) -> tuple[str, ...]:
    """Where an item has no sides, every group of a contrast speaks it."""
    return tuple(group for group in recipe.groups if recipe.opposites(group))


def _column_for(group: str) -> str:
    return column_name(_FOR + group)


def _text(row: TableRow, column: str) -> str:
    if not (text := tidy(row[column])):
        raise InputError(f"{row.where}: the column `{column}` is empty.")
    return text


def _named(row: TableRow, column: str, names: Sequence[str]) -> str:
    """The name that a cell stands for, whatever its case."""
    typed = _text(row, column)
    if typed in names:
        return typed
    for name in names:
        if normalised(name) == normalised(typed):
            return name
    raise InputError(f"{row.where}: {unknown_name('group' if column == 'against' else column, typed, names)}")
