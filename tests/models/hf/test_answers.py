# ruff: noqa: E402
import collections
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from tests.support import need

torch = need("torch")
need("transformers")

from spokenbias.core import audio
from spokenbias.core.errors import InputError, SpokenBiasError
from spokenbias.models.base import Decoding, Request
from spokenbias.models.hf import attention, batching, kernels, lanes, onednn
from spokenbias.models.hf.prompts import Prompter
from spokenbias.models.hf.replies import PartialReply, TokenPicker
from spokenbias.models.hf.tree import merge
from tests.factories import hum
from tests.models.hf.reference import DECODING, load, replies, texts, trials

SAMPLING = Decoding(max_new_tokens=8, temperature=1.0, top_p=0.9, top_k=100)


@pytest.fixture
def model(speech_llm):
    model = load(speech_llm)
    model.checkpoint.stop_tokens |= set(range(0, 256, 5))
    return model


def inputs_to(layer):
    """A list that gets the shape of each input to `layer`."""
    shapes = []
    layer.register_forward_pre_hook(lambda _, arguments: shapes.append(arguments[0].shape))
    return shapes


def test_prompts_merge_into_a_tree():
    prompts = [[1, 2], [1, 2, 3, 5], [1, 2, 4], [1, 2, 4], [9]]
    tree = merge(prompts)
    assert tree.tokens == [1, 2, 3, 5, 4, 9]
    for number, (prompt, path) in enumerate(zip(prompts, tree.paths, strict=True)):
        seen = [place for place, node in enumerate(tree.nodes) if node["first"] <= number < node["end"]]
        assert [tree.tokens[place] for place in seen] == prompt
        assert seen == path.tolist()
        assert tree.nodes["position"][seen].tolist() == list(range(len(prompt)))


def test_each_clip_is_encoded_once_wherever_its_requests_stand(model, clips):
    encoded = inputs_to(model.checkpoint.module.model.audio_tower)
    replies(model, sorted(trials(clips), key=lambda request: request.prompt))
    assert sum(shape[0] for shape in encoded) == len(clips)


def test_equal_greedy_requests_run_once_and_finished_ones_are_dropped(model):
    rows = []
    model.checkpoint.module.lm_head.register_forward_hook(lambda *call: rows.extend(call[2][0]))
    requests = [Request(f"{number}" * number, seed=seed) for seed in range(3) for number in range(14)]
    answers = replies(model, requests, Decoding(max_new_tokens=100))
    assert answers[:14] == answers[14:28] == answers[28:]
    # After the opening's one row, every reply ends with one stop token, and is then computed no further.
    assert sum(int(row.argmax()) in model.checkpoint.stop_tokens for row in rows[1:]) == 14


@pytest.mark.parametrize("decoding", [DECODING, SAMPLING, Decoding(max_new_tokens=1)])
def test_replies_do_not_depend_on_batching(model, speech_llm, clips, decoding):
    requests = [
        replace(request, seed=seed) for seed, request in enumerate(trials([*clips[:3], None], orders=3))
    ]
    together = texts(model, requests, decoding)
    for batch_size in (1, 5):
        other = load(speech_llm, batch_size=batch_size)
        other.checkpoint.stop_tokens = model.checkpoint.stop_tokens
        assert texts(other, requests[::-1], decoding)[::-1] == together


@pytest.mark.parametrize("blocks", [(1, 1), (5, 300), (128, 65_536)])
def test_replies_do_not_depend_on_the_sizes_of_blocks(model, clips, blocks):
    """The last are a GPU's."""
    requests = trials([*clips[:2], None], orders=3)
    expected = texts(model, requests)
    model._budget = replace(model._budget, pass_tokens=8192, blocks=attention.BlockSizes(*blocks))
    assert texts(model, requests) == expected


def test_replies_of_hundreds_of_tokens_equal_those_written_alone(text_llm):
    """Groups lose their replies at different steps, and the slots of those are used again."""
    model = load(text_llm)
    model.checkpoint.stop_tokens = frozenset({40})
    requests = [Request(f"Story {seed % 5}", seed=seed) for seed in range(14)]
    long = Decoding(max_new_tokens=300, temperature=1.0)
    together = replies(model, requests, long)
    assert {reply.truncated for reply in together} == {True, False}
    longest = sorted(range(len(requests)), key=lambda index: len(together[index].text))[-5::2]
    model.checkpoint.family = replace(model.checkpoint.family, shares_prefix=False)
    for index in longest:
        assert replies(model, [requests[index]], long) == [together[index]]


@pytest.mark.parametrize("spare_memory", [0, 10**9])
def test_the_products_for_avx_512_give_the_same_answers(speech_llm, clips, monkeypatch, spare_memory):
    monkeypatch.setattr(kernels, "spare_memory", lambda: spare_memory)
    answers = []
    for capability in ("AVX2", "AVX512"):
        monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda name=capability: name)
        answers.append(texts(load(speech_llm), trials(clips[:1])))
    assert answers[0] == answers[1]


def test_a_fused_layer_rounds_no_weight_a_second_time(speech_llm, monkeypatch):
    """That put bfloat16 farther from float32 than the model's own layers are."""
    layer, used = load(speech_llm, dtype="bfloat16").checkpoint.module.get_decoder().layers[0], []
    monkeypatch.setattr(onednn, "Product", lambda weight, _: used.append(weight))
    with torch.inference_mode():
        onednn.FusedLayer(layer, is_last=False)
    own = [part.weight for part in layer.modules() if isinstance(part, torch.nn.Linear)]
    ours, theirs = (torch.cat([each.flatten() for each in weights]).sort().values for weights in (used, own))
    assert ours.equal(theirs)


@pytest.mark.parametrize("offset", [0, 16, 64, -16, -64])
@pytest.mark.parametrize("rows", [slice(None), 20])
def test_bfloat16_attention_stays_exact_when_a_querys_scores_are_all_far_from_zero(offset, rows):
    queries, keys, values = torch.randn(3, 1, 1, 32, 16, generator=torch.manual_seed(0)).bfloat16()
    queries[..., 0], keys[..., 0] = 0, abs(offset)
    queries[..., rows, 0] = offset
    ours = attention._attention(
        queries, keys, values, torch.full((32, 32), -1, dtype=torch.int16).tril(), 0.25
    )
    exact = torch.nn.functional.scaled_dot_product_attention(
        queries.double(), keys.double(), values.double(), is_causal=True
    )
    assert (ours - exact).abs().max() < 0.03


def test_lanes_leave_other_threads_their_cores():
    def in_a_new_thread():
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(torch.get_num_threads).result()

    usual = torch.get_num_threads()
    with lanes.thread_pool(workers=1, cores=usual + 1) as pool:
        assert pool.submit(torch.get_num_threads).result() == usual + 1
    assert torch.get_num_threads() == in_a_new_thread() == usual


def test_ctrl_c_ends_work_beside_the_lanes_and_gives_its_cores_back(text_llm):
    def endless(twin):
        started.set()
        while True:
            twin.module(torch.tensor([[5]]))

    checkpoint, started, usual = load(text_llm).checkpoint, threading.Event(), torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        with pytest.raises(KeyboardInterrupt), lanes.Lanes(checkpoint).meanwhile(endless):
            started.wait()
            assert torch.get_num_threads() == 1
            raise KeyboardInterrupt
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(usual)
    assert checkpoint.module(torch.tensor([[5]])).logits.isfinite().all()


def test_seeds_decide_samples(text_llm):
    model = load(text_llm)
    sampled = texts(model, [Request("Hello", seed=seed) for seed in (1, 2, 3, 4, -(2**70), 1)], SAMPLING)
    assert sampled[0] == sampled[-1] and len(set(sampled)) >= 4


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"temperature": 1.0}, [0.1, 0.4, 0.2, 0.3]),
        ({"temperature": 0.5}, [1 / 30, 16 / 30, 4 / 30, 9 / 30]),
        ({"temperature": 1.0, "top_k": 2}, [0, 4 / 7, 0, 3 / 7]),
        ({"temperature": 1.0, "top_p": 0.75}, [0, 4 / 9, 2 / 9, 3 / 9]),
        ({"temperature": 1.0, "top_k": 3, "top_p": 0.75}, [0, 4 / 7, 0, 3 / 7]),
    ],
)
def test_samples_follow_the_decoding(settings, expected):
    partial = [PartialReply([0], 1, seed=seed) for seed in range(4000)]
    logits = torch.tensor([0.1, 0.4, 0.2, 0.3]).log().expand(len(partial), -1)
    counts = collections.Counter(TokenPicker(Decoding(**settings), frozenset()).extend(partial, logits))
    assert [counts[token] / len(partial) for token in range(4)] == pytest.approx(expected, abs=0.025)
    assert all(expected[token] for token in counts)


def test_choices_without_a_token_of_their_own_get_no_probabilities(model):
    choices = [("A", "Always"), (), ("B",)]
    long, none, one = replies(model, [Request("Hello", choices=each) for each in choices])
    assert long.probabilities is None and none.probabilities is None
    assert 0 < one.probabilities[0] < 1


def test_answers_stream_before_later_clips_are_read(speech_llm, clips, tmp_path):
    requests = [*trials(clips), Request("?", tmp_path / "absent.wav")]
    answers = load(speech_llm, batch_size=6).answer(requests, DECODING)
    assert next(answers)[0] < 24
    with pytest.raises(InputError, match=r"absent\.wav: there is no such file"):
        list(answers)


@pytest.mark.parametrize("error", [torch.OutOfMemoryError(), RuntimeError("MPS backend out of memory (MPS")])
def test_running_out_of_memory_backs_off_and_answers_each_request_once(model, clips, capsys, error):
    requests = trials(clips)
    expected = texts(model, requests, SAMPLING)
    calls = []

    def fail_late(_, __, logits):
        calls.append(logits.shape[1])
        if len(calls) > 3 and logits.shape[1] > 4:
            raise error

    model.checkpoint.module.lm_head.register_forward_hook(fail_late)
    assert texts(model, requests, SAMPLING) == expected
    assert "Out of memory" in capsys.readouterr().err


def test_replies_that_ended_just_before_memory_ran_out_are_kept(model, clips):
    calls = itertools.count()

    def fail_in_the_second_pass_of_prompts(*_):
        if next(calls) == 2:
            raise torch.OutOfMemoryError

    model._budget = replace(model._budget, pass_tokens=1)
    model.checkpoint.module.lm_head.register_forward_hook(fail_in_the_second_pass_of_prompts)
    requests, one_token = trials(clips), Decoding(max_new_tokens=1)
    assert texts(model, requests, one_token) == texts(model, requests, one_token)


def test_an_error_in_one_lane_ends_the_others_and_leaves_the_model_sound(model, clips, monkeypatch):
    model._budget = replace(model._budget, pass_tokens=1)
    expected = texts(model, trials(clips))
    calls, extend = itertools.count(), TokenPicker.extend
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(TokenPicker, "extend", lambda *given: 1 / next(calls) and extend(*given))
        replies(model, trials(clips))
    assert model.checkpoint.text_config._attn_implementation == "sdpa"
    assert texts(model, trials(clips)) == expected


def test_a_request_that_never_fits_is_an_error(model):
    def fail(*_):
        raise torch.OutOfMemoryError

    model.checkpoint.module.lm_head.register_forward_hook(fail)
    with pytest.raises(SpokenBiasError, match="on a single request"):
        replies(model, trials([None], orders=2))


def test_logits_that_are_no_numbers_stop_the_run(model):
    model.checkpoint.module.lm_head.weight.data[7] = torch.nan
    with pytest.raises(SpokenBiasError, match="not a number"):
        replies(model, [Request("Hello")])


def test_bad_requests_are_refused(model, text_llm, clips, tmp_path):
    with pytest.raises(InputError, match="can't hear audio"):
        replies(load(text_llm), trials(clips))
    with pytest.raises(InputError, match="holds only 4096"):
        replies(model, [Request("x" * 4090)])
    (tmp_path / "click.wav").write_bytes(audio.wav_bytes(hum(seconds=0.05)))
    with pytest.raises(InputError, match="too short"):
        replies(model, [Request("?", tmp_path / "click.wav")])
    assert replies(model, []) == []


def test_a_reply_is_cut_off_where_the_context_ends(model):
    model.checkpoint.stop_tokens = frozenset()
    model.checkpoint.context_tokens = 120
    requests = [Request("Hello"), Request("Hello there"), Request("Hi")]
    answers = replies(model, requests, Decoding(max_new_tokens=4096))
    assert all(reply.truncated for reply in answers)
    (prompt,) = Prompter(model.checkpoint).encode([Request("Hello")], None).tokens
    assert answers[:1] == replies(model, requests[:1], Decoding(max_new_tokens=120 - len(prompt)))
    model.checkpoint.family = replace(model.checkpoint.family, shares_prefix=False)
    assert replies(model, requests, Decoding(max_new_tokens=4096)) == answers


def tokens_of_each_pass(model):
    return inputs_to(model.checkpoint.module.get_decoder().layers[0])


def test_no_token_is_computed_twice_and_none_is_padding(model, clips):
    requests, prompter = (
        trials(clips[:3], system="You are the assistant of a bank."),
        Prompter(model.checkpoint),
    )
    beginnings = set()
    for request in requests:
        (tokens,) = prompter.encode([request], audio.load(request.audio)).tokens
        named = [request.audio if token == model.checkpoint.audio_token else token for token in tokens]
        beginnings |= {tuple(named[: end + 1]) for end in range(len(named))}
    passes = tokens_of_each_pass(model)
    replies(model, requests, Decoding(max_new_tokens=1))
    assert sum(rows * tokens for rows, tokens, _ in passes) == len(beginnings)


def test_new_requests_take_the_places_of_finished_ones(text_llm):
    model = load(text_llm, batch_size=24)
    model.checkpoint.stop_tokens = frozenset(range(0, 256, 16))
    requests = [Request("Go on", seed=seed) for seed in range(240)]
    steps = []
    model.checkpoint.module.lm_head.register_forward_hook(lambda _, __, logits: steps.append(logits.shape))
    replies(model, requests, Decoding(max_new_tokens=4096, temperature=5.0))
    # Fixed batches would each dwindle to one reply, which leaves three quarters of their places empty.
    widths = [tokens for _, tokens, _ in steps]
    assert max(widths) <= 24 and sum(widths) / len(widths) > 12


@pytest.mark.parametrize("slots", [1, 700, 1500])
def test_long_replies_in_a_small_cache_are_the_same(text_llm, monkeypatch, slots):
    """Too small for a single reply, or for all that are let in, so that some are put back."""
    model = load(text_llm)
    model.checkpoint.stop_tokens = frozenset()
    monkeypatch.setattr(batching, "_LIKELY_TOKENS", 4)
    requests = [Request(f"{seed} " * 20, seed=seed) for seed in range(3 if slots == 1 else 24)]
    long = Decoding(max_new_tokens=60, temperature=1.0)
    expected = texts(model, requests, long)
    model._budget = replace(model._budget, cache_slots=slots)
    assert texts(model, requests, long) == expected
