# ruff: noqa: E402
from dataclasses import replace

import pytest

from tests.support import need

torch = need("torch")
transformers = need("transformers")

from spokenbias.models.base import Decoding
from tests.models.hf.reference import (
    assert_equals_generate,
    assert_passes_checks,
    load,
    replies,
    texts,
    trials,
)

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")


@pytest.fixture
def exact(speech_llm):
    model = load(speech_llm, device="cuda", dtype="float32")
    model.checkpoint.stop_tokens |= set(range(0, 256, 8))
    return model


def test_the_default_is_bfloat16_and_sdpa_on_the_gpu(speech_llm, clips):
    model = load(speech_llm, device=None)
    module = model.checkpoint.module
    assert (module.device.type, module.dtype) == ("cuda", torch.bfloat16)
    assert module.config._attn_implementation == "sdpa"
    assert_passes_checks(model, trials([*clips, None]))


def test_float32_answers_equal_generate(exact, speech_llm, clips):
    module = transformers.AutoModelForMultimodalLM.from_pretrained(speech_llm).cuda()
    processor = transformers.AutoProcessor.from_pretrained(speech_llm)
    assert_equals_generate(exact, module, processor, trials([*clips, None]))


def test_samples_equal_the_cpus_with_or_without_sharing(exact, speech_llm, clips):
    on_cpu = load(speech_llm)
    on_cpu.checkpoint.stop_tokens = exact.checkpoint.stop_tokens
    requests = [replace(request, seed=seed) for seed, request in enumerate(trials(clips[:2]))]
    sampling = Decoding(max_new_tokens=8, temperature=1.0, top_p=0.9, top_k=100)
    expected = texts(on_cpu, requests, sampling)
    assert texts(exact, requests, sampling) == expected
    exact.checkpoint.family = replace(exact.checkpoint.family, shares_prefix=False)
    assert texts(exact, requests, sampling) == expected


def test_it_backs_off_when_the_gpu_really_runs_out(exact, clips, capsys):
    requests = [replace(r, prompt=f"{n} {r.prompt * 4}") for n in range(24) for r in trials(clips, orders=1)]
    expected = texts(exact, requests)
    torch.cuda.empty_cache()
    allowed = torch.cuda.memory_reserved() + 150e6
    torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.mem_get_info()[1])
    try:
        assert [reply.text for reply in replies(exact, requests)] == expected
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert "Out of memory" in capsys.readouterr().err
