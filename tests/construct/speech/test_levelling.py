import io

import numpy as np
import pytest
import soundfile
import soxr

from spokenbias.construct.speech.cache import make_take
from spokenbias.core.audio import Sound
from tests.factories import hum


@pytest.mark.parametrize(
    ("rate", "gain", "before", "after", "noise", "offset"),
    [
        (16_000, 1, 0, 0, 0, 0),
        (44_100, 0.05, 2, 0.05, 0, 0),
        (8_000, 4, 0.3, 3, 0.01, 0),
        (48_000, 1, 1, 1, 0, 0.2),
    ],
)
def test_every_clip_comes_out_alike(rate, gain, before, after, noise, offset):
    samples = np.pad(
        soxr.resample(hum(seconds=1) * gain, 16_000, rate), (int(before * rate), int(after * rate))
    )
    samples += offset + noise * np.random.default_rng(0).standard_normal(samples.size).astype(np.float32)
    take, wav = make_take(Sound(samples, rate))

    info = soundfile.info(io.BytesIO(wav))
    assert (info.samplerate, info.channels, info.subtype) == (16_000, 1, "PCM_16")
    assert take.seconds == info.duration == pytest.approx(1.3, abs=0.03)
    assert take.measured.sample_rate == rate
    assert take.measured.loudness_lufs == pytest.approx(-23, abs=0.1)
    assert take.measured.leading_silence == pytest.approx(0.1, abs=0.011)
    assert take.measured.trailing_silence == pytest.approx(0.2, abs=0.011)


@pytest.mark.parametrize(
    "samples", [np.zeros(0), np.zeros(5), np.zeros(9000), np.full(9000, 0.3), hum() / 1e4]
)
def test_nothing_is_silent_and_is_not_turned_up(samples):
    take, _ = make_take(Sound(samples.astype(np.float32), 16_000))
    assert take.silent


def test_a_spike_is_not_clipped_to_reach_the_loudness():
    samples = hum(seconds=2) / 20
    samples[8000] = 1
    take, wav = make_take(Sound(samples, 16_000))
    assert np.abs(soundfile.read(io.BytesIO(wav))[0]).max() < 0.99
    assert take.measured.loudness_lufs < -24


def test_appended_zeros_do_not_hide_a_cut():
    take, _ = make_take(Sound(np.pad(hum(seconds=1)[:8000], (0, 10_000)), 16_000))
    assert take.ending_db > -3
