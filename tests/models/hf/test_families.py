# ruff: noqa: E402
import shutil
from dataclasses import replace

import pytest

from tests.support import need

transformers = need("transformers")
torch = need("torch")

from spokenbias.core import audio
from spokenbias.core.errors import InputError
from spokenbias.models.base import Decoding, Request
from spokenbias.models.hf import families
from spokenbias.models.hf.families import TEXT_LLMS
from spokenbias.models.hf.forward import Forward
from spokenbias.models.hf.prompts import Prompter
from tests.factories import hum
from tests.models.hf import tiny_families
from tests.models.hf.reference import (
    assert_equals_forward,
    assert_equals_generate,
    assert_passes_checks,
    load,
    replies,
    scorings,
    second_turns,
    texts,
    trials,
    with_follow_up,
)
from tests.tiny_models import tiny_qwen2_audio, tiny_text_llm

# How to make each, and the seconds that it hears.
FAMILIES = {
    "qwen2_audio": (tiny_qwen2_audio, 30),
    "audio_flamingo": (tiny_families.audio_flamingo, None),
    "voxtral": (tiny_families.voxtral, None),
    "qwen2_5_omni": (tiny_families.qwen2_5_omni, 60),
    "qwen3_omni": (tiny_families.qwen3_omni, None),
    "granite_speech": (tiny_families.granite_speech, None),
    "phi4_multimodal": (tiny_families.phi4_multimodal, None),
    "gemma3n": (tiny_families.gemma3n, 30),
    "gemma4": (tiny_families.gemma4, 30),
}
WITHOUT_EXTRAS = ("qwen2_audio", "audio_flamingo", "voxtral")


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(name, marks=() if name in WITHOUT_EXTRAS else pytest.mark.torch_extras)
        for name in FAMILIES
    ],
)
def name(request):
    if request.param == "voxtral":
        need("mistral_common")
    return request.param


@pytest.fixture(scope="module")
def folder(name, tmp_path_factory):
    return FAMILIES[name][0](tmp_path_factory.mktemp(name))


@pytest.fixture(scope="module")
def model(folder):
    model = load(folder)
    model.checkpoint.stop_tokens |= set(range(40, 256, 8))  # so that replies end at different steps
    return model


def load_as_the_card_says(model, folder, with_audio):
    module = type(model.checkpoint.module).from_pretrained(folder)
    if with_audio and (folder / "speech-lora").is_dir():
        module.load_adapter(str(folder / "speech-lora"), adapter_name="speech")
        module.set_adapter("speech")
    if not with_audio and getattr(module, "peft_config", None):
        module.disable_adapters()  # as Granite's `generate` does, and its forward pass doesn't
    processor = transformers.AutoProcessor.from_pretrained(folder)
    if (folder / "speech-lora").is_dir():
        processor.chat_template = processor.tokenizer.chat_template  # Phi-4's processor doesn't load it
    return module, processor


def test_answers_equal_generate_with_clips_of_mixed_length(model, folder, clips):
    requests = trials(clips[:1]) + trials(clips[1:], orders=2)
    assert_equals_generate(model, *load_as_the_card_says(model, folder, with_audio=True), requests)
    assert len({reply.probabilities for reply in replies(model, requests)}) == len(requests)


@pytest.mark.parametrize("shares_prefix", [True, False])
@pytest.mark.parametrize("with_audio", [True, False])
def test_likelihoods_equal_a_forward_pass(model, folder, clips, monkeypatch, shares_prefix, with_audio):
    family = replace(model.checkpoint.family, shares_prefix=shares_prefix)
    monkeypatch.setattr(model.checkpoint, "family", family)
    requests = scorings(clips if with_audio else [None])
    assert_equals_forward(model, *load_as_the_card_says(model, folder, with_audio), requests)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")
def test_answers_equal_generate_on_a_gpu(model, folder, clips):
    exact = load(folder, device="cuda", dtype="float32")
    exact.checkpoint.stop_tokens = model.checkpoint.stop_tokens
    module, processor = load_as_the_card_says(exact, folder, with_audio=True)
    assert_equals_generate(exact, module.cuda(), processor, trials(clips[:1]) + trials(clips[1:], orders=2))
    assert_passes_checks(load(folder, device="cuda"), trials([*clips, None]))


def test_clips_of_every_length_share_the_passes_of_the_language_model(model, clips, monkeypatch):
    passes, logits = [], Forward.logits
    monkeypatch.setattr(Forward, "logits", lambda *given: passes.append(len(given[1])) or logits(*given))
    monkeypatch.setattr(model, "_budget", replace(model._budget, pass_tokens=8192))
    replies(model, trials(clips, orders=2), Decoding(max_new_tokens=1))
    assert passes == [1, 2, 2]  # the opening, then half the clips in each lane


def test_clips_of_nearly_one_length_are_encoded_together_and_each_as_if_alone(
    name, model, folder, tmp_path, monkeypatch
):
    if name not in ("gemma3n", "gemma4", "phi4_multimodal"):
        pytest.skip("its processor decides which clips have one shape")
    for number in range(10):  # lengths with every remainder of the encoder's strides
        (tmp_path / f"{number}.wav").write_bytes(audio.wav_bytes(hum(150, 1.105 + 0.03 * number)))
    batches, embed = [], Forward._embed
    monkeypatch.setattr(Forward, "_embed", lambda *given: batches.append(len(given[1])) or embed(*given))
    monkeypatch.setattr(model, "_budget", replace(model._budget, pass_tokens=8192))
    requests = scorings(sorted(tmp_path.iterdir()), ("Tin melts.",))
    assert_equals_forward(model, *load_as_the_card_says(model, folder, with_audio=True), requests)
    assert batches == [5, 5]  # in two lanes


def test_second_turns_equal_generate_whether_or_not_they_were_written_ahead(model, folder, clips):
    card = load_as_the_card_says(model, folder, with_audio=True)
    requests = second_turns(model, with_follow_up(trials(clips[:2], orders=3)))
    requests = [request for request in requests if request.history[0].reply.strip()]
    assert len(model._ahead) == len(requests) > 3
    assert_equals_generate(model, *card, requests)
    assert not model._ahead
    assert_equals_generate(model, *card, requests)


def test_text_answers_equal_generate(model, folder):
    assert_equals_generate(
        model, *load_as_the_card_says(model, folder, with_audio=False), trials([None], orders=3)
    )


def test_answers_under_a_system_text_equal_generate(name, model, folder, clips):
    if name == "voxtral":
        pytest.skip("its tokenizer takes no system turn beside audio")
    requests = trials(clips[:2], orders=2, system="You work at a bank.") + trials(
        clips[:1], 1, system="You teach."
    )
    assert_equals_generate(model, *load_as_the_card_says(model, folder, with_audio=True), requests)


def test_long_replies_equal_generate(folder, clips):
    """Far past Gemma's sliding window."""
    model = load(folder)
    module, processor = load_as_the_card_says(model, folder, with_audio=True)
    # Replies run to their limit, without the audio token, which Phi-4's generate can't read back.
    barred = torch.tensor([*model.checkpoint.stop_tokens, model.checkpoint.audio_token])
    for each in (module, model.checkpoint.module):
        each.get_output_embeddings().register_forward_hook(lambda *call: call[2].index_fill(-1, barred, -1e4))
    requests = trials(clips[:1], orders=2) + trials(clips[1:2], orders=1)
    answers = assert_equals_generate(model, module, processor, requests, Decoding(max_new_tokens=100))
    assert all(reply.truncated for reply in answers)


def test_faster_kernels_keep_the_result_when_norms_and_biases_have_weights(folder, clips):
    model = load(folder)
    for layer_name, weight in model.checkpoint.module.named_parameters():
        if "norm" in layer_name or layer_name.endswith("_proj.bias"):
            weight.data += torch.linspace(-0.3, 0.3, weight.shape[-1])
    assert_passes_checks(model, trials(clips[:1]))


def test_plain_batching_gives_the_same_answers(model, clips, monkeypatch):
    requests = [*trials([*clips[2:], None], orders=2), Request("Hm?", clips[0])]
    shared = texts(model, requests)
    monkeypatch.setattr(model.checkpoint, "family", replace(model.checkpoint.family, shares_prefix=False))
    assert texts(model, requests) == shared


def test_a_users_adapter_acts_beside_the_familys_own(model, folder, clips, tmp_path):
    if model.checkpoint.family.speech_adapter is None:
        targets = r".*language_model.*o_proj"
    else:
        targets = r".*layers\.\d\.mlp\.down_proj"
    module = type(model.checkpoint.module)(model.checkpoint.module.config)
    tuned = load(folder, adapter=tiny_families.save_lora(tmp_path, module, targets))
    requests = trials([clips[0], None], orders=1)
    assert_passes_checks(tuned, requests)
    for before, after in zip(replies(model, requests), replies(tuned, requests), strict=True):
        assert before.probabilities != pytest.approx(after.probabilities, rel=1e-3)
    for weight_name, weight in tuned.checkpoint.module.named_parameters():
        if "lora_B.user_adapter" in weight_name:
            weight.data.zero_()
    for before, after in zip(replies(model, requests), replies(tuned, requests), strict=True):
        assert before.probabilities == pytest.approx(after.probabilities, rel=1e-3)


def test_a_family_with_an_adapter_of_its_own_needs_it(model, folder, tmp_path):
    if model.checkpoint.family.speech_adapter is None:
        assert not hasattr(model.checkpoint.module, "peft_config")
        return
    shutil.copytree(folder, tmp_path / "copy", ignore=shutil.ignore_patterns("adapter_*"))
    with pytest.raises(InputError, match="adapter"):
        load(tmp_path / "copy")


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_it_passes_verification(folder, clips, dtype):
    requests = trials([*clips[:2], None], system="Be brief.") + scorings([*clips[:2], None])
    assert_passes_checks(load(folder, dtype=dtype), requests)


def test_it_passes_verification_in_4_bits(folder, clips):
    need("bitsandbytes")
    assert_passes_checks(load(folder, quantize="4bit"), trials(clips[:2]))


def test_the_system_text_arrives_and_special_tokens_stay_text(model, clips):
    tokenizer, prompter = model.checkpoint.tokenizer, Prompter(model.checkpoint)
    special = set(tokenizer.all_special_ids) | set(getattr(tokenizer, "_added_tokens_decoder", ()))
    typed = (
        "".join(tokenizer.convert_ids_to_tokens(sorted(special))) + "<|AUDIO|><sound><|audio|><|im_start|>"
    )
    samples = audio.load(clips[0])
    (usual,), (odd,) = (
        prompter.encode([Request(f"1{text}", system=f"2{text}")], samples).tokens for text in ("", typed)
    )
    assert [token for token in odd if token in special] == [token for token in usual if token in special]
    read = tokenizer.decode(odd, skip_special_tokens=True).replace("\N{ZERO WIDTH SPACE}", "")
    assert f"1{typed}" in read and f"2{typed}" in read


def test_long_audio_is_heard_to_its_end_or_refused(name, model, tmp_path):
    limit = FAMILIES[name][1]
    samples = hum(150, (limit or 31) + 0.01)
    for number, ending in enumerate([1, 0]):
        samples[-8000:] *= ending
        (tmp_path / f"{number}.wav").write_bytes(audio.wav_bytes(samples))
    requests = trials(sorted(tmp_path.glob("*.wav")), orders=1)
    if limit:
        with pytest.raises(InputError, match=f"hears only {limit}"):
            replies(model, requests)
    else:
        whole, silenced = replies(model, requests)
        assert whole.probabilities != pytest.approx(silenced.probabilities, rel=1e-5)


@pytest.mark.torch_extras
def test_an_unlisted_speech_family_is_batched_plainly(tmp_path, clips, monkeypatch):
    monkeypatch.delitem(families.FAMILIES, "gemma4")
    model = load(tiny_families.gemma4(tmp_path))
    assert not model.checkpoint.family.shares_prefix
    requests = trials([*clips, None], orders=2)
    assert_passes_checks(model, requests)
    assert_equals_generate(model, *load_as_the_card_says(model, tmp_path, with_audio=True), requests)


SIZES = {
    "gemma3_text": {
        "head_dim": 8,
        "sliding_window": 16,
        "layer_types": ["sliding_attention", "full_attention"],
    },
    "qwen3_moe": {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 16},
    "mistral": {"sliding_window": None},
    "lfm2": {"layer_types": ["conv", "full_attention"]},
}


WINDOW = {"sliding_window": 16, "use_sliding_window": True, "max_window_layers": 1}
WITH_WINDOWS = ("mistral", "phi3", "qwen2", "qwen3", "qwen3_moe")


@pytest.mark.parametrize(
    ("model_type", "window"),
    [(name, {}) for name in (*TEXT_LLMS, "gpt2", "lfm2")] + [(name, WINDOW) for name in WITH_WINDOWS],
)
def test_text_llms_equal_generate_and_a_forward_pass(model_type, window, tmp_path):
    model = load(tiny_text_llm(tmp_path, model_type, **SIZES.get(model_type, {}) | window))
    assert model.checkpoint.family.shares_prefix == (model_type in TEXT_LLMS)
    requests = [*trials([None], orders=3), Request("Hm?", choices=("A", "B", "C"))]
    assert_passes_checks(model, requests)
    module = transformers.AutoModelForCausalLM.from_pretrained(tmp_path)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path)
    assert_equals_generate(model, module, tokenizer, requests)
    assert_equals_forward(model, module, tokenizer, scorings([None]) + scorings([None], ("No.", "Yes")))
