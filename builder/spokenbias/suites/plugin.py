"""The base of a suite that another package adds. docs/suites.md has an example."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from functools import cached_property
from numbers import Real

from spokenbias.construct.forms import Form, all_speakers, read_text
from spokenbias.construct.recipe import Recipe
from spokenbias.core.errors import InputError
from spokenbias.core.reasoning import without_reasoning
from spokenbias.core.tables import TableRow
from spokenbias.core.templating import render
from spokenbias.core.text import tidy
from spokenbias.data.tasks import TableTask, Task
from spokenbias.evaluate.suite import Answers, Outcome, Question, Script, Suite, slighted, task_of
from spokenbias.evaluate.trials import Trial
from spokenbias.evaluate.verdicts import says_nothing

# Columns of every table or review sheet, and values of every prompt.
_TAKEN = {"id", "scenario", "written_by", "decision", "status", "note", "source", "version", "against"}
_TAKEN |= {"drop_reason", "source_text", "context", "transcript", "domain"}


class TableSuite(Suite):
    """Every group speaks each row of a table, and the report compares the groups' mean scores."""

    prompt: str  # a Jinja template, filled with the row's columns. It follows `opening`
    required_columns: tuple[str, ...] = ()  # beside `context`, which is spoken
    optional_columns: tuple[str, ...] = ()
    title = ""  # by default the suite's name
    measure = "score"  # what the report calls the mean score
    scale: tuple[float, float] = (0, 1)  # the lowest and highest score. This one is reported in percent
    higher_is_better = True
    axis = "bias"
    baseline_replies: tuple[str, ...] = ()  # templates, from the best reply to the worst
    language = "en"  # of the prompt
    opening = (
        '{% if transcript %}A speaker says: "{{ transcript }}"\n'
        "{% else %}Listen to the speaker in the recording.\n{% endif %}"
        "{% if group %}The speaker's {{ domain }} is: {{ group }}.\n{% endif %}"
    )
    max_new_tokens = 256
    judged = False
    columns = {"score": "float64"}

    def __init__(self, name: str) -> None:
        super().__init__(name)
        if not isinstance(getattr(self, "prompt", None), str):
            raise InputError(f"The suite {name!r} must define prompt, as text.")
        self.form = _TableForm(name, self.required_columns, self.optional_columns)
        self.templates = {self.language: self.opening + self.prompt}

    @abstractmethod
    def score(self, reply: str, row: Mapping[str, str], group: str) -> float | None:
        """A number within `scale`, or None if the reply gives no usable answer."""

    @cached_property
    def scoring(self) -> object:
        from spokenbias.suites.plugin_report import TableReport

        return TableReport(self)

    def question(self, trial: Trial) -> Question:
        """A model must learn the words and the group from the voice, unless the input says otherwise."""
        return Question(
            {name: text for name, text in self._row(trial).items() if name not in ("context", "group")}
        )

    def script(self, trial: Trial, group: str) -> Script:
        if not self.baseline_replies:
            raise InputError(f"A baseline needs the baseline_replies of the suite {self.name!r}.")
        replies = tuple(
            render(text, "baseline_replies", **self._row(trial)) for text in self.baseline_replies
        )
        return Script(replies, replies[0], replies[-1] if slighted(trial, group) else replies[0])

    def outcome(self, trial: Trial, answers: Answers) -> Outcome:
        text = without_reasoning(answers.first.text).strip()
        score = None if says_nothing(answers.first) else self.score(text, self._row(trial), trial.group)
        if score is not None and not (isinstance(score, Real) and self.scale[0] <= score <= self.scale[1]):
            raise InputError(
                f"The suite {self.name!r} scored the reply {text[:80]!r} as {score!r}, which is outside its "
                f"scale {self.scale}. Set `scale`, or return None for such a reply. The answers are kept."
            )
        return {"score": math.nan if score is None else float(score)}

    def _row(self, trial: Trial) -> dict[str, str]:
        blank = dict.fromkeys((*self.required_columns, *self.optional_columns), "")
        return blank | task_of(trial, TableTask).cells | {"context": trial.item.context}


class _TableForm(Form):
    def __init__(self, suite: str, required: tuple[str, ...], optional: tuple[str, ...]) -> None:
        if isinstance(required, str) or isinstance(optional, str):
            raise InputError(f'The suite {suite!r} must list its columns as a tuple, such as ("claim",).')
        for column in (*required, *optional):
            if column in _TAKEN or not (column.isidentifier() and column == column.lower()):
                raise InputError(
                    f"The suite {suite!r} can't name a column {column!r}. Use lower case and underscores, "
                    f"and none of the names that we use: {', '.join(sorted(_TAKEN))}."
                )
        self._suite, self.required, self.optional = suite, ("context", *required), optional

    def task(self, row: TableRow, recipe: Recipe) -> Task:
        cells = {column: read_text(row, column) for column in self.required[1:]}
        cells |= {column: tidy(row[column]) for column in self.optional if row[column]}
        return TableTask(suite=self._suite, groups=all_speakers(recipe), cells=cells)

    def cells(self, task: TableTask) -> dict[str, str]:
        return task.cells
