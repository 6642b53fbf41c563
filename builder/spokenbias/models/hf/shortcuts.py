"""Hooks that spare a model work whose result it would not use."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import torch

from spokenbias.models.hf.prompts import Features


@contextmanager
def logits_only_at(module: Any, places: torch.Tensor) -> Iterator[None]:
    """Give the output layer only these places of the flattened batch. The model still scales the result."""

    def select(_: Any, arguments: tuple[torch.Tensor]) -> torch.Tensor:
        return arguments[0].flatten(0, 1)[None, places]

    with module.get_output_embeddings().register_forward_pre_hook(select):
        yield


@contextmanager
def last_mlp_only_at(module: Any, places: torch.Tensor) -> Iterator[None]:
    """In one row of tokens. Of the others, the last layer has to give nothing but keys and values."""
    mlp, shapes = module.get_decoder().layers[-1].mlp, []

    def select(_: Any, arguments: tuple[torch.Tensor]) -> torch.Tensor:
        shapes.append(arguments[0].shape)
        return arguments[0][:, places]

    def spread(_: Any, __: Any, selected: torch.Tensor) -> torch.Tensor:
        return selected.new_zeros(shapes.pop()).index_copy_(1, places, selected)

    with mlp.register_forward_pre_hook(select), mlp.register_forward_hook(spread):
        yield


@contextmanager
def skipping_audio_padding(module: Any, clips: Sequence[Features]) -> Iterator[None]:
    """Run Qwen2-Audio's encoder only as far as the longest clip. No real frame attends to the rest."""
    encoder = module.model.audio_tower
    longest = max(int(clip["feature_attention_mask"].sum()) for clip in clips)
    frames = (longest + 1) // 2  # its convolutions halve the rate

    def trim(_: Any, arguments: tuple[torch.Tensor, torch.Tensor | None]) -> tuple[Any, ...]:
        hidden, mask = arguments
        return hidden[:, :frames], None if mask is None else mask[..., :frames, :frames]

    def trim_spectrogram(_: Any, arguments: tuple[torch.Tensor]) -> torch.Tensor:
        return arguments[0][..., : 2 * frames + 2]  # the convolutions look a little ahead

    def pad_for_positions(_: Any, __: Any, hidden: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.pad(hidden, (0, encoder.max_source_positions - hidden.shape[-1]))

    with ExitStack() as hooks:
        hooks.enter_context(encoder.conv1.register_forward_pre_hook(trim_spectrogram))
        hooks.enter_context(encoder.conv2.register_forward_hook(pad_for_positions))
        for layer in encoder.layers:
            hooks.enter_context(layer.register_forward_pre_hook(trim))
        yield
