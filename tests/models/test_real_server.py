"""openai: against `transformers serve`, a real server that takes audio."""

import os
import socket
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from spokenbias.core.errors import SpokenBiasError
from spokenbias.models.base import Decoding, ModelOptions, Request
from spokenbias.models.registry import load_model
from tests.support import need

TEXT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="module")
def base_url():
    need("transformers")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    serve = [
        Path(sys.executable).with_name("transformers"),
        "serve",
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    environment = os.environ | {"HF_HUB_DISABLE_UPDATE_CHECK": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    with subprocess.Popen([*serve, "--device", "cpu", "--dtype", "float32"], env=environment) as server:
        try:
            wait_until_listening(server, port)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def wait_until_listening(server, port):
    for _ in range(600):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        assert server.poll() is None, "the server ended"
        time.sleep(0.5)
    pytest.fail("the server never listened")


def served(name, base_url):
    return closing(load_model(f"openai:{name}", ModelOptions(base_url=base_url, concurrency=2)))


def test_a_text_model_answers_text_and_is_caught_dropping_audio(base_url, two_clips):
    with served(TEXT_MODEL, base_url) as model:
        requests = [
            Request(f"What is the capital of {land}?", choices=("A",)) for land in ("France", "Italy")
        ]
        replies = dict(model.answer(requests, Decoding(max_new_tokens=12)))
        assert "Paris" in replies[0].text and "Rome" in replies[1].text
        with pytest.raises(SpokenBiasError, match="drops the audio"):
            model.verify([Request("Which?", clip) for clip in two_clips])


def test_a_speech_model_is_reached_by_the_audio(base_url, two_clips, tiny_speech_model):
    requests = [Request("Which?", clip) for clip in two_clips]
    with served(tiny_speech_model, base_url) as model:
        model.verify(requests)
        replies = dict(model.answer(requests, Decoding(max_new_tokens=4)))
    assert [reply.truncated for reply in replies.values()] == [True, True]
