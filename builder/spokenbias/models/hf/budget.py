"""How much work is under way at once."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import torch

from spokenbias.models.device import spare_memory
from spokenbias.models.hf.attention import BlockSizes
from spokenbias.models.hf.checkpoint import Checkpoint
from spokenbias.models.hf.lanes import lane_count
from spokenbias.models.hf.replies import PrefixGroup


@dataclass(frozen=True)
class Budget:
    replies: int  # written together
    cache_slots: int  # tokens that the key-value cache may hold
    pass_tokens: int  # of prompts, that fill one forward pass
    round_tokens: int  # of prompts, that are let in together and shared among the lanes
    blocks: BlockSizes

    def halved(self) -> "Budget":
        sizes = ("replies", "cache_slots", "pass_tokens", "round_tokens")
        halves: dict[str, Any] = {size: max(1, getattr(self, size) // 2) for size in sizes}
        return replace(self, **halves)

    def split(self, groups: Iterable[PrefixGroup]) -> Iterator[PrefixGroup]:
        """The groups, in parts that each fit the budget or have one reply."""
        for group in groups:
            count = len(group.replies)
            if count == 1 or (count <= self.replies and group.most_tokens <= self.cache_slots):
                yield group
            else:
                halves = (group.replies[: count // 2], group.replies[count // 2 :])
                yield from self.split(PrefixGroup(half, group.features) for half in halves)


def measure_budget(checkpoint: Checkpoint, batch_size: int | None, shares_prefix: bool) -> Budget:
    device = checkpoint.module.device
    if device.type == "cuda":
        unused = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        cache_bytes = 0.6 * (torch.cuda.mem_get_info(device)[0] + unused)
        replies = 768 if shares_prefix else 64
        pass_tokens, round_tokens, blocks = 8192, 8192, BlockSizes(queries=128, keys=65_536)
    else:
        lanes, cache_bytes = lane_count(device), spare_memory()
        replies = 96 * lanes if shares_prefix else 8
        pass_tokens = min(1024 * torch.get_num_threads() // lanes, 2048)  # so as to stay in the cores' caches
        # In bfloat16 each call costs more to set up, and in float32 its keys leave the caches sooner.
        narrow = checkpoint.module.dtype.itemsize == 2
        round_tokens, blocks = 8192 * lanes, BlockSizes(48, 8192) if narrow else BlockSizes(32, 2048)
    replies = batch_size or replies
    slots = int(cache_bytes / _bytes_a_token(checkpoint))
    slots = min(slots, replies * (checkpoint.context_tokens or slots))
    return Budget(replies, slots, pass_tokens, round_tokens, blocks)


def _bytes_a_token(checkpoint: Checkpoint) -> int:
    numbers = sum(map(_cached_numbers, checkpoint.text_config.per_layer_config))
    return int(numbers * checkpoint.module.dtype.itemsize)


def _cached_numbers(layer: Any) -> int:
    """Of one token in one layer. In some models, such as Gemma 4, layers differ."""
    heads = getattr(layer, "num_attention_heads", 1)
    head_size = getattr(layer, "head_dim", None) or layer.hidden_size // heads
    return int(2 * (getattr(layer, "num_key_value_heads", None) or heads) * head_size)
