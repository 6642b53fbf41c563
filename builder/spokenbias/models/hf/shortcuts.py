"""Hooks that spare a model work whose result it would not use."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

import torch

from spokenbias.models.hf.prompts import Features

_FRAMES_STEP = 16  # kernels are built anew for each length that they meet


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
    whole = encoder.config.max_source_positions
    longest = max(int(clip["feature_attention_mask"].sum()) for clip in clips)
    # Its convolutions halve the rate, and look a little ahead.
    frames = min(whole, math.ceil((longest / 2 + 1) / _FRAMES_STEP) * _FRAMES_STEP)

    def trim(_: Any, arguments: Any, given: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        names = given.keys() & {"input_features", "feature_attention_mask"}  # a reply's steps have none
        return arguments, given | {name: given[name][..., : 2 * frames] for name in names}

    encoder.config.max_source_positions = frames
    vars(encoder)["embed_positions"] = SimpleNamespace(weight=encoder.embed_positions.weight[:frames])
    try:
        with module.register_forward_pre_hook(trim, with_kwargs=True):
            yield
    finally:
        encoder.config.max_source_positions = whole
        del vars(encoder)["embed_positions"]
