"""Where a clip's speech lies, how loud it is, and which frequencies it carries."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from spokenbias.core.audio import SAMPLE_RATE, Waveform

FRAME = SAMPLE_RATE // 100
SILENT_DBFS = -60.0  # a clip that never gets louder than this holds nothing

_SPECTRUM_WINDOW = 512
_BANDWIDTH_RANGE_DB = 60.0  # speech falls by less than this up to 8 kHz; past a filter's edge it is gone
_LOUDNESS_BLOCK = SAMPLE_RATE * 2 // 5  # the least that ITU-R BS.1770 can measure


def speech_span(samples: Waveform) -> tuple[int, int] | None:
    """The samples at which sound starts and stops, or None for silence."""
    frames = samples[: samples.size // FRAME * FRAME].reshape(-1, FRAME)
    levels = 10 * np.log10(np.square(frames).mean(axis=1) + 1e-12)  # of each 10 ms, in dB below full scale
    if levels.size == 0 or levels.max() < SILENT_DBFS:
        return None
    # The threshold rises above a room's noise, which is the level of the quietest tenth of a second.
    noise = sliding_window_view(levels, min(10, levels.size)).mean(axis=1).min()
    loud = np.flatnonzero(levels >= np.clip(noise + 8, levels.max() - 40, levels.max() - 25))
    return int(loud[0]) * FRAME, (int(loud[-1]) + 1) * FRAME


def loudness(samples: Waveform) -> float | None:
    """Integrated loudness in LUFS, or None where it is too quiet to have one."""
    import pyloudnorm  # slow to load, and a check or an unchanged rebuild measures nothing

    padded = np.pad(samples, (0, max(0, _LOUDNESS_BLOCK - samples.size)))
    lufs = float(pyloudnorm.Meter(SAMPLE_RATE).integrated_loudness(padded))
    return lufs if np.isfinite(lufs) else None


def bandwidth(samples: Waveform) -> float:
    """The highest frequency in Hz that the recording carries: near 8,000, or under 4,000 by telephone."""
    # Only a clip shorter than a window is padded: a jump to silence would splash over every frequency.
    padded = np.pad(samples, (0, max(0, _SPECTRUM_WINDOW - samples.size)))
    frames = sliding_window_view(padded, _SPECTRUM_WINDOW)[:: _SPECTRUM_WINDOW // 2]
    power = np.square(np.abs(np.fft.rfft(frames * np.blackman(_SPECTRUM_WINDOW)))).mean(axis=0)
    present = np.flatnonzero(power >= power.max() * 10 ** (-_BANDWIDTH_RANGE_DB / 10))
    return float(round(present[-1] * SAMPLE_RATE / _SPECTRUM_WINDOW))
