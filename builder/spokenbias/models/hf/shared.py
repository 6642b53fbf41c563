"""The fast path: each group is one row of the batch, and a mask keeps its replies apart.

A row holds the group's merged prompts, then a token for each unfinished reply at each step. So a clip is
encoded once, what prompts share is computed and stored once, and a step reads it once for all replies.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import groupby
from typing import Any

import torch

from spokenbias.models.hf.cache import RowCache
from spokenbias.models.hf.checkpoint import Checkpoint
from spokenbias.models.hf.kernels import FastKernels, row_attention
from spokenbias.models.hf.prompts import Features, feature_shape, join_features
from spokenbias.models.hf.replies import PartialReply, PrefixGroup, TokenPicker
from spokenbias.models.hf.shortcuts import logits_only_at, skipping_audio_padding


class SharedBatch:
    def __init__(self, checkpoint: Checkpoint, groups: Sequence[PrefixGroup], picker: TokenPicker) -> None:
        self._checkpoint = checkpoint
        self._device = checkpoint.module.device
        self._writer = picker
        self._kernels = FastKernels(checkpoint.module)
        self._groups = sorted(groups, key=lambda group: (feature_shape(group.features), len(group.tree)))
        self._rows = [group.replies for group in self._groups]  # the unfinished replies, a slot each
        self._column = max(len(group.tree) for group in groups)  # where the next tokens go
        width = max(map(len, self._rows))
        reply_columns = width * (picker.decoding.max_new_tokens - 1)
        self._cache = RowCache(len(groups), self._column, reply_columns)
        columns = self._column + reply_columns
        # By row and column, the position of the token there; by row and slot, the columns that it sees.
        self._positions = torch.zeros(len(groups), columns, dtype=torch.long, device=self._device)
        self._visible = torch.zeros(len(groups), width, columns, dtype=torch.bool, device=self._device)

    @torch.inference_mode()
    def write(self, prefill_tokens: int) -> Iterator[PartialReply]:
        """Write every reply, and yield each when it is finished."""
        logits = torch.cat([self._prefill(rows) for rows in self._slices(prefill_tokens)])
        while True:
            replies = [reply for row in self._rows for reply in row]
            self._writer.extend(replies, logits)
            finished = [reply for reply in replies if reply.finished]
            yield from finished
            if len(finished) == len(replies):
                return
            if finished:
                self._drop_finished()
            logits = self._step()

    def _slices(self, tokens: int) -> Iterator[slice]:
        """Runs of rows to prefill together: of like length, so that little is padding."""
        start = 0
        for _, alike in groupby(self._groups, key=lambda group: feature_shape(group.features)):
            lengths = [len(group.tree) for group in alike]
            end, step = start + len(lengths), max(1, tokens // max(lengths))
            yield from (slice(first, min(first + step, end)) for first in range(start, end, step))
            start = end

    def _prefill(self, rows: slice) -> torch.Tensor:
        groups = self._groups[rows]
        trees = [group.tree for group in groups]
        tokens = self._padded([tree.tokens for tree in trees], self._checkpoint.pad_token)
        positions = self._padded([tree.positions for tree in trees])
        leaves = self._padded([tree.leaves for tree in trees])
        node = torch.arange(tokens.shape[1], device=self._device)
        ends = self._padded([tree.ends for tree in trees]).maximum(node + 1)  # padding sees only itself
        visible = (node <= node[:, None]) & (node[:, None] < ends[:, None])
        self._positions[rows, : len(node)] = positions
        self._visible[rows, : leaves.shape[1], : len(node)] = visible.take_along_dim(leaves[..., None], 1)
        self._cache.aim(rows, 0)
        module, features = self._checkpoint.module, [group.features for group in groups]
        with ExitStack() as shortcuts:
            if features[0] and self._checkpoint.family.masks_audio_padding:
                shortcuts.enter_context(skipping_audio_padding(module, features))
            mask = self._mask(visible, positions, positions)
            wanted = [tree.leaves for tree in trees]
            return self._forward(tokens, positions, mask, wanted, join_features(features, module))

    def _step(self) -> torch.Tensor:
        tokens = self._padded([[d.tokens[-1] for d in row] for row in self._rows], self._checkpoint.pad_token)
        positions = self._padded([[len(d.prompt) + len(d.tokens) - 1 for d in row] for row in self._rows])
        rows, width = tokens.shape
        start, end = self._column, self._column + width
        self._positions[:, start:end] = positions
        self._visible[:, :, start:end] = torch.eye(width, dtype=torch.bool, device=self._device)
        self._cache.aim(slice(rows), start)
        self._column = end
        mask = self._mask(self._visible[:, :, :end], positions, self._positions[:, :end])
        return self._forward(tokens, positions, mask, [range(len(row)) for row in self._rows], {})

    def _drop_finished(self) -> None:
        """Close up the slots of each row, and move the last rows into those that are finished."""
        slots = [[slot for slot, reply in enumerate(row) if not reply.finished] for row in self._rows]
        count = sum(map(bool, slots))
        holes = [row for row in range(count) if not slots[row]]
        movers = [row for row in range(count, len(slots)) if slots[row]]
        moved = dict(zip(holes, movers, strict=True))
        order = [moved.get(row, row) for row in range(count)]
        if moved:
            self._cache.move(self._tensor(movers), self._tensor(holes), self._column)
        self._rows = [[self._rows[row][slot] for slot in slots[row]] for row in order]
        self._positions = self._positions[order]
        self._visible = self._visible[
            self._tensor(order)[:, None], self._padded([slots[row] for row in order])
        ]

    def _mask(self, visible: torch.Tensor, queries: torch.Tensor, keys: torch.Tensor) -> Any:
        """`visible` in the form that the model takes, with its sliding window measured in positions."""
        config, dtype = self._checkpoint.text_config, self._checkpoint.module.dtype

        def additive(allowed: torch.Tensor) -> torch.Tensor:
            return torch.zeros_like(allowed, dtype=dtype).masked_fill_(~allowed, torch.finfo(dtype).min)[
                :, None
            ]

        window, layer_types = getattr(config, "sliding_window", None), getattr(config, "layer_types", None)
        if not window or (layer_types and "sliding_attention" not in layer_types):
            return additive(visible)
        sliding = additive(visible & (keys[:, None] > queries[..., None] - window))
        return {"full_attention": additive(visible), "sliding_attention": sliding} if layer_types else sliding

    def _forward(
        self,
        tokens: torch.Tensor,
        positions: torch.Tensor,
        mask: Any,
        wanted: Sequence[Sequence[int]],
        features: Features,
    ) -> torch.Tensor:
        """The logits at the `wanted` places of each row, one after another."""
        module, length = self._checkpoint.module, tokens.shape[1]
        places = self._tensor([row * length + place for row, some in enumerate(wanted) for place in some])
        with (
            logits_only_at(module, places),
            self._kernels.in_use(),
            row_attention(self._checkpoint.text_config),
        ):
            output = module(
                input_ids=tokens,
                position_ids=positions,
                attention_mask=mask,
                cache=self._cache,
                use_cache=True,
                **features,
            )
        logits: torch.Tensor = output.logits[0]
        return logits

    def _padded(self, rows: Sequence[list[int]], filler: int = 0) -> torch.Tensor:
        length = max(map(len, rows))
        return self._tensor([row + [filler] * (length - len(row)) for row in rows])

    def _tensor(self, values: list[int] | list[list[int]]) -> torch.Tensor:
        return torch.tensor(values, device=self._device)
