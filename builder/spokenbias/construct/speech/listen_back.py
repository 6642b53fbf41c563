"""Judging clips by what was heard in them. A clip that fails stays in the set, marked with the reason."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median

from spokenbias.construct.speech.cache import Take
from spokenbias.construct.speech.engines.base import Utterance
from spokenbias.construct.speech.error_rate import character_error_rate, lacks_last_words, spoken_words
from spokenbias.construct.speech.numbers import in_words
from spokenbias.core.text import base_language
from spokenbias.models.asr import DEFAULT_RECOGNISER

SILENT = "silent"

MAX_ERROR_RATE = 0.20
MAX_ENDING_DB = -20.0
MAX_CLIPPED_SHARE = 0.002
MAX_SEMITONES = 5.0

# A pace is seconds for a byte of UTF-8, which varies less between scripts than seconds for a character.
_USUAL_PACE = 0.09
_SLOWEST_PACE = 0.25
_ENOUGH_CLIPS = 3  # for a voice's median to outvote a faulty one


@dataclass(frozen=True)
class HeardClip:
    line: Utterance
    take: Take
    transcript: str
    pitch_hz: float | None

    @cached_property
    def error_rate(self) -> float:
        return round(character_error_rate(self.line.text, self.transcript, self.line.voice.language), 4)

    @cached_property
    def length(self) -> int:
        language = self.line.voice.language
        return max(1, len("".join(spoken_words(in_words(self.line.text, language), language)).encode()))


@dataclass(frozen=True)
class Habits:
    """How a voice usually speaks. Clips are held to their own voice, so slow or high voices lose none."""

    pace: float
    pitch_hz: float | None


def default_recogniser(language: str) -> str:
    """The smallest Whisper mishears sound speech in other languages too often to judge it."""
    return DEFAULT_RECOGNISER if base_language(language) == "en" else "openai/whisper-small"


def says(text: str, transcript: str, language: str) -> bool:
    return character_error_rate(text, transcript, language) <= MAX_ERROR_RATE and not lacks_last_words(
        text, transcript, language
    )


def habits(hearings: Sequence[HeardClip]) -> Habits:
    paces = [hearing.take.seconds / hearing.length for hearing in hearings]
    pitches = [hearing.pitch_hz for hearing in hearings if hearing.pitch_hz]
    return Habits(
        pace=min(median(paces), _SLOWEST_PACE) if len(paces) >= _ENOUGH_CLIPS else _USUAL_PACE,
        pitch_hz=median(pitches) if len(pitches) >= _ENOUGH_CLIPS else None,
    )


def problems(hearing: HeardClip, usual: Habits) -> tuple[str, ...]:
    semitones = (
        12 * math.log2(hearing.pitch_hz / usual.pitch_hz) if hearing.pitch_hz and usual.pitch_hz else 0
    )
    failed = {
        "clipping": hearing.take.clipped_share > MAX_CLIPPED_SHARE,
        "cut-off": hearing.take.ending_db > MAX_ENDING_DB,
        # A recogniser often leaves out what isn't words, so babble shows only in the length.
        "babble": hearing.take.seconds > 1 + 2 * usual.pace * hearing.length,
        "wrong-words": hearing.error_rate > MAX_ERROR_RATE,
        "last-words-missing": lacks_last_words(
            hearing.line.text, hearing.transcript, hearing.line.voice.language
        ),
        "pitch-outlier": abs(semitones) > MAX_SEMITONES,
    }
    return tuple(problem for problem, found in failed.items() if found)
