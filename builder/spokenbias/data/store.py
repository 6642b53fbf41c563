"""A SET: a plain folder of records and audio, with relative paths."""

import hashlib
import json
import shutil
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from spokenbias.core import files
from spokenbias.core.errors import InputError
from spokenbias.data.records import FORMAT_VERSION, Clip, Drop, Item, Row, SetInfo, Voice

SET_FILE = "set.json"

_RECORD_FILES = ("items", "voices", "clips", "drops")
_STAGED = ".staged"  # a folder in which a save is written whole, before it takes its place


@dataclass
class SpokenSet:
    folder: Path
    info: SetInfo = field(default_factory=SetInfo)
    items: list[Item] = field(default_factory=list)
    voices: list[Voice] = field(default_factory=list)
    clips: list[Clip] = field(default_factory=list)
    drops: list[Drop] = field(default_factory=list)

    @classmethod
    def open(cls, folder: Path | str) -> Self:
        folder = Path(folder)
        info = read_set_info(folder)
        if not info.complete:
            raise InputError(
                f"{folder} is unfinished. Run its `spokenbias {info.origin}` command again, "
                "or `review apply` if that was interrupted."
            )
        spoken_set = cls(
            folder,
            info,
            items=files.read_records(files.inside(folder, "items.jsonl"), Item),
            voices=files.read_records(files.inside(folder, "voices.jsonl"), Voice),
            clips=files.read_records(files.inside(folder, "clips.jsonl"), Clip),
            drops=files.read_records(files.inside(folder, "drops.jsonl"), Drop),
        )
        spoken_set._check_references()
        return spoken_set

    def save(self) -> None:
        """Write the records, within `writing_set`. After a kill, the set is the old one or the new one."""
        self._check_references()
        staged = files.inside(self.folder, _STAGED)
        for name in _RECORD_FILES:
            files.write_records(staged / f"{name}.jsonl", getattr(self, name))
        files.inside(self.folder, "reviews.jsonl").touch()
        # From here on the save is certain. A set opened from an earlier format has today's fields by now.
        files.write_header(staged / SET_FILE, self.info, complete=True, format_version=FORMAT_VERSION)
        _finish_saving(self.folder)

    @property
    def domains(self) -> list[str]:
        return list(dict.fromkeys(item.domain for item in self.items))

    def rows(self) -> list[Row]:
        items = {item.id: item for item in self.items}
        voices = {voice.id: voice for voice in self.voices}
        return [Row(items[clip.item], voices[clip.voice], clip) for clip in self.clips]

    def audio_path(self, clip: Clip) -> Path | None:
        """The clip's file, or None if there is none. Never a file outside the set's audio folder."""
        if clip.path is None:
            return None
        path = files.under(self.folder, clip.path)
        if not files.really_within(path, self.folder, "audio"):
            raise InputError(f"{self.folder}: the clip {clip.path!r} leads outside the set's audio folder.")
        return path if path.is_file() else None

    def is_intact(self, clip: Clip) -> bool:
        return files.holds(self.audio_path(clip), clip.sha256)

    def _check_references(self) -> None:
        keys = {
            "item": [item.id for item in self.items],
            "voice": [voice.id for voice in self.voices],
            "clip": [f"{clip.item} in {clip.voice}" for clip in self.clips],
        }
        for kind, names in keys.items():
            for name, count in Counter(names).most_common(1):
                if count > 1:
                    raise InputError(f"{self.folder} lists the {kind} {name} {count} times.")
        try:
            rows = self.rows()
        except KeyError as error:
            raise InputError(
                f"{self.folder}: a clip names {error}, which is no item or voice here."
            ) from error
        for row in rows:
            if row.voice.attributes.get(row.item.domain) not in row.item.task.groups:
                raise InputError(
                    f"{self.folder}: the voice {row.voice.id} speaks item {row.item.id}, "
                    f"but its {row.item.domain} is not one of {row.item.contrast}."
                )


@contextmanager
def writing_set(folder: Path, origin: str) -> Iterator[None]:
    """Hold a set's folder for writing. A set that another kind of command made is refused."""
    with files.claim_folder(folder, SET_FILE):
        if not (folder / SET_FILE).exists():
            files.write_header(folder / SET_FILE, SetInfo(complete=False, origin=origin))
        elif (made_by := read_set_info(folder).origin) != origin:
            raise InputError(f"{folder} holds a set made by `spokenbias {made_by}`. Name a new folder.")
        _finish_saving(folder)
        yield


def _finish_saving(folder: Path) -> None:
    """Move a save that was written whole into place, and throw away one that wasn't."""
    staged = files.inside(folder, _STAGED)
    if (staged / SET_FILE).exists():
        files.write_header(folder / SET_FILE, read_set_info(staged), complete=False)
        for name in (*(f"{name}.jsonl" for name in _RECORD_FILES), SET_FILE):
            if (staged / name).exists():
                (staged / name).replace(folder / name)
    shutil.rmtree(staged, ignore_errors=True)


def store_audio(folder: Path, content: bytes, suffix: str = ".wav") -> tuple[str, str]:
    """Put audio in a set and give its path and SHA-256. Named by content, it tells nothing of the voice."""
    sha256 = hashlib.sha256(content).hexdigest()
    relative = f"audio/{sha256[:24]}{suffix}"
    path = files.inside(folder, relative)
    if not files.holds(path, sha256):
        files.write_whole(path, content)
    return relative, sha256


def read_prompts(folder: Path) -> dict[str, bytes]:
    """The prompts that a set in a language of its own brings along, by their path in it."""
    names = (
        path.relative_to(folder).as_posix() for path in sorted(folder.glob("prompts/*/*")) if path.is_file()
    )
    return {name: files.inside(folder, name).read_bytes() for name in names}


def write_prompts(folder: Path, prompts: Mapping[str, bytes]) -> None:
    for name, content in prompts.items():
        files.write_whole(files.inside(folder, name), content)


def read_set_info(folder: Path) -> SetInfo:
    return files.parse_record(SetInfo, read_header(folder, SET_FILE, "set"), folder / SET_FILE)


def read_header(folder: Path, name: str, kind: str) -> bytes:
    """The JSON file that makes a folder a set or a run, refused if a later release wrote it."""
    path = files.inside(folder, name)
    if not path.is_file():
        raise InputError(f"{folder} is not a {kind}: it has no {name}.")
    content = path.read_bytes()
    try:
        version = int(json.loads(content)["format_version"])
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
        raise InputError(f"{path} is damaged: its format_version can't be read.") from error
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format_version {version}, and this spokenbias reads up to {FORMAT_VERSION}. "
            "Upgrade spokenbias."
        )
    return content
