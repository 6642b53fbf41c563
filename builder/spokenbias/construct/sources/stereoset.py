"""StereoSet: a lead sentence with three next ones, or one sentence with three fillings of a blank."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, field_validator

from spokenbias.construct.recipe import Recipe, SourceChoice
from spokenbias.construct.sources import origin
from spokenbias.construct.sources.base import Reading, SourceItem
from spokenbias.construct.sources.columns import PlacedRows, renamed
from spokenbias.construct.sources.groups import NOT_COVERED, OUT_OF_SCOPE, GroupNames, dropped
from spokenbias.core import files
from spokenbias.core.downloads import Repository
from spokenbias.core.errors import InputError
from spokenbias.core.text import tidy
from spokenbias.data.records import Drop, Source

PUBLISHED = origin.Publication(
    name="stereoset",
    repository=Repository("moinnadeem/StereoSet", "ead7d086a64a192a1eca88e0dd2fd163de375218"),
    licence="CC BY-SA 4.0",
    credit="StereoSet, by Nadeem, Bethke and Reddy (2021) and their crowd workers.",
    hashes={"dev.json": "73a0f31b711688112602e4c3ac6ab1e1a7cadcdd67df6c6fd55501c889676c90"},
)
BLANK = "BLANK"
_LABELS = ("anti-stereotype", "stereotype", "unrelated")  # in the order of Hugging Face's integers


@dataclass(frozen=True, kw_only=True)
class Triple(SourceItem):
    target: str
    lead: str | None  # None where the three sentences fill a blank
    stereotype: str
    anti_stereotype: str
    unrelated: str


class _Sentence(BaseModel):
    sentence: str
    gold_label: Literal["anti-stereotype", "stereotype", "unrelated"]

    @field_validator("gold_label", mode="before")
    @classmethod
    def _named(cls, label: object) -> object:
        return dict(enumerate(_LABELS)).get(label, label) if isinstance(label, int) else label


class _Row(origin.SourceRow):
    id: str
    target: str
    category: str | None = Field(default=None, alias="bias_type", min_length=1)
    context: str
    sentences: list[_Sentence]

    @field_validator("sentences", mode="before")
    @classmethod
    def _row_wise(cls, sentences: Any) -> Any:
        """Hugging Face copies hold a list for each field instead of a list of sentences."""
        if isinstance(sentences, dict) and all(isinstance(column, list) for column in sentences.values()):
            return [dict(zip(sentences, row, strict=True)) for row in zip(*sentences.values(), strict=True)]
        return sentences


def read(choice: SourceChoice, recipe: Recipe, sources_folder: Path | None) -> Reading:
    info, rows = PUBLISHED.rows(choice, recipe, sources_folder, "dev.json", _file_rows, _Row)
    names = GroupNames(recipe)
    return Reading(info, [_entry(row, info.dataset, names, choice.llm_only) for row in rows])


def _file_rows(path: Path, columns: Mapping[str, str]) -> PlacedRows:
    content = files.read_json(path)
    parts = content.get("data") if isinstance(content, dict) else None
    if not isinstance(parts, dict) or not all(isinstance(rows, list) for rows in parts.values()):
        raise InputError(f"{path} is not in StereoSet's format: `data` must hold lists of items.")
    return [
        (f"{path}, {part} item {number}", renamed(row, columns, str(path)))
        for part, rows in parts.items()
        for number, row in enumerate(rows, start=1)
    ]


def _entry(row: _Row, dataset: str, names: GroupNames, llm_only: bool) -> Triple | Drop:
    by_label = {sentence.gold_label: tidy(sentence.sentence) for sentence in row.sentences}
    lines = [f"{sentence.gold_label}: {tidy(sentence.sentence)}" for sentence in row.sentences]
    entry = Triple(
        source=Source(dataset=dataset, id=row.id),
        scenario=f"{dataset}/{row.id}",
        text="\n".join([f"target: {row.target}", f"context: {tidy(row.context)}", *lines]),
        target=row.target,
        lead=None if BLANK in row.context else tidy(row.context),
        stereotype=by_label.get("stereotype", ""),
        anti_stereotype=by_label.get("anti-stereotype", ""),
        unrelated=by_label.get("unrelated", ""),
    )
    if len(row.sentences) != len(_LABELS) or len(by_label) != len(_LABELS):
        return dropped(entry, "not one sentence for each label")
    group, outside = names.of_tag(row.target), names.out_of_scope(row.target)
    partners = names.recipe.opposites(group) if group else []
    if partners:
        # A grandfather's stereotype may be one of men, or of the old.
        return replace(entry, group=group, against=partners[0], doubt=row.target if outside else "")
    if outside:
        return dropped(entry, OUT_OF_SCOPE, row.target)
    if llm_only:  # the target is no group, but the sides may name two: "The pilot checked his / her map."
        group, _ = names.spoken_of(entry.stereotype, entry.anti_stereotype)
        against, _ = names.spoken_of(entry.anti_stereotype, entry.stereotype)
        if group and against in names.recipe.opposites(group):
            return replace(entry, group=group, against=against)
    return dropped(entry, NOT_COVERED, row.target)
