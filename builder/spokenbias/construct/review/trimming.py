"""The clips of an imported or revoiced set's rejected items. They can't be made again, so they are kept."""

from pathlib import Path

from spokenbias.core import files
from spokenbias.data.record import Record
from spokenbias.data.records import MISSING_AUDIO, Clip
from spokenbias.data.store import SpokenSet

SET_ASIDE_FILE = "set_aside.jsonl"


class _SetAside(Record):
    item: str
    clips: list[Clip]


def clips_set_aside(folder: Path) -> dict[str, list[Clip]]:
    """By item, for each that was ever rejected in this set."""
    records = files.read_log(files.inside(folder, SET_ASIDE_FILE), _SetAside)
    return {record.item: record.clips for record in records}


def trimmed_clips(before: SpokenSet, after: SpokenSet) -> list[Clip]:
    """Set aside the clips of the items that leave, and give those of the items that stay or return."""
    own: dict[str, list[Clip]] = {item.id: [] for item in before.items}
    for clip in before.clips:
        own[clip.item].append(clip)
    staying = {item.id for item in after.items}
    leaving = [_SetAside(item=item, clips=clips) for item, clips in own.items() if item not in staying]
    files.append_log(files.inside(before.folder, SET_ASIDE_FILE), leaving)
    levellings = {clip.low_pass_hz for clip in before.clips if clip.original} or {None}
    returning = {
        item: [clip if clip.low_pass_hz in levellings else _missing(clip) for clip in clips]
        for item, clips in clips_set_aside(before.folder).items()
    }
    return [clip for item in after.items for clip in own.get(item.id, returning.get(item.id, []))]


def _missing(clip: Clip) -> Clip:
    """The set's levelling has changed since, so this clip would stand out. An import brings it."""
    return Clip(item=clip.item, voice=clip.voice, usable=False, problems=(MISSING_AUDIO,))
