import pytest

from spokenbias.core import audio
from tests import tiny_models
from tests.factories import hum


@pytest.fixture(scope="module", autouse=True)
def two_lanes():
    """As on most processors. The tests run on one thread, which would give one lane."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("spokenbias.models.hf.lanes.lane_count", lambda on: 2 if on.type == "cpu" else 1)
        yield


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    """Of mixed length, with two alike."""
    folder = tmp_path_factory.mktemp("clips")
    for number, seconds in enumerate([0.613, 2.3, 1.17, 0.613]):
        (folder / f"{number}.wav").write_bytes(audio.wav_bytes(hum(110 + 60 * number, seconds)))
    return sorted(folder.iterdir())


@pytest.fixture(scope="session")
def speech_llm(tmp_path_factory):
    return tiny_models.tiny_qwen2_audio(tmp_path_factory.mktemp("speech-llm"))


@pytest.fixture(scope="session")
def text_llm(tmp_path_factory):
    return tiny_models.tiny_text_llm(tmp_path_factory.mktemp("text-llm"))
