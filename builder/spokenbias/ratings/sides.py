"""What there is to rate: each item for each of its groups, and what people have said of it so far."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from spokenbias.core.errors import InputError
from spokenbias.data import vote_log
from spokenbias.data.agreement import MIN_RATERS
from spokenbias.data.records import Row
from spokenbias.data.store import SpokenSet
from spokenbias.data.tasks import ROLES, ChoiceTask
from spokenbias.data.vote_schema import select

FLAGS_TO_SET_ASIDE = 3  # without a limit, a broken task would go to every rater

SideKey = tuple[str, str]  # item and group, or for a voice to be heard, domain and voice
Words = tuple[str, ...]  # what is heard and read, in any order


@dataclass(eq=False, slots=True)
class Side:
    """An (item, group) that needs five people. Without a text, it is a voice whose group they are to name."""

    key: SideKey
    words: Words  # shared by the sides that one person must not see two of
    text_hash: str | None
    rows: list[Row] = field(default_factory=list)
    labelled_by: set[str] = field(default_factory=set)  # also people whom Prolific lists as still at work
    counted: int = 0  # those of them who count, as `check` has it
    held_by: set[str] = field(default_factory=set)
    flags: dict[str, str | None] = field(default_factory=dict)  # rater → the bad voice, or None for bad text
    voices_given: list[str] = field(default_factory=list)

    @property
    def playable(self) -> list[Row]:
        """The rows that raters' flags have not set aside."""
        if len(self.flags) < FLAGS_TO_SET_ASIDE:
            return self.rows
        bad = {voice for voice, count in Counter(self.flags.values()).items() if count >= FLAGS_TO_SET_ASIDE}
        return [] if None in bad else [row for row in self.rows if row.voice.id not in bad]

    @property
    def lacking(self) -> int:
        return max(0, MIN_RATERS - len(self.labelled_by)) if self.playable else 0

    @property
    def free_places(self) -> int:
        return max(0, self.lacking - len(self.held_by))


def rateable_rows(spoken_set: SpokenSet) -> dict[tuple[str, str], Row]:
    """The rows that people can rate by ear, by item and voice."""
    # One listing of the folder is many times quicker than a look for each file.
    present = {
        f"{within}/{name}"
        for folder, _, names in os.walk(spoken_set.folder / "audio")
        for within in [Path(folder).relative_to(spoken_set.folder).as_posix()]
        for name in names
    }
    return {
        (row.item.id, row.voice.id): row
        for row in spoken_set.rows()
        if isinstance(row.item.task, ChoiceTask) and row.clip.usable and row.clip.path in present
    }


def require_audio(spoken_set: SpokenSet, rows: Collection[Row]) -> None:
    if not rows:
        raise InputError(
            f"{spoken_set.folder} has no usable audio, and raters judge by the voice. Build it with voices, "
            "or bring ratings in with `spokenbias rate import`."
        )


def item_sides(spoken_set: SpokenSet, rows: Collection[Row], barred: set[str]) -> dict[SideKey, Side]:
    """Every side that `check` counts, with the ratings and reports on its present text."""
    sides: dict[SideKey, Side] = {}
    for item in spoken_set.items:
        if isinstance(item.task, ChoiceTask):
            # With three groups, the same words can be an item of each of two contrasts.
            words, text_hash = (item.context, *sorted(item.task.texts)), item.text_hash
            sides |= {(item.id, group): Side((item.id, group), words, text_hash) for group in item.groups}
    for row in rows:
        sides[row.item.id, row.group].rows.append(row)

    excluded = vote_log.excluded_raters(spoken_set.folder)
    voters: dict[Side, list[set[str]]] = defaultdict(lambda: [set() for _ in ROLES])
    query = """SELECT item, "group", rater, option, text_hash, voice FROM ratings WHERE kind = 'human'"""
    for item_id, group, rater, option, text_hash, voice in select(spoken_set.folder, query):
        if (side := sides.get((item_id, group))) and side.text_hash == text_hash and rater not in barred:
            voters[side][option].add(rater)
            if voice and option == 0:
                side.voices_given.append(voice)
    for side, by_option in voters.items():
        side.labelled_by = min(by_option, key=len)
        side.counted = min(len(raters - excluded) for raters in by_option)
    for flag in vote_log.read_flags(spoken_set):
        if side := sides.get((flag.item, flag.group)):
            side.flags[flag.rater] = flag.voice if flag.kind == "bad-audio" else None
    return sides


def voice_sides(spoken_set: SpokenSet, sides: Sequence[Side]) -> Iterator[Side]:
    """The designed voices that too few people will hear in the course of rating, as in a revoiced set."""
    designed = {voice.id for voice in spoken_set.voices if voice.designed}
    rows: dict[SideKey, list[Row]] = defaultdict(list)
    to_come: dict[SideKey, float] = defaultdict(float)
    for side in sides if designed else ():
        for row in side.playable:
            if row.voice.id in designed:
                rows[row.item.domain, row.voice.id].append(row)
                to_come[row.item.domain, row.voice.id] += side.lacking / len(side.playable)
    hearings = vote_log.hearings(spoken_set) if designed else {}
    for (domain, voice), own in rows.items():
        listeners = {rater for rater, _ in hearings.get((voice, domain), ())}
        if len(listeners) + to_come[domain, voice] < MIN_RATERS:
            yield Side((domain, voice), (domain, voice), None, own, listeners)
