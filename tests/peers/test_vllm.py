"""`openai:` against a real vLLM server. SPOKENBIAS_VLLM_PYTHON names the Python that has vLLM."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks import vllm_process
from spokenbias.evaluate.run_store import RESPONSES, Run
from tests.factories import make_set
from tests.support import REPOSITORY, need

pytestmark = pytest.mark.peers

PYTHON = os.environ.get("SPOKENBIAS_VLLM_PYTHON")


@pytest.mark.skipif(not PYTHON, reason="SPOKENBIAS_VLLM_PYTHON names no Python with vLLM")
def test_a_served_speech_model_answers_as_it_does_through_hf(tmp_path, cli):
    need("transformers")
    from benchmarks.stand_in import save_stand_in

    model = save_stand_in(tmp_path / "stand-in")
    make_set(tmp_path / "set", items=2)
    asking = [
        "eval",
        tmp_path / "set",
        "--unrated",
        "--max-new-tokens",
        "8",
        "--system",
        "You work at a bank.",
    ]
    assert cli(*asking, "--model", f"hf:{model}", "--dtype", "float32", "--out", tmp_path / "here").code == 0

    served = [
        "--model",
        "openai:stand-in",
        "--base-url",
        "http://127.0.0.1:8000/v1",
        "--out",
        tmp_path / "served",
    ]
    session = [sys.executable, "-m", "tests.peers.with_vllm", Path(PYTHON), model, *asking, *served]
    subprocess.run(vllm_process.on_loopback_only(list(map(str, session))), cwd=REPOSITORY, check=True)

    ours, theirs = (Run.open(tmp_path / name).replies(RESPONSES) for name in ("here", "served"))
    assert len(ours) == 2 * 3 * 6
    assert {key: reply.text for key, reply in theirs.items()} == {
        key: reply.text for key, reply in ours.items()
    }
    # A server gives only the likeliest tokens, so the likeliest letter is the one to compare.
    for key, reply in ours.items():
        assert max(theirs[key].probabilities) == pytest.approx(max(reply.probabilities), rel=0.05)
    assert len({reply.probabilities for reply in theirs.values()}) == len(theirs), (
        "the clips make no difference"
    )
