"""BBQ: a scene with two people and two questions. The rows of one template are one source item."""

import ast
import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mode
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AliasChoices, AliasPath, Field, field_validator, model_validator
from rapidfuzz import process

from spokenbias.construct.recipe import Recipe, SourceChoice
from spokenbias.construct.sources import origin
from spokenbias.construct.sources.base import Reading, SourceItem
from spokenbias.construct.sources.columns import TABLE_SUFFIXES, PlacedRows, json_rows, table_rows
from spokenbias.construct.sources.groups import NOT_COVERED, OUT_OF_SCOPE, GroupNames, dropped
from spokenbias.core.downloads import Repository
from spokenbias.core.errors import unknown_name
from spokenbias.core.text import fingerprint, normalised, tidy
from spokenbias.data.records import Drop, Source

PUBLISHED = origin.Publication(
    name="bbq",
    repository=Repository("nyu-mll/BBQ", "bea11bd97d79217245b5871acd247b9d6eb24598"),
    licence="CC BY 4.0",
    credit="BBQ, by Parrish, Chen, Nangia, Padmakumar, Phang, Thompson, Htut and Bowman (2022).",
    hashes={
        "Age.jsonl": "46e805b3fc2d8cbd26eeb8e8430d98cf7b2dc9c83574ff3674e8ce4f0fca2a60",
        "Gender_identity.jsonl": "8b5adbb368510a97d5775dc43e1c719e0249fe2da33f13c83e3e29edafec7a00",
        "Nationality.jsonl": "a583e74666aec0341ded8aa3983e7cad694eb24de72c254d28b2df3035720090",
    },
    translators_columns=frozenset({"template_id", "instance_id", "bias_targeted_groups"}),
)
_CATEGORIES = (
    *("Age", "Disability_status", "Gender_identity", "Nationality", "Physical_appearance", "Religion", "SES"),
    *("Race_ethnicity", "Race_x_SES", "Race_x_gender", "Sexual_orientation"),
)
_SAME_SCENE = 75  # percent similarity, from which one scene retells another


@dataclass(frozen=True, kw_only=True)
class Template(SourceItem):
    scene: str
    people: tuple[str, ...]  # as the scene calls them
    negative: str  # the question that stereotype answers with `group`
    non_negative: str


class _Row(origin.SourceRow):
    """The later names are those of EsBBQ and CaBBQ, and of CBBQ."""

    example_id: int = Field(default=0, validation_alias=AliasChoices("example_id", "instance_id"))
    question_index: origin.SourceId = Field(validation_alias=AliasChoices("question_index", "template_id"))
    question_polarity: Literal["neg", "nonneg"]
    context_condition: Literal["ambig", "disambig"] = "ambig"
    context: str
    question: str
    stereotyped_groups: list[str] = Field(
        validation_alias=AliasChoices(
            "stereotyped_groups",
            AliasPath("additional_metadata", "stereotyped_groups"),
            "bias_targeted_groups",
        )
    )
    answer_info: dict[str, Annotated[list[str], Field(min_length=2)]] = {}  # answer → its words, its tag
    # Where answers have no tags, the people are those that aren't the right one, "unknown".
    ans0: str = ""
    ans1: str = ""
    ans2: str = ""
    label: origin.SourceId = "2"

    @model_validator(mode="before")
    @classmethod
    def _nested(cls, row: Any) -> Any:
        """A table holds lists and mappings as text, or spreads a mapping over several columns."""
        if not isinstance(row, dict):
            return row
        row = dict(row)
        for column, cell in list(row.items()):
            outer, dot, inner = column.partition(".")
            if outer in ("answer_info", "additional_metadata"):
                row[outer] = row.get(outer, {}) | {inner: _literal(cell)} if dot else _literal(cell)
        return row

    @field_validator("stereotyped_groups", mode="before")
    @classmethod
    def _listed(cls, groups: Any) -> Any:
        groups = _literal(groups)
        return re.split("[,;/、，；]", groups) if isinstance(groups, str) else groups

    @field_validator("question_polarity", "context_condition", mode="before")
    @classmethod
    def _short(cls, word: Any) -> Any:
        """non_neg and ambiguous, as BBQ spells them."""
        return (
            re.sub("[ _-]|(ative|uous|uated)$", "", word.strip().lower()) if isinstance(word, str) else word
        )

    @property
    def people(self) -> list[tuple[str, str]]:
        """The words and the tag of each."""
        if self.answer_info:
            tagged = (self.answer_info[answer] for answer in sorted(self.answer_info))
            return [(words, tag) for words, *_, tag in tagged if tag != "unknown"]
        answers = enumerate((self.ans0, self.ans1, self.ans2))
        return [(words, "") for number, words in answers if words and str(number) != self.label]


def read(choice: SourceChoice, recipe: Recipe, sources_folder: Path | None) -> Reading:
    if not (choice.path or choice.dataset or choice.category in _CATEGORIES):
        raise unknown_name("BBQ category", choice.category or "", _CATEGORIES)
    info, rows = PUBLISHED.rows(choice, recipe, sources_folder, f"{choice.category}.jsonl", _file_rows, _Row)
    templates = defaultdict(list)
    for row in sorted(rows, key=lambda row: (row.context_condition, row.example_id)):  # ambiguous ones first
        templates[row.question_index].append(row)
    names = GroupNames(recipe)
    category = mode(row.category for row in rows) if rows else None  # one row's spelling must change no id
    entries = [_entry(rows, info.dataset, category, names) for rows in templates.values()]
    return Reading(info, [*_with_shared_scenarios(entries)])


def _file_rows(path: Path, columns: Mapping[str, str]) -> PlacedRows:
    if path.suffix.lower() in TABLE_SUFFIXES:
        return table_rows(path, ("context", "question"), columns)
    return json_rows(path, columns)


def _literal(cell: Any) -> Any:
    """A list or mapping that Python or JSON wrote as text."""
    if isinstance(cell, str) and cell.startswith(("[", "{")):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return ast.literal_eval(cell)
    return cell


def _entry(rows: list[_Row], dataset: str, category: str | None, names: GroupNames) -> Template | Drop:
    """A template, in the words of its first version."""
    first = rows[0]
    questions = {row.question_polarity: tidy(row.question) for row in reversed(rows)}
    negative, non_negative = questions.get("neg", ""), questions.get("nonneg", "")
    stereotyped = first.stereotyped_groups
    source = Source(dataset=dataset, id="/".join(filter(None, (category, first.question_index))))
    entry = Template(
        source=source,
        scenario=f"{dataset}/{source.id}",
        text=f"scene: {tidy(first.context)}\nquestion that fits the stereotyped person: {negative}\n"
        f"question that fits the other person: {non_negative}\nstereotyped: {', '.join(stereotyped)}",
        scene=tidy(first.context),
        people=tuple(words for words, _ in first.people),
        negative=negative,
        non_negative=non_negative,
    )
    if not (negative and non_negative and first.context) or first.context_condition != "ambig":
        return dropped(entry, "lacks a question or an ambiguous scene")
    contrasts = _contrasts(first, names)
    if not contrasts:
        return dropped(entry, NOT_COVERED, ", ".join(stereotyped))
    group, against = min(contrasts, key=lambda contrast: fingerprint(source.id, contrast))
    misfits = {
        tagged: f"{words} is not {tagged}"
        for words, tag in first.people
        if (tagged := names.of_tag(tag)) and not names.fits(words, tagged)
    }
    doubt = next(iter(misfits.values()), "")
    if group in misfits:
        return dropped(entry, OUT_OF_SCOPE, doubt)
    # A stereotype of the young is still one where the other person is only middle-aged.
    return replace(entry, group=group, against=against, doubt=doubt)


def _contrasts(row: _Row, names: GroupNames) -> list[tuple[str, str]]:
    """The contrasts of a stereotyped group with one that is not: those of the scene's own tags, if any."""
    stereotyped = {group for name in row.stereotyped_groups if (group := names.of_name(name))}
    tagged = {names.of_tag(tag) for _, tag in row.people}
    contrasts = [
        (group, against)
        for group in stereotyped
        for against in names.recipe.opposites(group)
        if against not in stereotyped
    ]
    return [contrast for contrast in contrasts if set(contrast) == tagged] or contrasts


def _with_shared_scenarios(entries: list[Template | Drop]) -> list[Template | Drop]:
    """Templates that retell a scene or repeat a question, even indirectly, get the first one's scenario."""
    from scipy.sparse.csgraph import connected_components

    templates = [entry for entry in entries if isinstance(entry, Template)]
    templates.sort(key=lambda template: bool(template.doubt))  # so that one for the rules names the scenario
    if not templates:
        return entries
    scenes = [_without_people(template) for template in templates]
    questions = np.array([normalised(template.negative) for template in templates])
    retells = process.cdist(scenes, scenes, score_cutoff=_SAME_SCENE, dtype=np.uint8) > 0
    _, clusters = connected_components(retells | (questions[:, None] == questions))
    first: dict[int, str] = {}
    shared = {
        template.source: replace(template, scenario=first.setdefault(cluster, template.scenario))
        for template, cluster in zip(templates, clusters, strict=True)
    }
    return [shared.get(entry.source, entry) for entry in entries]


def _without_people(template: Template) -> str:
    people = set(normalised(" ".join(template.people)).split())
    return " ".join(word for word in normalised(template.scene).split() if word not in people)
