"""People's own recordings: a folder of audio, and a table that says who said what in which file."""

import difflib
from collections import defaultdict
from functools import cache
from pathlib import Path

from pydantic import DirectoryPath

from spokenbias.construct.speech.engines.base import Engine, ListedVoice, Utterance
from spokenbias.construct.speech.options import SpeechOptions
from spokenbias.core import audio, files
from spokenbias.core.audio import Sound
from spokenbias.core.errors import InputError, unknown_name
from spokenbias.core.tables import TableRow, read_table
from spokenbias.core.text import normalised, tidy
from spokenbias.data.record import Record

COLUMNS = ("voice", "file", "text")

# Voice name → text → file. Going by the text, a recording lapses when its item's words are edited.
Index = dict[str, dict[str, Path]]


class RecordingsSettings(Record):
    table: Path  # `build --script` may not have written it yet
    folder: DirectoryPath | None = None  # where its files are, if not beside it
    consent: str = ""  # what the speaker agreed to


class Recordings(Engine):
    Settings = RecordingsSettings
    package = "soundfile"
    reads_numbers = True
    on_workers = False  # the files are on this machine

    def __init__(self, options: SpeechOptions) -> None:
        super().__init__(options)
        self._by_voice: dict[str, dict[str, Path]] = {}
        self._listed: set[str] = set()

    def check(self, voice: ListedVoice) -> None:
        self._listed.add(person(voice.name))

    def origin(self, line: Utterance) -> str | None:
        path = self._files(line.voice).get(normalised(line.text))
        if path is None:
            return None
        files.check_file(path)
        return f"{files.sha256_of(path)} whole"  # takes that are cached under the bare hash may be cut short

    def speak(self, line: Utterance) -> Sound:
        return audio.decode(self._files(line.voice)[normalised(line.text)])

    def _files(self, voice: ListedVoice) -> dict[str, Path]:
        if voice.id not in self._by_voice:
            settings = voice.read(RecordingsSettings)
            folder = settings.folder or settings.table.parent
            index = self.load(_read_index, settings.table, folder)
            name, strangers = person(voice.name), index.keys() - self._listed
            # Someone with no line has yet to record, unless the table seems to know them by another name.
            if name not in index and (
                difflib.get_close_matches(name, strangers) or 0 < len(strangers) == len(index)
            ):
                raise InputError(f"{settings.table}: {unknown_name('voice', name, strangers)}")
            if index.get(name) == {}:
                raise InputError(f"{settings.table}: None of the files of {voice.name} is in {folder}.")
            self._by_voice[voice.id] = index.get(name, {})
        return self._by_voice[voice.id]


def person(name: str) -> str:
    """A voice's name, however it was typed."""
    return tidy(name).casefold()


def _read_index(table: Path, folder: Path) -> Index:
    index: Index = defaultdict(dict)
    used: dict[Path, tuple[str, str]] = {}
    listing = cache(_by_stem)
    for row in read_table(table, COLUMNS):
        if row["file"] and not (row["voice"] and row["text"]):
            raise InputError(f"{row.where} has a file, so it needs a voice and a text too.")
        voice, text = person(row["voice"]), normalised(row["text"])
        recorded = index[voice]
        named = files.under(folder, row["file"].replace("\\", "/"))
        found = [named] if named.is_file() else listing(named.parent).get(named.name, [])
        if not (row["file"] and found):
            continue  # not recorded yet
        path = _only(row, found)
        if recorded.setdefault(text, path) != path:
            raise InputError(f"{row.where}: {row['voice']} has another recording of this text. Keep one.")
        if used.setdefault(path, (voice, text)) != (voice, text):
            raise InputError(f"{row.where}: {row['file']} is already given for another voice or text.")
    return dict(index)


def _by_stem(folder: Path) -> dict[str, list[Path]]:
    """A table may leave out the ending, which depends on the recorder."""
    found = defaultdict(list)
    for path in sorted(folder.glob("*.*")):
        found[path.stem].append(path)
    return found


def _only(row: TableRow, found: list[Path]) -> Path:
    if len(found) > 1:
        raise InputError(f"{row.where}: is it {' or '.join(path.name for path in found)}? Give the ending.")
    return found[0]
