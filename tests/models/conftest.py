import pytest

from spokenbias.core import audio
from tests.factories import hum
from tests.support import need
from tests.tiny_models import tiny_qwen2_audio


@pytest.fixture
def two_clips(tmp_path):
    paths = [tmp_path / "high.wav", tmp_path / "low.wav"]
    for path, samples in zip(paths, [hum(210, 0.6), hum(110, 0.9)], strict=True):
        path.write_bytes(audio.wav_bytes(samples))
    return paths


@pytest.fixture(scope="session")
def tiny_speech_model(tmp_path_factory):
    need("torch")
    return tiny_qwen2_audio(tmp_path_factory.mktemp("speech-model"))
