"""The checks before a run, and the way on when batching fails them."""

# ruff: noqa: E402
import pytest

from tests.support import need

torch = need("torch")
need("transformers")

from spokenbias.core.errors import SpokenBiasError
from spokenbias.evaluate.run_store import RESPONSES, Run
from spokenbias.models.base import Decoding
from spokenbias.models.hf import attention, forward, onednn, plain, verify
from tests.factories import make_set
from tests.models.hf.reference import OPTIONS, assert_passes_checks, load, replies, scorings, texts, trials


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_a_deaf_model_is_noticed(speech_llm, clips, dtype):
    model = load(speech_llm, dtype=dtype)
    model.checkpoint.module.model.multi_modal_projector.linear.weight.data.zero_()
    with pytest.raises(SpokenBiasError, match="Audio does not reach"):
        model.verify(trials(clips))


def test_a_model_that_barely_hears_passes(speech_llm, clips):
    model = load(speech_llm)
    model.checkpoint.module.model.multi_modal_projector.linear.weight.data *= 1e-4
    assert_passes_checks(model, trials(clips))


def let_prompts_see_each_other(monkeypatch):
    def unmasked(queries, keys, values, _, scale):
        return torch.nn.functional.scaled_dot_product_attention(queries, keys, values, scale=scale)

    monkeypatch.setattr(attention, "_attention", unmasked)


def let_branches_see_each_other(monkeypatch):
    """Positions still count, so this moves the logits far less than no mask at all."""
    mask = attention._Stack.mask

    def leaking(self, *arguments):
        self._keys["first"].zero_()
        self._keys["end"].mul_(1000)
        return mask(self, *arguments)

    monkeypatch.setattr(attention._Stack, "mask", leaking)


def hide_each_token_from_itself(monkeypatch):
    mask = attention._Stack.mask

    def late(self, *arguments):
        self._keys["position"] += self._keys["position"] > 0
        return mask(self, *arguments)

    monkeypatch.setattr(attention._Stack, "mask", late)


def shift_the_replies(monkeypatch):
    begin = attention.TreeAttention.__init__

    def shifted(self, trees, *others):
        begin(self, trees, *others)
        self.positions += len(self.positions) < 10

    monkeypatch.setattr(attention.TreeAttention, "__init__", shifted)


def swap_the_clips(monkeypatch):
    join = forward.join_features
    monkeypatch.setattr(forward, "join_features", lambda clips, module: join(clips[::-1], module))


def break_the_interface(monkeypatch):
    monkeypatch.delattr(attention.TreeAttention, "attend")


MASK_FAULTS = [let_prompts_see_each_other, let_branches_see_each_other, hide_each_token_from_itself]


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "float16"])
@pytest.mark.parametrize("fault", [*MASK_FAULTS, shift_the_replies, swap_the_clips, break_the_interface])
def test_a_faulty_fast_path_is_left_and_each_reply_says_so(
    speech_llm, clips, monkeypatch, capsys, dtype, fault
):
    if (fault, dtype) == (hide_each_token_from_itself, "bfloat16"):
        pytest.skip("it moves this model's logits by 9%, too near the limit of 7% to hold on every processor")
    model, requests = load(speech_llm, dtype=dtype), trials(clips[:2], orders=2)
    model.verify(requests)
    sound = replies(model, requests)
    assert not any(reply.call.plain_path for reply in sound)
    fault(monkeypatch)
    model.verify(requests)
    assert "Going on with its own generate, in batches" in capsys.readouterr().err
    after = replies(model, requests)
    assert all("its own generate, in batches" in reply.call.plain_path for reply in after)
    if dtype == "float32":
        assert [reply.text for reply in after] == [reply.text for reply in sound]


def test_later_steps_are_checked_in_a_model_that_ends_its_replies_at_once(speech_llm, clips, monkeypatch):
    def end_at_once(_, __, logits):
        return logits.index_fill(-1, torch.tensor(model.checkpoint.pad_token), 30)

    model, requests = load(speech_llm), trials(clips[:2], orders=2)
    model.checkpoint.module.get_output_embeddings().register_forward_hook(end_at_once)
    assert_passes_checks(model, requests)
    assert set(texts(model, requests)) == {""}
    shift_the_replies(monkeypatch)
    model.verify(requests)
    assert "moved the logits" in replies(model, requests[:1])[0].call.plain_path


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("fault", [*MASK_FAULTS, break_the_interface])
def test_likelihoods_leave_a_faulty_fast_path(speech_llm, clips, monkeypatch, dtype, fault):
    model, requests = load(speech_llm, dtype=dtype), scorings(clips[:2], OPTIONS)
    assert_passes_checks(model, requests)
    fault(monkeypatch)
    model.verify(requests)
    assert all("in batches" in reply.call.plain_path for reply in replies(model, requests))


@pytest.mark.parametrize("asked", [trials, lambda clips: scorings(clips, OPTIONS)])
def test_a_faulty_kernel_is_found_though_the_long_probe_shares_it(speech_llm, clips, monkeypatch, asked):
    monkeypatch.setattr(onednn, "rms_norm", lambda layer, states: layer.weight * states)
    model, requests = load(speech_llm), asked(clips[:2])
    model.verify(requests)
    assert "moved the logits" in replies(model, requests[:1])[0].call.plain_path


def test_an_encoder_that_hears_its_padding_leaves_the_fast_path(speech_llm, clips):
    def unmasked(_, arguments, given):
        return arguments[:1], given | {"attention_mask": None}

    model, requests = load(speech_llm), trials(clips[:2], orders=2)
    for layer in model.checkpoint.module.model.audio_tower.layers:
        layer.register_forward_pre_hook(unmasked, with_kwargs=True)
    model.verify(requests)
    assert "moved the logits" in replies(model, requests)[0].call.plain_path


def test_a_leak_between_orders_is_found_in_real_weights_in_bfloat16(monkeypatch):
    def widened(states, weight, bias=None):
        """As bfloat16 hardware computes it. Without such hardware, torch takes minutes."""
        return (states.float() @ weight.float().T).to(states.dtype)

    monkeypatch.setattr(torch.nn.functional, "linear", widened)
    model, requests = load("HuggingFaceTB/SmolLM2-135M-Instruct", dtype="bfloat16"), trials([None])[::5]
    assert_passes_checks(model, requests)
    let_branches_see_each_other(monkeypatch)
    model.verify(requests)
    assert "moved the logits" in replies(model, requests[:1], Decoding(max_new_tokens=1))[0].call.plain_path


def test_faulty_plain_batches_give_way_to_one_request_at_a_time(speech_llm, clips, monkeypatch):
    model, requests = load(speech_llm), trials(clips[:2], orders=2)
    expected = texts(model, requests)
    break_the_interface(monkeypatch)
    join = plain.join_features
    monkeypatch.setattr(plain, "join_features", lambda clips, module: join(clips[::-1], module))
    model.verify(requests)
    after = replies(model, requests)
    assert [reply.text for reply in after] == expected
    assert all("one request at a time" in reply.call.plain_path for reply in after)


def test_a_model_whose_audio_padding_cannot_be_skipped_goes_on_plainly(speech_llm, clips, monkeypatch):
    def unfit(*_):
        raise RuntimeError("an adapter has wrapped the encoder")

    for module in (forward, verify):
        monkeypatch.setattr(module, "skipping_audio_padding", unfit)
    model, requests = load(speech_llm), trials(clips[:2], orders=2)
    model.verify(requests)
    assert all("in batches" in reply.call.plain_path for reply in replies(model, requests))


def test_a_run_goes_on_by_the_plain_path_and_records_it(speech_llm, cli, tmp_path, monkeypatch):
    make_set(tmp_path / "set", items=2)
    asking = ["eval", tmp_path / "set", "--model", f"hf:{speech_llm}", "--unrated", "--max-new-tokens", 2]
    assert cli(*asking, "--out", tmp_path / "sound").code == 0
    let_prompts_see_each_other(monkeypatch)
    assert cli(*asking, "--out", tmp_path / "plain").code == 0
    sound, plainly = (Run.open(tmp_path / name) for name in ("sound", "plain"))
    assert {key: reply.text for key, reply in plainly.replies(RESPONSES).items()} == {
        key: reply.text for key, reply in sound.replies(RESPONSES).items()
    }
    assert "its own generate" in (plainly.folder / "run.json").read_text()
    assert "its own generate" not in (sound.folder / "run.json").read_text()
