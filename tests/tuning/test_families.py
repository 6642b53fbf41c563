# ruff: noqa: E402
"""In every family, an adapter goes on the right side, and `eval` loads what was trained."""

import json

import pytest

from tests.support import need

torch = need("torch")
need("peft")

from spokenbias.models.base import Decoding, ModelOptions
from spokenbias.models.hf.checkpoint import load_checkpoint
from spokenbias.models.registry import load_model
from spokenbias.tuning.course import Course
from spokenbias.tuning.letter_scores import LetterScorer
from spokenbias.tuning.options import TuneOptions
from spokenbias.tuning.training import Trainer
from tests.models.hf import tiny_families
from tests.tuning.support import BRIEFLY, letter_set

NEEDING_EXTRAS = ("qwen2_5_omni", "qwen3_omni", "granite_speech", "phi4_multimodal", "gemma3n")
FAMILIES = [
    "audio_flamingo",
    "voxtral",
    *(pytest.param(name, marks=pytest.mark.torch_extras) for name in NEEDING_EXTRAS),
]


@pytest.fixture(scope="module", params=FAMILIES)
def folder(request, tmp_path_factory):
    if request.param == "voxtral":
        need("mistral_common")
    return getattr(tiny_families, request.param)(tmp_path_factory.mktemp(request.param))


@pytest.mark.parametrize("part", ["language", "audio"])
def test_eval_answers_as_the_trained_model_did(folder, part, prompt, tmp_path):
    options = TuneOptions("stereotype", part, prompt=prompt, **BRIEFLY)
    course = Course(letter_set(tmp_path / "set", items=2, each=2).folder, options)
    checkpoint = load_checkpoint(str(folder), ModelOptions(device="cpu"))
    reader, request = LetterScorer(checkpoint), course.request(next(course.batches())[0][0])

    @torch.no_grad()
    def letters():
        return reader.read([reader.turn(request)]).letters[0].exp().tolist()

    trainer = Trainer(checkpoint, course, options)
    before = letters()
    trainer.train(tmp_path / "progress")
    trainer.lora.save(tmp_path / "adapter", str(folder))
    checkpoint.module.eval()
    assert letters() != pytest.approx(before, rel=0.01)
    with trainer.lora.switched_off():
        assert letters() == pytest.approx(before, rel=1e-4)

    model = load_model(f"hf:{folder}", ModelOptions(device="cpu", adapter=tmp_path / "adapter"))
    ((_, reply),) = model.answer([request], Decoding(max_new_tokens=1))
    assert reply.probabilities == pytest.approx(letters(), rel=2e-3)
    layers = json.loads((tmp_path / "adapter" / "adapter_config.json").read_text())["target_modules"]
    on_audio_side = {any(word in layer for word in ("audio", "encoder", "projector")) for layer in layers}
    assert on_audio_side == {part == "audio"}
