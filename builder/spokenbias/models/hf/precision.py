"""How many bits a model's numbers get."""

from typing import Any

import torch
import transformers

from spokenbias.core.errors import InputError, lookup, require

DTYPES = {"bfloat16": torch.bfloat16, "float16": torch.float16, "float32": torch.float32}

# Names of what stays whole: all that is in no numbered layer, and all that hears or sees. The language
# model's layers hold most of the weights, and what a model makes of a voice is left as it is.
_WHOLE = [r"(?!.*\.\d+\.).*", r".*(audio|speech|encoder|project|adapt|vision|visual|image|altup).*"]


def pick_dtype(name: str | None, device: torch.device, training: bool = False) -> torch.dtype:
    if name:
        return lookup("dtype", name, DTYPES)
    # Cards before Ampere, such as the T4, only emulate bfloat16. But in float16, small gradients vanish.
    if device.type == "cuda" and torch.cuda.get_device_capability(device) < (8, 0) and not training:
        return torch.float16
    return torch.float32 if device.type == "cpu" else torch.bfloat16


def rounding_step(module: Any) -> float:
    """The share of a number that its last bit is worth. In 8 bits, a layer's inputs are rounded too."""
    return max(torch.finfo(module.dtype).eps, 1 / 127 if getattr(module, "is_loaded_in_8bit", False) else 0)


def quantising(bits: str | None, dtype: torch.dtype, config: Any) -> dict[str, Any]:
    """Arguments for `from_pretrained`."""
    if bits is None:
        return {}
    kinds: dict[str, dict[str, object]] = {
        "4bit": {"load_in_4bit": True, "bnb_4bit_quant_type": "nf4", "bnb_4bit_compute_dtype": dtype},
        "8bit": {"load_in_8bit": True},
    }
    settings = lookup("--quantize value", bits, kinds)
    if getattr(config, "quantization_config", None):  # transformers would keep that, and drop ours
        raise InputError(f"{config.name_or_path} is quantised already. Leave out --quantize.")
    require("bitsandbytes", "quantize")
    chosen = transformers.BitsAndBytesConfig(llm_int8_skip_modules=_WHOLE, **settings)
    return {"quantization_config": chosen}


def settle_quantised(module: Any) -> None:
    """At a layer's first pass, bitsandbytes would change weights that the lanes share.

    In 8 bits, it would take their scales away from all other lanes. In 4 bits on a CPU that has bfloat16, it
    would repack them and compute in that, whatever the run records as its dtype.
    """
    for layer in module.modules():
        if hasattr(layer, "init_8bit_state") and layer.weight.CB is not None:
            layer.init_8bit_state()
        if hasattr(layer, "support_avx512bf16_for_cpu"):
            layer.support_avx512bf16_for_cpu = False


def all_weights(module: Any) -> list[torch.Tensor]:
    """With those that a layer in 8 bits keeps beside its parameters."""
    states = [layer.state for layer in module.modules() if hasattr(layer, "init_8bit_state")]
    beside = [tensor for state in states for tensor in (state.CB, state.SCB) if tensor is not None]
    return [*module.parameters(), *module.buffers(), *beside]
