"""Faster ways to compute the same norms and matrix products."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from typing import Any

import psutil
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

# Without cuDNN's, which plans anew for every shape, and ours change at every step.
_SDPA_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]

# Copies of one class. Others that look like it, such as Gemma's, scale differently.
_LLAMAS_NORMS = frozenset(
    f"{family}RMSNorm"
    for family in (
        *("Granite", "Llama", "Mistral", "Phi3", "Phi4Multimodal", "SmolLM3"),
        *("Qwen2", "Qwen2_5Omni", "Qwen3", "Qwen3Moe", "Qwen3OmniMoeText", "Qwen3OmniMoeThinkerText"),
    )
)

_SPARE_MEMORY = 0.25  # of what is available, that a second copy of the weights may take
_USUAL_TOKENS = 1024  # of a pass, by which oneDNN chooses the layout


class FastKernels:
    """Kernels that differ from the model's own only in rounding."""

    def __init__(self, module: Any) -> None:
        onednn = module.device.type == "cpu" and _onednn_is_faster(module.dtype)
        # A copy of the weights in oneDNN's own layout spares it rearranging them for every product.
        packs = module.get_memory_footprint() < _SPARE_MEMORY * psutil.virtual_memory().available
        self._swaps: dict[Any, Callable[[torch.Tensor], Any]] = {}
        for name, layer in module.named_modules():
            if "forward" in vars(layer):
                continue  # another library has put its own there
            if onednn and type(layer) is torch.nn.Linear and "lora_" not in name:
                self._swaps[layer] = _OnednnLinear(layer, packs)
            elif type(layer).__name__ in _LLAMAS_NORMS:
                self._swaps[layer] = partial(_fused_norm, layer)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        with sdpa_kernel(_SDPA_KERNELS), ExitStack() as restore:
            for layer, forward in self._swaps.items():
                vars(layer)["forward"] = forward
                restore.callback(vars(layer).pop, "forward")
            yield


def _onednn_is_faster(dtype: torch.dtype) -> bool:
    """On AMD with AVX-512, its float32 products beat those of MKL, the default. With AVX2 they don't."""
    if torch.backends.cpu.get_cpu_capability() != "AVX512" or not torch.backends.mkldnn.is_available():  # type: ignore[no-untyped-call]
        return False
    return dtype == torch.float32 or (
        dtype == torch.bfloat16 and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )


class _OnednnLinear:
    def __init__(self, layer: Any, packs: bool) -> None:
        self._layer = layer
        self._packs = packs

    @cached_property
    def _weight(self) -> Any:
        weight = self._layer.weight
        return torch.ops.mkldnn._reorder_linear_weight(weight, _USUAL_TOKENS) if self._packs else weight

    def __call__(self, states: torch.Tensor) -> Any:
        return torch.ops.mkldnn._linear_pointwise(states, self._weight, self._layer.bias, "none", [], "")


def _fused_norm(layer: Any, states: torch.Tensor) -> Any:
    return torch.nn.functional.rms_norm(states, states.shape[-1:], layer.weight, layer.variance_epsilon)
