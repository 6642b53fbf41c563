"""A set and a model so small that an adapter learns them in seconds."""

from spokenbias.data.store import writing_set
from spokenbias.data.tasks import ChoiceTask
from tests.factories import make_item, make_set, make_voice
from tests.tiny_models import TEXT_SIZES, WHISPER_SIZES, byte_tokenizer, save_random

SHORT_PROMPT = "{{ transcript }}{% for letter, option in options %}{{ option }}{% endfor %}"
BRIEFLY = {"epochs": 1, "learning_rate": 0.01, "unrated": True}


def voices(each=4):
    return [make_voice(f"{group[0]}{n}", group) for n in range(each) for group in ("female", "male")]


def letter_set(folder, items=8, first=0, each=4, **info):
    """Items that differ only in their context, so that what is learnt on some holds for the others."""
    task = ChoiceTask.mirror(("x", "y", "z"), "female", "male")
    numbers = range(first, first + items)
    return with_info(
        make_set(folder, [make_item(n, context=str(n), task=task) for n in numbers], voices(each)), **info
    )


def with_info(spoken_set, **changes):
    spoken_set.info = spoken_set.info.model_copy(update=changes)
    with writing_set(spoken_set.folder, "build"):
        spoken_set.save()
    return spoken_set


def quick_speech_llm(folder):
    """It hears one second, and its template adds almost nothing to a prompt."""
    import transformers

    tokenizer = byte_tokenizer("<|AUDIO|>", "<|audio_bos|>", "<|audio_eos|>")
    template = (
        "{% for part in messages[0].content %}{% if part.type == 'audio' %}"
        "<|audio_bos|><|AUDIO|><|audio_eos|>{% else %}{{ part.text }}{% endif %}{% endfor %}<|im_start|>"
    )
    extractor = transformers.WhisperFeatureExtractor(chunk_length=1)
    processor = transformers.Qwen2AudioProcessor(extractor, tokenizer, template)
    config = transformers.Qwen2AudioConfig(
        audio_config={"num_mel_bins": 80, "max_source_positions": 50, **WHISPER_SIZES, "encoder_layers": 1},
        text_config={"model_type": "qwen2", "vocab_size": len(tokenizer), **TEXT_SIZES},
        audio_token_index=processor.audio_token_id,
    )
    return save_random(folder, transformers.Qwen2AudioForConditionalGeneration, config, processor)


def weights_of(adapter):
    return (adapter / "adapter_model.safetensors").read_bytes()
