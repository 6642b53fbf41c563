"""Giving every clip the same rate, loudness and silences, so that the recording can't carry the group."""

import hashlib

import numpy as np

from spokenbias.construct.speech.cache import Take
from spokenbias.core import audio
from spokenbias.core.audio import SAMPLE_RATE, Sound, Waveform
from spokenbias.data import measure

LOUDNESS_LUFS = -23.0  # EBU R 128's, which leaves room for the peaks of speech
LEADING_SILENCE = SAMPLE_RATE // 10
TRAILING_SILENCE = SAMPLE_RATE // 5

_PEAK = 0.98
_FADE = SAMPLE_RATE // 200
_ENDING = SAMPLE_RATE // 50


def make_take(sound: Sound) -> tuple[Take, bytes]:
    """The levelled WAV, and its measurements."""
    offset = sound.samples.mean() if sound.samples.size else 0  # a microphone's would pass for sound
    samples = audio.resample(sound.samples - offset, sound.rate)
    flaws = {}
    if span := measure.speech_span(samples):
        flaws = {
            "clipped_share": _clipped_share(sound.samples),
            "ending_db": _ending_db(sound, samples, span),
        }
        samples = _at_loudness(_trimmed(samples, span))
    else:
        samples = np.zeros(LEADING_SILENCE + TRAILING_SILENCE, np.float32)
    wav = audio.wav_bytes(samples)
    take = Take(
        sha256=hashlib.sha256(wav).hexdigest(),
        seconds=samples.size / SAMPLE_RATE,
        measured=measure.measure(samples, sound),
        **flaws,
    )
    return take, wav


def _trimmed(samples: Waveform, span: tuple[int, int]) -> Waveform:
    """The margins are the clip's own where it has them, which spares soft consonants."""
    start, stop = span[0] - LEADING_SILENCE, span[1] + TRAILING_SILENCE
    kept = samples[max(0, start) : stop].copy()
    ramp = np.linspace(0, 1, _FADE, dtype=np.float32)
    kept[:_FADE] *= ramp
    kept[-_FADE:] *= ramp[::-1]
    return np.pad(kept, (max(0, -start), max(0, stop - samples.size)))


def _at_loudness(samples: Waveform) -> Waveform:
    """Quieter than the target only where reaching it would clip. The measured loudness then shows it."""
    loudest: Waveform = samples * (_PEAK / np.abs(samples).max())
    excess = (measure.loudness(loudest) or LOUDNESS_LUFS) - LOUDNESS_LUFS
    return loudest * np.float32(10 ** (-max(0.0, excess) / 20))


def _clipped_share(samples: Waveform) -> float:
    # Against the clip's own peak, since audio is often turned down after it has clipped.
    size = np.abs(samples)
    return float(np.mean(size >= 0.97 * size.max()))


def _ending_db(sound: Sound, samples: Waveform, span: tuple[int, int]) -> float:
    # Some engines append zeros, which would hide that the speech before them broke off.
    end = max(_ENDING, (int(np.flatnonzero(sound.samples)[-1]) + 1) * SAMPLE_RATE // sound.rate)
    ending, speech = samples[end - _ENDING : end], samples[span[0] : span[1]]
    return float(10 * np.log10(np.square(ending).mean() / np.square(speech).mean() + 1e-12))
