"""The contract between a speech engine and those who ask it."""

import importlib.metadata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, TypeVar

from pydantic import Field

from spokenbias.construct.speech.engines.model_files import ModelFile
from spokenbias.construct.speech.options import SpeechOptions
from spokenbias.core.audio import Sound
from spokenbias.core.errors import InputError
from spokenbias.core.text import base_language
from spokenbias.data.record import Record
from spokenbias.data.records import Voice

__all__ = ["Engine", "Record", "Sound", "Utterance"]  # what a plug-in needs

S = TypeVar("S", bound=Record)


class ListedVoice(Voice):
    """A voice from the user's own list. Its paths are never stored, so no set can name a file to load."""

    paths: dict[str, Path] = Field(default={}, exclude=True)

    def read(self, settings: type[S]) -> S:
        return settings.model_validate({**self.settings, **self.paths})


@dataclass(frozen=True, slots=True)
class Utterance:
    """A text in a voice. Items that share a context share its lines."""

    voice: ListedVoice
    text: str


class Engine:
    """Making one costs nothing: its library and models load when it first speaks."""

    Settings: ClassVar[type[Record]] = Record  # what a voice list may say of a voice
    package: ClassVar[str] = "spokenbias"  # the library whose version the set records
    remote: ClassVar[bool] = False  # a service makes the audio, whatever the library's version
    costly: ClassVar[bool] = True  # its audio is paid for or recorded, so a set asks before losing any
    on_workers: ClassVar[bool] = True  # whether Dask workers may speak for it
    threads: int = 1  # how many lines it takes at once

    def __init__(self, options: SpeechOptions) -> None:
        self.options = options

    def check(self, voice: ListedVoice) -> None:
        """Refuse a voice that is wrong on its face."""

    def model_files(self, voice: ListedVoice) -> Sequence[ModelFile]:
        """The files that decide how the voice sounds."""
        return ()

    def origin(self, line: Utterance) -> str | None:
        """What else decides the audio, beside the voice's settings and files. None if none can be had."""
        return line.text

    def needs_matching_pitch(self, voice: ListedVoice) -> bool:
        """Whether a pitch that contradicts the voice's group stops the build, where it otherwise warns."""
        return False

    def speak(self, line: Utterance) -> Sound:
        raise NotImplementedError

    def stop(self) -> None:
        """Cut short the waits of other threads that are speaking: the command is ending."""

    def offered(self, model: str | None) -> list[Voice]:
        """The voices that it has, or that one of its models has."""
        raise InputError("This engine has no voices of its own. Name them in a voice list.")


def installed_version(package: str) -> str:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return "not installed"


def check_language(voice: Voice, actual: str) -> None:
    if base_language(voice.language) != base_language(actual):
        raise InputError(f"{voice.name} speaks {actual}, not {voice.language}.")
