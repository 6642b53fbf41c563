"""Clips that are absent, changed or flagged by raters."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from spokenbias.audit.problems import Problem
from spokenbias.core import files
from spokenbias.core.wording import counted, some_of
from spokenbias.data.records import MISSING_AUDIO, Row
from spokenbias.data.store import SpokenSet
from spokenbias.data.vote_log import FaultReport

DAMAGED_AUDIO = "damaged-audio"


def audio_problems(spoken_set: SpokenSet, rows: Sequence[Row]) -> Iterator[Problem]:
    """Goes by the files themselves, not by what the records say of them."""
    missing, damaged = [], []
    for row in rows:
        if (path := spoken_set.audio_path(row.clip)) is None:
            missing.append(row)
        elif files.sha256_of(path) != row.clip.sha256:
            damaged.append(row)
    again = f"the set's `spokenbias {spoken_set.info.origin}` command again"
    if missing:
        yield Problem(
            MISSING_AUDIO,
            f"audio is missing for {len(missing):,} of {counted(len(rows), 'row')}, so figures of audio "
            f"are from the other {len(rows) - len(missing):,}. Once the audio can be had, run {again}.",
        )
    if damaged:
        yield Problem(
            DAMAGED_AUDIO,
            f"{counted(len(damaged), 'clip')} changed after being stored "
            f"({some_of(str(row.clip.path) for row in damaged)}). Run {again}.",
            {row.item.id: "A clip's file has changed since it was stored." for row in damaged},
        )


def flag_problems(flags: Sequence[FaultReport]) -> Iterator[Problem]:
    notes = defaultdict(list)
    for flag in flags:
        what = f"the audio of {flag.voice}" if flag.kind == "bad-audio" else "the text"
        notes[flag.item].append(f"A rater flagged {what}{f': “{flag.note}”' if flag.note else '.'}")
    if notes:
        clips = {f"{flag.item} in {flag.voice}": None for flag in flags if flag.kind == "bad-audio"}
        texts = {flag.item: None for flag in flags if flag.kind == "bad-text"}
        parts = [
            f"{counted(len(names), noun)} ({some_of(names)})"
            for noun, names in (("clip", clips), ("text", texts))
            if names
        ]
        yield Problem(
            "flagged",
            f"raters flagged {' and '.join(parts)} as bad.",
            {item: " ".join(own) for item, own in notes.items()},
        )
