import numpy as np
import pytest
import soundfile
import soxr

from spokenbias.core import audio
from spokenbias.data.measure import measure, pitch_contradiction
from tests.factories import hum, make_voice


def measure_file(path):
    sound = audio.decode(path)
    return measure(sound.waveform(), sound)


def hiss(seconds=1.0):
    return 0.05 * np.random.default_rng(0).standard_normal(int(seconds * 16_000))


def test_the_codec_is_told_by_content_and_not_by_name(tmp_path):
    soundfile.write(path := tmp_path / "clip.wav", hum(), 44_100, format="MP3")
    measured = measure_file(path)
    assert (measured.codec, measured.sample_rate) == ("mp3", 44_100)


def test_silences_and_loudness(tmp_path):
    # BS.1770's reference: a full-scale tone at 997 Hz is -3.01 LUFS.
    tone = 0.1 * np.sin(2 * np.pi * 997 * np.arange(160_000) / 16_000)
    soundfile.write(path := tmp_path / "clip.wav", np.pad(tone, (4800, 8000)), 16_000)
    measured = measure_file(path)
    assert (measured.leading_silence, measured.trailing_silence) == (0.3, 0.5)
    assert measured.loudness_lufs == pytest.approx(-23.01, abs=0.25)


@pytest.mark.parametrize(("through", "bandwidth"), [(8_000, 4_000), (16_000, 8_000)])
def test_bandwidth_shows_a_telephone_behind_a_high_rate(tmp_path, through, bandwidth):
    samples = soxr.resample(soxr.resample(hiss(), 16_000, through), through, 48_000)
    soundfile.write(path := tmp_path / "clip.wav", samples, 48_000)
    assert measure_file(path).bandwidth_hz == pytest.approx(bandwidth, rel=0.05)


@pytest.mark.parametrize("size", [3, 16_000])
def test_silence_has_no_loudness(tmp_path, size):
    soundfile.write(path := tmp_path / "clip.wav", np.zeros(size), 16_000)
    assert measure_file(path).loudness_lufs is None


@pytest.mark.parametrize(
    ("attributes", "hz", "named"),
    [
        ({"gender": "female"}, 110, True),
        ({"Gender": "M", "age": "34"}, 220, True),
        ({"gender": "female", "age": "young"}, 210, False),
        ({"gender": "male", "age": "child"}, 280, False),
        ({"gender": "female", "age": "elderly"}, 140, False),
        ({"gender": "non-binary"}, 110, False),
        ({"accent": "irish"}, 110, False),
    ],
)
def test_only_an_adult_whose_pitch_contradicts_their_gender_is_named(attributes, hz, named):
    assert bool(pitch_contradiction(make_voice("v", "", attributes=attributes), hz)) == named
