"""Giving every clip the same rate, loudness and silences, so that the recording can't carry the group."""

from dataclasses import dataclass

import numpy as np
import soxr

from spokenbias.core import acoustics, audio
from spokenbias.core.audio import SAMPLE_RATE, Sound, Waveform

LOUDNESS_LUFS = -23.0  # EBU R 128's, which leaves room for the peaks of speech
LEADING_SILENCE = SAMPLE_RATE // 10
TRAILING_SILENCE = SAMPLE_RATE // 5

_PEAK = 0.98
_FADE = SAMPLE_RATE // 200
_ENDING = SAMPLE_RATE // 50


@dataclass(frozen=True)
class Levelled:
    """A clip at 16 kHz, with what could only be measured before it was levelled."""

    samples: Waveform
    clipped_share: float = 0.0  # of samples, at the clip's peak
    ending_db: float = 0.0  # the last 20 ms against the level of the speech


def level(sound: Sound) -> Levelled:
    offset = sound.samples.mean() if sound.samples.size else 0  # a microphone's would pass for sound
    samples = audio.resample(sound.samples - offset, sound.rate)
    if not (span := acoustics.speech_span(samples)):
        return Levelled(np.zeros(LEADING_SILENCE + TRAILING_SILENCE, np.float32))
    levelled = _at_loudness(_trimmed(samples, span))
    return Levelled(levelled, _clipped_share(sound.samples), _ending_db(sound, samples, span))


def level_alike(sound: Sound, low_pass_hz: int) -> Waveform:
    """For clips of unlike origin. They also get one bandwidth, and margins without their own noise."""
    narrow = soxr.resample(sound.samples, sound.rate, 2 * low_pass_hz)
    samples = level(Sound(narrow, 2 * low_pass_hz)).samples
    # A codec's noise in the margins would tell its clips from those that were padded with zeros.
    start, stop = LEADING_SILENCE, samples.size - TRAILING_SILENCE
    gain = np.interp(
        np.arange(samples.size), (start - 2 * _FADE, start, stop, stop + 8 * _FADE), (0, 1, 1, 0)
    )
    quiet: Waveform = samples * gain.astype(np.float32)
    return quiet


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
    excess = (acoustics.loudness(loudest) or LOUDNESS_LUFS) - LOUDNESS_LUFS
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
