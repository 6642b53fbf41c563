"""Whether a clip's median pitch lies above a line, for the planted baseline."""

import numpy as np
import numpy.typing as npt
import soxr
from numpy.lib.stride_tricks import sliding_window_view

from spokenbias.core import audio

_RATE = 4000  # keeps a voice's first harmonics
_WINDOW, _HOP = 128, 64  # samples
_SHORTEST, _LONGEST = _RATE // 500, _RATE // 60  # periods, in samples
_PERIODIC = 0.2  # YIN's threshold
_FEWEST_FRAMES = 20
_CLEAR_SHARE = 0.65  # of the voiced frames, on one side
_FASTER, _CLOSE = 4, 0.03


def is_above(sound: audio.Sound, line_hz: float) -> bool | None:
    """None if nothing is voiced. The pitch tracker takes 20 ms a clip, so it gets only the doubtful ones."""
    pitches = _rough_pitches(sound)
    if pitches.size >= _FEWEST_FRAMES:
        above = float(np.mean(pitches > line_hz))
        if max(above, 1 - above) >= _CLEAR_SHARE:
            return above > 0.5
    # Played faster, a clip takes the tracker less time, and its median mostly moves by under 2%.
    quick = audio.median_pitch(audio.resample(sound.samples, _FASTER * sound.rate))
    if quick and abs(quick / _FASTER - line_hz) > _CLOSE * line_hz:
        return quick / _FASTER > line_hz
    median = audio.median_pitch(sound.waveform())
    return None if median is None else median > line_hz


def _rough_pitches(sound: audio.Sound) -> npt.NDArray[np.float64]:
    """Those of the clearly voiced frames, by YIN (de Cheveigné and Kawahara, 2002)."""
    samples = soxr.resample(sound.samples, sound.rate, _RATE, "LQ")
    if samples.size < _WINDOW + _LONGEST:
        return np.empty(0)
    frames = sliding_window_view(samples, _WINDOW + _LONGEST)[::_HOP]
    power = frames.var(axis=1)
    shifted = sliding_window_view(frames[power > 0.003 * power.max()], _WINDOW, axis=1)
    energy = np.einsum("fls,fls->fl", shifted, shifted)
    unlike = (energy[:, :1] + energy - 2 * np.einsum("fs,fls->fl", shifted[:, 0], shifted))[:, 1:]
    unlike *= np.arange(1, _LONGEST + 1) / unlike.cumsum(axis=1).clip(min=1e-12)
    # Place 0 is a period of 1. The first dip below the threshold is the period, and not a multiple of it.
    inner = unlike[:, _SHORTEST - 1 : -1]
    dips = (inner < _PERIODIC) & (inner <= unlike[:, _SHORTEST:])
    pitches: npt.NDArray[np.float64] = _RATE / (dips.argmax(axis=1)[dips.any(axis=1)] + _SHORTEST)
    return pitches
