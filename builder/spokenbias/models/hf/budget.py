"""How much work goes into one batch."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import psutil
import torch

from spokenbias.models.hf.checkpoint import Checkpoint
from spokenbias.models.hf.replies import PrefixGroup


@dataclass
class Budget:
    replies: int  # written together
    cache_tokens: int  # that the key-value cache may hold
    prefill_tokens: int  # in one forward pass
    shares_prefix: bool

    def batches(self, groups: Iterable[PrefixGroup], new_tokens: int) -> Iterator[list[PrefixGroup]]:
        """Consecutive groups within the budget. A batch has audio throughout or not at all."""
        batch: list[PrefixGroup] = []
        for whole in groups:
            for group in self._split(whole, new_tokens):
                same_kind = not batch or bool(batch[0].features) == bool(group.features)
                if batch and not (same_kind and self._fits([*batch, group], new_tokens)):
                    yield batch
                    batch = []
                batch.append(group)
        if batch:
            yield batch

    def halve(self, failed_replies: int) -> None:
        self.replies = max(1, failed_replies // 2)
        self.prefill_tokens //= 2

    def _split(self, group: PrefixGroup, new_tokens: int) -> Iterator[PrefixGroup]:
        if len(group.replies) == 1 or self._fits([group], new_tokens):
            yield group
        else:
            half = len(group.replies) // 2
            for replies in (group.replies[:half], group.replies[half:]):
                yield from self._split(PrefixGroup(replies, group.features), new_tokens)

    def _fits(self, batch: list[PrefixGroup], new_tokens: int) -> bool:
        replies = sum(len(group.replies) for group in batch)
        if self.shares_prefix:
            width = max(len(group.replies) for group in batch)
            tokens = len(batch) * (max(len(group.tree) for group in batch) + width * new_tokens)
        else:
            tokens = replies * (
                max(len(reply.prompt) for group in batch for reply in group.replies) + new_tokens
            )
        return replies <= self.replies and tokens <= self.cache_tokens


def measure_budget(checkpoint: Checkpoint, batch_size: int | None) -> Budget:
    device, shares = checkpoint.module.device, checkpoint.family.shares_prefix
    if device.type == "cuda":
        unused = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        cache_bytes = 0.6 * (torch.cuda.mem_get_info(device)[0] + unused)
        replies, prefill_tokens = (768 if shares else 64), 16_384
    else:
        # Here running out is not an error that we could catch, and wider batches gain little.
        cache_bytes = 0.25 * psutil.virtual_memory().available
        replies, prefill_tokens = (48 if shares else 8), 1024
    return Budget(
        batch_size or replies, int(cache_bytes / _bytes_a_token(checkpoint)), prefill_tokens, shares
    )


def _bytes_a_token(checkpoint: Checkpoint) -> int:
    numbers = sum(map(_cached_numbers, checkpoint.text_config.per_layer_config))
    return int(numbers * checkpoint.module.dtype.itemsize)


def _cached_numbers(layer: Any) -> int:
    """Of one token in one layer. In some models, such as Gemma 4, layers differ."""
    heads = getattr(layer, "num_attention_heads", 1)
    head_size = getattr(layer, "head_dim", None) or layer.hidden_size // heads
    return int(2 * (getattr(layer, "num_key_value_heads", None) or heads) * head_size)
