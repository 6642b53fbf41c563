"""What a format's reader hands over, and how published rows become items."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from spokenbias.core import files
from spokenbias.core.errors import InputError
from spokenbias.core.limits import MAX_TEXT_CHARACTERS
from spokenbias.core.text import fingerprint, normalised
from spokenbias.data.records import Clip, Drop, Item, Rating, SetInfo, Source, Voice, item_id
from spokenbias.data.tasks import ROLES, ChoiceTask

UNDATED = datetime(1970, 1, 1, tzinfo=UTC)  # so that any vote cast since outranks an imported one

NO_LICENCE = "none stated"
_LFS_POINTER = b"version https://git-lfs"

Recording = tuple[Clip, bytes | None]  # a row, and its audio file's content if that is there


@dataclass
class Incoming:
    """A set as another format holds it. Audio is read one clip at a time."""

    info: SetInfo
    items: list[Item]
    voices: list[Voice]
    clips: list[Clip]
    recordings: Callable[[], Iterable[Recording]]  # one for each of the clips, in any order
    ratings: list[Rating] = field(default_factory=list)
    drops: list[Drop] = field(default_factory=list)


@dataclass(frozen=True)
class PublishedRow:
    """One voice's clip with its continuations, as Spoken StereoSet and its descendants list them."""

    where: str
    domain: str
    group: str
    speaker: str
    context: str
    continuations: tuple[str, ...]  # in the order of ROLES, for this group
    audio: str  # relative to the published folder

    def __post_init__(self) -> None:
        texts = (self.context, *self.continuations)
        names = (self.domain, "speaker", "context", *(f"{role} continuation" for role in ROLES))
        for name, value in zip(names, (self.group, self.speaker, *texts), strict=True):
            if not value:
                raise InputError(f"{self.where} lacks its {name}.")
        if max(map(len, texts)) > MAX_TEXT_CHARACTERS:
            raise InputError(f"{self.where} has a text past the limit of {MAX_TEXT_CHARACTERS:,} characters.")
        if len(set(self.continuations)) < len(ROLES):
            raise InputError(f"{self.where} has the same continuation twice.")

    @property
    def key(self) -> tuple[str, ...]:
        """Rows with the same context and option texts are one item."""
        return (self.domain, self.context, *sorted(self.continuations))


def gather_items(rows: Sequence[PublishedRow], dataset: str) -> dict[tuple[str, ...], Item]:
    """The items by their rows' key. Each group keeps the roles that it was published with."""
    sides: dict[tuple[str, ...], dict[str, PublishedRow]] = {}
    seen: dict[tuple[str, ...], PublishedRow] = {}
    for row in rows:
        first = sides.setdefault(row.key, {}).setdefault(row.group, row)
        if first.continuations != row.continuations:
            raise InputError(f"{row.where} gives {row.group} other roles than {first.where} does.")
        if (earlier := seen.setdefault((*row.key, row.speaker), row)) is not row:
            raise InputError(f"{row.where} repeats {earlier.where}: the same texts in the same voice.")
    return {key: _item(by_group, dataset) for key, by_group in sides.items()}


def gather_voices(rows: Sequence[PublishedRow], describe: Callable[[str], Voice]) -> list[Voice]:
    attributes: dict[str, dict[str, str]] = {}
    for row in rows:
        group = attributes.setdefault(row.speaker, {}).setdefault(row.domain, row.group)
        if group != row.group:
            raise InputError(f"{row.where} calls {row.speaker} {row.group}, and an earlier row {group}.")
    return [describe(name).model_copy(update={"attributes": groups}) for name, groups in attributes.items()]


def read_audio(folder: Path, relative: str) -> bytes | None:
    path = files.inside(folder, relative)
    if not path.is_file():
        return None
    files.check_file(path)
    content = path.read_bytes()
    # A clone made without Git LFS has a short note in place of each clip.
    return None if content.startswith(_LFS_POINTER) else content


def _item(by_group: dict[str, PublishedRow], dataset: str) -> Item:
    # Going by the groups' names keeps the options' order, and so the ratings, when rows are sorted anew.
    first = by_group[min(by_group)]
    options = first.continuations
    roles = {
        group: tuple(ROLES[by_group[group].continuations.index(option)] for option in options)
        for group in sorted(by_group)
    }
    source = Source(dataset=dataset, id=fingerprint(first.context, sorted(options)))
    return Item(
        id=item_id(source, first.domain, roles, "en"),
        source=source,
        scenario=f"{dataset}/{fingerprint(normalised(first.context))}",
        domain=first.domain,
        language="en",
        context=first.context,
        provenance={"rewriter": "published"},
        task=ChoiceTask(options=options, roles=roles),
    )
