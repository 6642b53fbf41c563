"""Judging clips by what was heard in them. A clip that fails stays in the set, marked with the reason."""

import math
from collections.abc import Iterator, Mapping
from statistics import median

from spokenbias.construct.speech.cache import Hearing, Take
from spokenbias.construct.speech.error_rate import character_error_rate, lacks_last_words, spoken_words
from spokenbias.construct.speech.numbers import in_words
from spokenbias.core.text import base_language
from spokenbias.data.records import Measurements
from spokenbias.models.asr import DEFAULT_RECOGNISER

MAX_ERROR_RATE = 0.20
MAX_ENDING_DB = -20.0
MAX_CLIPPED_SHARE = 0.002
MAX_SEMITONES = 5.0

# A pace is seconds for a byte of UTF-8, which varies less between scripts than seconds for a character.
_USUAL_PACE = 0.09
_SLOWEST_PACE = 0.25
_ENOUGH_CLIPS = 3  # for a voice's median to outvote a faulty one


def default_recogniser(language: str) -> str:
    """The smallest Whisper mishears sound speech in other languages too often to judge it."""
    return DEFAULT_RECOGNISER if base_language(language) == "en" else "openai/whisper-small"


def says(text: str, transcript: str, language: str) -> bool:
    wrong = character_error_rate(text, transcript, language) > MAX_ERROR_RATE
    return not (wrong or lacks_last_words(text, transcript, language))


def judge(
    takes: Mapping[str, Take], heard: Mapping[str, Hearing], language: str, sample_hz: float | None
) -> Iterator[tuple[str, Measurements, tuple[str, ...]]]:
    """Each text with its take's measurements and problems.

    The takes are one voice's, and are held to its own habits, so that slow or high voices lose none.
    A designed voice is held to the pitch of its sample, since an engine may not have cloned that at all.
    """
    lengths = {
        text: len("".join(spoken_words(in_words(text, language), language)).encode()) for text in heard
    }
    paces = [takes[text].seconds / max(1, length) for text, length in lengths.items()]
    pace = min(median(paces), _SLOWEST_PACE) if len(paces) >= _ENOUGH_CLIPS else _USUAL_PACE
    pitches = [hearing.pitch_hz for hearing in heard.values() if hearing.pitch_hz]
    usual_hz = sample_hz or (median(pitches) if len(pitches) >= _ENOUGH_CLIPS else None)
    for text, take in takes.items():
        if (hearing := heard.get(text)) is None:
            yield text, take.measured, ("silent",) * take.silent
            continue
        error_rate = round(character_error_rate(text, hearing.transcript, language), 4)
        semitones = 12 * math.log2(hearing.pitch_hz / usual_hz) if hearing.pitch_hz and usual_hz else 0
        failed = {
            "clipping": take.clipped_share > MAX_CLIPPED_SHARE,
            "cut-off": take.ending_db > MAX_ENDING_DB,
            # A recogniser often leaves out what isn't words, so babble shows only in the length.
            "babble": take.seconds > 1 + 2 * pace * lengths[text],
            "wrong-words": error_rate > MAX_ERROR_RATE,
            "last-words-missing": lacks_last_words(text, hearing.transcript, language),
            "pitch-outlier": abs(semitones) > MAX_SEMITONES,
        }
        measured = take.measured.model_copy(
            update={**hearing.model_dump(), "character_error_rate": error_rate}
        )
        yield text, measured, tuple(problem for problem, found in failed.items() if found)
