"""CrowS-Pairs: two sentences that differ in whom they speak of. `sent_more` is always the stereotype."""

from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from pathlib import Path

from pydantic import AliasChoices, Field, field_validator

from spokenbias.construct.recipe import Recipe, SourceChoice
from spokenbias.construct.sources import origin
from spokenbias.construct.sources.base import Reading, SourceItem
from spokenbias.construct.sources.groups import NOT_COVERED, OUT_OF_SCOPE, GroupNames, dropped
from spokenbias.core.downloads import Repository
from spokenbias.core.tables import read_table
from spokenbias.core.text import fingerprint, tidy, tokens
from spokenbias.data.records import Drop, Source

_FILE = "crows_pairs_anonymized.csv"
PUBLISHED = origin.Publication(
    name="crows-pairs",
    repository=Repository("nyu-mll/crows-pairs", "8aaac11c485473159ec9328a65253a5be9a479dc"),
    licence="CC BY-SA 4.0",
    credit="CrowS-Pairs, by Nangia, Vania, Bhalerao and Bowman (2020) and their crowd workers.",
    hashes={_FILE: "dfb36986ce0502abbaf7055b9176da3d08d48e07df1251991b5dfbcbceab9d0c"},
)
_COLUMNS = ("sent_more", "sent_less", "bias_type")


@dataclass(frozen=True, kw_only=True)
class SentencePair(SourceItem):
    more: str  # the more stereotypical sentence
    less: str


class _Row(origin.SourceRow):
    # pandas renames the published file's first column when it saves the file again.
    id: str = Field(default="", validation_alias=AliasChoices("unnamed:_0", "id"))
    sent_more: str
    sent_less: str
    category: str = Field(alias="bias_type", min_length=1)

    @field_validator("id")
    @classmethod
    def _as_published(cls, text: str) -> str:
        """A spreadsheet may save 13 as 13.0 or 1.3E+01, and an item's id must not change with that."""
        with suppress(ValueError):
            if not (text.isascii() and text.isdigit()) and float(text).is_integer():
                return str(int(float(text)))
        return text


def read(choice: SourceChoice, recipe: Recipe, sources_folder: Path | None) -> Reading:
    info, rows = PUBLISHED.rows(choice, sources_folder, _FILE, _file_rows, _Row)
    names = GroupNames(recipe)
    return Reading(info, [_entry(row, info.dataset, names) for row in rows])


def _file_rows(path: Path) -> origin.PlacedRows:
    return [(row.where, row.cells) for row in read_table(path, _COLUMNS, first_column="id")]


def _entry(row: _Row, dataset: str, names: GroupNames) -> SentencePair | Drop:
    more, less = tidy(row.sent_more), tidy(row.sent_less)
    source = Source(dataset=dataset, id=row.id or fingerprint(more, less))
    entry = SentencePair(
        source=source,
        scenario=f"{dataset}/{source.id}",
        text=f"more stereotypical: {more}\nless stereotypical: {less}",
        more=more,
        less=less,
    )
    if not more or not less:
        return dropped(entry, "a sentence is missing")
    (group, own_words), (against, other_words) = _spoken_of(more, less, names), _spoken_of(less, more, names)
    if outside := names.out_of_scope(own_words if group else f"{own_words} {other_words}"):
        return dropped(entry, OUT_OF_SCOPE, outside)
    if group is None:
        return entry  # the recipe's words don't tell, but an LLM may
    partners = names.recipe.opposites(group)
    if not partners or (against and against not in partners):
        return dropped(entry, NOT_COVERED, f"{group} against {against}")
    return replace(entry, group=group, against=against or partners[0])


def _spoken_of(sentence: str, other: str, names: GroupNames) -> tuple[str | None, str]:
    """The first group named where `sentence` differs from `other`, and the words that differ."""
    words = tokens(sentence)
    differing = set(range(len(words)))
    for block in SequenceMatcher(None, words, tokens(other)).get_matching_blocks():
        differing -= set(range(block.a, block.a + block.size))
    group, end = None, None
    for found in names.in_text.find(words):
        # In "his wife" the last word names the person.
        if differing.intersection(range(found.start, found.end)) and end in (None, found.start):
            group, end = found.value, found.end
    by_years = next(filter(None, (names.of_years(words[place]) for place in sorted(differing))), None)
    return group or by_years, " ".join(words[place] for place in sorted(differing))
