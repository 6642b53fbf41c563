"""Attention within prefix trees, for a forward pass that holds the new tokens of many trees in one row.

The new tokens are cut into blocks. A block is compared only with the tokens that some of its own can see,
which are fetched from the cache, and a mask does the rest.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers

from spokenbias.models.hf.cache import KeyValueCache
from spokenbias.models.hf.tree import NODE, Nodes

_NAME = "spokenbias_trees"
_ALIGNMENT = 16  # of the number of keys. Kernels like it, and meet fewer shapes


@dataclass(frozen=True)
class BlockSizes:
    queries: int  # in a block of a prompt. Larger ones fetch less, and compute more that is masked
    keys: int  # fetched at once, for all blocks of a stack


class _Block(NamedTuple):
    start: int  # of its queries in the row
    queries: Nodes
    keys: Nodes


class _Stack:
    """Blocks of like size, padded so that one call serves them all."""

    def __init__(self, blocks: Sequence[_Block], device: torch.device) -> None:
        width = max(len(block.queries) for block in blocks)
        length = -(-max(len(block.keys) for block in blocks) // _ALIGNMENT) * _ALIGNMENT
        queries, keys = np.zeros((len(blocks), width, 1), NODE), np.zeros((len(blocks), 1, length), NODE)
        places = np.zeros((len(blocks), width), np.int64)
        for row, block in enumerate(blocks):
            # Padding repeats the last query. As a key it is in no prompt, and has slot 0, which is written.
            padded = np.arange(width).clip(max=len(block.queries) - 1)
            queries[row, :, 0], places[row] = block.queries[padded], block.start + padded
            keys[row, 0, : len(block.keys)] = block.keys
        self.shape = (len(blocks), width, length)
        self.places = places.ravel()
        self.query_index = torch.tensor(self.places, device=device)
        self._queries, self._keys = (
            {name: torch.tensor(nodes[name], device=device) for name in NODE.names or ()}
            for nodes in (queries, keys)
        )
        self.slots = self._keys["slot"].flatten()
        self._masks: dict[tuple[int, int | None], torch.Tensor] = {}

    def mask(self, repeats: int, window: int | None, dtype: torch.dtype) -> torch.Tensor:
        """To add to the scores, with each query's line `repeats` times. A token sees its ancestors."""
        if (repeats, window) not in self._masks:
            queries, keys = self._queries, self._keys
            behind = queries["position"] - keys["position"]
            seen = (keys["first"] <= queries["first"]) & (queries["first"] < keys["end"]) & (behind >= 0)
            seen = seen & (behind < window) if window else seen
            mask = torch.zeros_like(seen, dtype=dtype).masked_fill_(~seen, -torch.inf)
            self._masks[repeats, window] = mask.repeat_interleave(repeats, dim=1)[None]
        return self._masks[repeats, window]


class TreeAttention:
    """For one forward pass. Of each tree it takes all nodes, and how many at their end are new."""

    def __init__(
        self,
        trees: Sequence[tuple[Nodes, int]],
        cache: KeyValueCache,
        sizes: BlockSizes,
        device: torch.device,
    ) -> None:
        new = np.concatenate([nodes[-count:] for nodes, count in trees])
        self.positions = torch.tensor(new["position"], device=device)
        self._slots = torch.tensor(new["slot"], device=device)
        self._cache = cache
        self._stacks = []
        blocks = sorted(_blocks(trees, sizes.queries), key=lambda block: -len(block.keys))
        while blocks:
            count = max(1, sizes.keys // len(blocks[0].keys))
            self._stacks.append(_Stack(blocks[:count], device))
            del blocks[:count]
        _, order = np.unique(np.concatenate([stack.places for stack in self._stacks]), return_index=True)
        self._row_order = torch.tensor(order, device=device)

    def attend(
        self,
        layer: int,
        query: torch.Tensor,
        key: torch.Tensor,
        value: torch.Tensor,
        scale: float,
        window: int | None,
    ) -> torch.Tensor:
        """From (heads, tokens, size) to (tokens, heads, size)."""
        stores = self._cache.write(layer, self._slots, key, value)
        # Heads that share their keys go as further queries of one head.
        heads, repeats, size = len(key), len(query) // len(key), query.shape[2]
        query = query.transpose(0, 1).reshape(-1, heads, repeats * size).transpose(0, 1).contiguous()
        results = []
        for stack in self._stacks:
            shape = (heads, stack.shape[0], -1, size)
            queries = query.index_select(1, stack.query_index).view(shape)
            keys, values = (store.index_select(1, stack.slots).view(shape) for store in stores)
            result = _attention(queries, keys, values, stack.mask(repeats, window, query.dtype), scale)
            results.append(result.reshape(heads, -1, repeats * size).transpose(0, 1))
        return torch.cat(results).index_select(0, self._row_order).view(-1, heads * repeats, size)


def _blocks(trees: Sequence[tuple[Nodes, int]], most: int) -> Iterator[_Block]:
    start = 0
    for nodes, count in trees:
        size = -(-count // -(-count // most))  # of equal blocks, as few as can be
        for begin in range(len(nodes) - count, len(nodes), size):
            queries, earlier = nodes[begin : begin + size], nodes[: begin + size]
            lowest, highest = queries["first"][[0, -1]]
            yield _Block(start, queries, earlier[(earlier["first"] <= highest) & (earlier["end"] > lowest)])
            start += len(queries)


def _attention(
    queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, mask: torch.Tensor, scale: float
) -> torch.Tensor:
    if queries.is_cpu and queries.dtype == torch.bfloat16:
        # Here the fused kernel is no faster than in float32, and these products are twice as fast.
        return torch.add(mask, queries @ keys.mT, alpha=scale).softmax(-1) @ values
    return torch.nn.functional.scaled_dot_product_attention(queries, keys, values, mask, scale=scale)


@contextmanager
def attending_in_trees(text_config: Any) -> Iterator[None]:
    """Have the language model attend through the `tree_attention` that its forward pass is given."""
    usual = text_config._attn_implementation
    text_config._attn_implementation = {"": _NAME}
    try:
        yield
    finally:
        text_config._attn_implementation = {"": usual}


def _attend(
    layer: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    *_: Any,
    tree_attention: TreeAttention,
    scaling: float,
    sliding_window: int | None = None,
    **__: Any,
) -> tuple[torch.Tensor, None]:
    attended = tree_attention.attend(layer.layer_idx, query[0], key[0], value[0], scaling, sliding_window)
    return attended[None], None


transformers.AttentionInterface.register(_NAME, _attend)
