"""A line as an engine spoke it, levelled and measured."""

import hashlib

from spokenbias.construct.speech.cache import Take
from spokenbias.core import audio
from spokenbias.core.audio import SAMPLE_RATE, Sound
from spokenbias.core.levelling import level
from spokenbias.data.measure import measure


def make_take(sound: Sound) -> tuple[Take, bytes]:
    """The levelled WAV, and its measurements."""
    levelled = level(sound)
    wav = audio.wav_bytes(levelled.samples)
    take = Take(
        sha256=hashlib.sha256(wav).hexdigest(),
        seconds=levelled.samples.size / SAMPLE_RATE,
        measured=measure(levelled.samples, sound),
        clipped_share=levelled.clipped_share,
        ending_db=levelled.ending_db,
    )
    return take, wav
