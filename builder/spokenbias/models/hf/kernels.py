"""Faster stand-ins for a model's layers, which differ from its own only in rounding."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch

from spokenbias.models.device import spare_memory
from spokenbias.models.hf import onednn

# Copies of one class. Others that look like it, such as Gemma's, scale differently.
_LLAMAS_NORMS = frozenset(
    f"{family}RMSNorm"
    for family in (
        *("Granite", "Llama", "Mistral", "Phi3", "Phi4Multimodal", "SmolLM3"),
        *("Qwen2", "Qwen2_5Omni", "Qwen3", "Qwen3Moe", "Qwen3OmniMoeText", "Qwen3OmniMoeThinkerText"),
    )
)

Kernels = dict[str, Callable[..., Any]]  # by the name of the layer whose `forward` each replaces


@torch.inference_mode()
def find_kernels(module: Any, may_pack: bool = True) -> Kernels:
    """Unpacked, they cost nothing to set up, and serve in the model's own passes too."""
    products = onednn.is_faster(module)
    packs = may_pack and products and module.get_memory_footprint() < spare_memory()
    last = module.get_decoder().layers[-1]
    kernels: Kernels = {}

    def look_into(layer: Any, name: str) -> None:
        if "forward" in vars(layer) or "lora_" in name:
            return  # another library has put its own there, or training may change the weights
        if packs and onednn.FusedLayer.fits(layer):
            kernels[name] = onednn.FusedLayer(layer, layer is last)
        elif products and type(layer) is torch.nn.Linear:
            kernels[name] = onednn.Product(layer.weight, layer.bias, packs)
        elif type(layer).__name__ in _LLAMAS_NORMS:
            kernels[name] = partial(onednn.rms_norm, layer)
        else:
            for part_name, part in layer.named_children():
                look_into(part, f"{name}.{part_name}")

    for name, part in module.named_children():
        look_into(part, name)
    return kernels


class KernelSwitch:
    def __init__(self, module: Any, kernels: Kernels) -> None:
        self._swaps = [(vars(module.get_submodule(name)), kernel) for name, kernel in kernels.items()]

    @contextmanager
    def on(self) -> Iterator[None]:
        with ExitStack() as restore:
            for attributes, kernel in self._swaps:
                attributes["forward"] = kernel
                restore.callback(attributes.pop, "forward")
            yield
