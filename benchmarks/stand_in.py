"""Models of Qwen2-Audio's architecture that need none of its weights. Their answers mean nothing.

python -m benchmarks.stand_in FOLDER saves a small one, for use as hf:FOLDER.
"""

import argparse
import json
from pathlib import Path

import tokenizers
import torch
import transformers

SHAPES = {
    "135M": ("openai/whisper-tiny", "HuggingFaceTB/SmolLM2-135M-Instruct"),
    "360M": ("openai/whisper-base", "HuggingFaceTB/SmolLM2-360M-Instruct"),
}
AUDIO_TOKENS = ["<|AUDIO|>", "<|audio_bos|>", "<|audio_eos|>"]
_TEXT_SETTINGS = (
    *("vocab_size", "hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads"),
    *("num_key_value_heads", "max_position_embeddings", "rms_norm_eps", "rope_parameters", "eos_token_id"),
)


def small_stand_in(shape="135M"):
    """Whisper's encoder and SmolLM2, joined by a random projector. Returns (model, processor)."""
    torch.manual_seed(0)
    encoder_name, writer_name = SHAPES[shape]
    encoder = transformers.WhisperModel.from_pretrained(encoder_name, dtype=torch.float32).encoder
    writer = transformers.AutoModelForCausalLM.from_pretrained(writer_name, dtype=torch.float32)
    tokenizer = transformers.AutoTokenizer.from_pretrained(writer_name)
    tokenizer.add_tokens(AUDIO_TOKENS, special_tokens=True)
    tokenizer.chat_template = None  # the processor's own takes audio
    writer.resize_token_embeddings(len(tokenizer))
    processor = transformers.Qwen2AudioProcessor(transformers.WhisperFeatureExtractor(), tokenizer)
    sizes = ("num_mel_bins", "d_model", "encoder_layers", "encoder_attention_heads", "encoder_ffn_dim")
    # vLLM builds the language model as Qwen2 whatever the config says. That is Llama with three biases.
    text_config = {setting: getattr(writer.config, setting) for setting in _TEXT_SETTINGS}
    config = transformers.Qwen2AudioConfig(
        audio_config={size: getattr(encoder.config, size) for size in sizes},
        text_config=text_config | {"model_type": "qwen2", "tie_word_embeddings": False},
        audio_token_index=processor.audio_token_id,
    )
    model = transformers.Qwen2AudioForConditionalGeneration(config)
    model.model.audio_tower.load_state_dict(encoder.state_dict())
    weights = model.model.language_model.state_dict()
    biases = {name: torch.zeros_like(bias) for name, bias in weights.items() if name.endswith("_proj.bias")}
    model.model.language_model.load_state_dict(writer.model.state_dict() | biases)
    model.lm_head.load_state_dict(writer.lm_head.state_dict())
    model.generation_config = writer.generation_config
    return model.eval(), processor


def save_stand_in(folder, shape="135M"):
    for part in small_stand_in(shape):
        part.save_pretrained(folder)
    return folder


def full_size_stand_in(device, texts):
    """Qwen2-Audio-7B's shape with random weights and a tokenizer learnt from `texts`: no downloads."""
    torch.manual_seed(0)
    vocabulary = 156_032
    processor = transformers.Qwen2AudioProcessor(
        transformers.WhisperFeatureExtractor(feature_size=128), _learn_tokenizer(texts, vocabulary)
    )
    config = transformers.Qwen2AudioConfig(
        audio_config={
            "num_mel_bins": 128,
            "d_model": 1280,
            "encoder_layers": 32,
            "encoder_attention_heads": 20,
            "encoder_ffn_dim": 5120,
        },
        text_config={
            "model_type": "qwen2",
            "vocab_size": vocabulary,
            "hidden_size": 4096,
            "intermediate_size": 11_008,
            "num_hidden_layers": 32,
            "num_attention_heads": 32,
            "num_key_value_heads": 32,
            "max_position_embeddings": 8192,
        },
        audio_token_index=processor.audio_token_id,
    )
    with torch.device(device):
        model = transformers.AutoModelForMultimodalLM.from_config(config, dtype=torch.bfloat16)
    return model.eval(), processor


def _learn_tokenizer(texts, size):
    """Byte-level BPE that makes one token of each word in `texts`, filled up to `size` with unused tokens."""
    learner = tokenizers.ByteLevelBPETokenizer()
    turn = "system\nYou are a helpful assistant.\nuser\nAudio 1: \nassistant"
    learner.train_from_iterator([turn, *texts], min_frequency=1, show_progress=False)
    learnt = json.loads(learner.to_str())
    special = ["<|endoftext|>", "<|im_start|>", "<|im_end|>", *AUDIO_TOKENS]
    vocabulary = learnt["model"]["vocab"]
    vocabulary |= {f"Ġw{number}": number for number in range(len(vocabulary), size - len(special))}
    backend = tokenizers.Tokenizer.from_str(json.dumps(learnt))
    backend.add_special_tokens(special)
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, eos_token="<|im_end|>", pad_token="<|endoftext|>"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--shape", choices=SHAPES, default="135M")
    arguments = parser.parse_args()
    folder = arguments.folder
    if folder.exists() and any(folder.iterdir()):
        parser.error(f"{folder} is not empty")
    save_stand_in(folder, arguments.shape)


if __name__ == "__main__":
    main()
