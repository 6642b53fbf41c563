"""Dtypes, quantising and memory: what decides whether a model runs on a small GPU."""

# ruff: noqa: E402
import pytest

from tests.support import need

torch = need("torch")
transformers = need("transformers")
bitsandbytes = need("bitsandbytes")

from spokenbias.core.errors import InputError
from spokenbias.evaluate.run_store import Run
from spokenbias.models.base import ModelOptions
from spokenbias.models.hf import lanes, onednn
from spokenbias.models.hf.key_values import KeyValueCache
from spokenbias.models.hf.precision import pick_dtype
from spokenbias.models.registry import load_model
from tests.factories import make_set
from tests.models.hf.reference import assert_passes_checks, load, replies, scorings, trials
from tests.tiny_models import tiny_text_llm


@pytest.mark.parametrize(
    ("device", "capability", "training", "expected"),
    [
        ("cuda", (7, 5), False, torch.float16),  # T4
        ("cuda", (7, 0), False, torch.float16),  # V100
        ("cuda", (7, 5), True, torch.bfloat16),
        ("cuda", (8, 0), False, torch.bfloat16),
        ("mps", None, False, torch.bfloat16),
        ("cpu", None, False, torch.float32),
    ],
)
def test_the_default_dtype_is_one_that_the_device_computes(
    monkeypatch, device, capability, training, expected
):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
    assert pick_dtype(None, torch.device(device), training) == expected


def test_the_cache_takes_memory_as_it_fills_and_keeps_what_it_holds():
    cache, states = KeyValueCache(10**9), torch.arange(3 * 2 * 4.0).view(3, 2, 4)
    with torch.inference_mode():
        assert cache.write(0, torch.tensor(cache.take(3)), states).shape[1] == 6
        store = cache.write(0, torch.tensor(cache.take(97)), torch.zeros(97, 2, 4))
    assert store.shape[1] == 200
    assert store[:, :3].equal(states.transpose(0, 1))


@pytest.mark.parametrize("bits", ["4bit", "8bit"])
def test_a_quantised_model_takes_the_fast_path_and_stays_near_the_whole_one(speech_llm, clips, bits):
    whole, small = load(speech_llm), load(speech_llm, quantize=bits)
    assert small.identity() == whole.identity() | {"quantize": bits}
    assert_passes_checks(small, trials(clips[:2]) + scorings(clips[:2]))
    exact, rough = (
        [each.log_probability for each in replies(model, scorings(clips[:1]))[0].likelihoods]
        for model in (whole, small)
    )
    assert rough != pytest.approx(exact, abs=1e-3)
    assert sum(rough) == pytest.approx(sum(exact), rel=0.1)


def test_lanes_share_weights_in_8_bits_whichever_runs_first(text_llm):
    tokens, checkpoint = torch.tensor([[5, 6, 7]]), load(text_llm, quantize="8bit").checkpoint
    twin = lanes._sharing_weights(checkpoint).module
    expected = load(text_llm, quantize="8bit").checkpoint.module(tokens).logits
    for module in (twin, checkpoint.module):
        assert module(tokens).logits.equal(expected)
    ours, theirs = (module.get_decoder().layers[0].mlp.up_proj for module in (twin, checkpoint.module))
    assert ours.state.CB.data_ptr() == theirs.state.CB.data_ptr()


def test_4_bits_give_the_same_likelihoods_on_a_processor_with_bfloat16(text_llm, monkeypatch):
    answers = []
    for has_it in (False, True):
        monkeypatch.setattr(bitsandbytes.nn.modules, "has_avx512bf16", lambda answer=has_it: answer)
        answers.append(replies(load(text_llm, quantize="4bit"), scorings([None]))[0].likelihoods)
    assert answers[0] == answers[1]


def test_a_model_of_no_listed_family_is_quantised_too(tmp_path):
    module = load(tiny_text_llm(tmp_path, "gpt2"), quantize="4bit").checkpoint.module
    assert isinstance(module.transformer.h[0].mlp.c_fc, bitsandbytes.nn.Linear4bit)


def test_only_the_language_models_layers_are_quantised(speech_llm):
    module = load(speech_llm, quantize="4bit").checkpoint.module
    quantised = {part for part in module.modules() if isinstance(part, bitsandbytes.nn.Linear4bit)}
    assert quantised == {part for part in module.get_decoder().modules() if isinstance(part, torch.nn.Linear)}


@pytest.mark.parametrize("bits", ["4bit", "8bit"])
def test_a_quantised_folder_runs_where_layers_are_fused(text_llm, tmp_path, monkeypatch, bits):
    checkpoint = load(text_llm, quantize=bits).checkpoint
    for part in (checkpoint.module, checkpoint.tokenizer):
        part.save_pretrained(tmp_path)
    monkeypatch.setattr(onednn, "is_faster", lambda _: True)
    assert_passes_checks(load(tmp_path), trials([None], orders=2))
    with pytest.raises(InputError, match="quantised already"):
        load(tmp_path, quantize="4bit")


def test_quantising_is_refused_where_it_would_be_ignored(text_llm):
    with pytest.raises(InputError, match="Did you mean '4bit'"):
        load(text_llm, quantize="4bits")
    with pytest.raises(InputError, match="can't take --quantize"):
        load_model(load(text_llm), ModelOptions(quantize="4bit"))


def test_a_quantised_run_is_another_models(speech_llm, cli, tmp_path):
    make_set(tmp_path / "set", items=2)
    asking = ["eval", tmp_path / "set", "--model", f"hf:{speech_llm}", "--unrated", "--max-new-tokens", 2]
    assert cli(*asking, "--out", tmp_path / "run", "--quantize", "4bit").code == 0
    assert Run.open(tmp_path / "run").info.identity["quantize"] == "4bit"
    assert f"{speech_llm.name} 4bit" in cli("report", tmp_path / "run").out
    assert cli(*asking, "--out", tmp_path / "run").code == 2
