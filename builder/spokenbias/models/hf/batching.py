"""The fast path: replies grow on their prompts' trees, and new groups take the places of finished ones.

A clip is encoded once, what prompts share is computed and stored once, and no pass holds padding.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile

import numpy as np
import torch

from spokenbias.models.hf.attention import TreeAttention
from spokenbias.models.hf.budget import Budget
from spokenbias.models.hf.cache import KeyValueCache
from spokenbias.models.hf.checkpoint import Checkpoint
from spokenbias.models.hf.forward import Forward, Piece
from spokenbias.models.hf.prompts import feature_shape
from spokenbias.models.hf.replies import PartialReply, PrefixGroup, TokenPicker
from spokenbias.models.hf.tree import NODE, Nodes, shared_length

# Room that is kept for each reply when more groups are let in. Most replies end far below a high limit.
_LIKELY_TOKENS = 256
# New groups wait until the batch is down to this share, so that their passes are well filled.
_REFILL_AT = 0.75


class RollingBatch:
    """For groups that all have a clip, or all have none."""

    def __init__(self, checkpoint: Checkpoint, forward: Forward, budget: Budget, picker: TokenPicker) -> None:
        self._checkpoint = checkpoint
        self._forward = forward
        self._budget = budget
        self._picker = picker
        self._cache = KeyValueCache(0)
        self._running: dict[PrefixGroup, Nodes] = {}  # with the nodes that their unfinished replies see
        self._waiting: deque[PrefixGroup] = deque()
        # The first prompt, up to its clip. It stays in the first slots, for all that begin like it.
        self._opening: list[int] | None = None
        self._reserved_tokens = _LIKELY_TOKENS

    @torch.inference_mode()
    def write(self, groups: Iterable[PrefixGroup]) -> Iterator[PartialReply]:
        """Write every reply, and yield each when it is finished."""
        coming = self._budget.split(groups)
        while True:
            if len(self._unfinished()) <= _REFILL_AT * self._budget.replies:
                while newcomers := self._admit(coming):
                    yield from self._prefill(newcomers)
                if not self._running:
                    return
            if self._cache.free < len(self._unfinished()):
                self._put_back_newest()
            else:
                yield from self._step()

    def _unfinished(self) -> list[PartialReply]:
        return [reply for group in self._running for reply in group.unfinished]

    def _admit(self, coming: Iterator[PrefixGroup]) -> list[PrefixGroup]:
        """Groups for one pass, as far as the batch and the cache have room."""
        admitted: list[PrefixGroup] = []
        replies, tokens = self._unfinished(), 0
        while tokens < self._budget.prefill_tokens:
            if not self._waiting and (group := next(coming, None)):
                self._waiting.append(group)
            if not self._waiting:
                break
            group = self._waiting[0]
            replies += group.replies
            tokens += len(group.tree)
            if not self._running and not admitted:
                self._make_room_for(group)
            elif len(replies) > self._budget.replies or tokens + self._reserve(replies) > self._cache.free:
                break
            admitted.append(self._waiting.popleft())
        return admitted

    def _reserve(self, replies: list[PartialReply]) -> int:
        return sum(min(reply.limit - len(reply.tokens), self._reserved_tokens) for reply in replies)

    def _prefill(self, groups: list[PrefixGroup]) -> list[PartialReply]:
        groups.sort(key=lambda group: feature_shape(group.features))
        pieces, leaves, start = [], [], 0
        for group in groups:
            known, nodes = self._known_tokens(group), group.tree.nodes.copy()
            nodes["slot"] = [*range(known), *self._cache.take(len(nodes) - known)]
            self._running[group] = nodes
            pieces.append((group.tree.tokens[known:], group.features))
            leaves += [start + leaf - known for leaf in group.tree.leaves]
            start += len(nodes) - known
        return self._extend(groups, pieces, leaves)

    def _known_tokens(self, group: PrefixGroup) -> int:
        """How many of the group's first tokens are in the cache already."""
        first = group.replies[0].prompt
        if self._opening is None:
            clip = self._checkpoint.audio_token if group.features else None
            self._opening = list(takewhile(lambda token: token != clip, first))
            return 0
        return shared_length(self._opening, first[:-1], group.replies[-1].prompt)

    def _step(self) -> list[PartialReply]:
        pieces: list[Piece] = []
        for group, nodes in self._running.items():
            replies = {number: reply for number, reply in enumerate(group.replies) if not reply.finished}
            new = [
                (len(reply.prompt) + len(reply.tokens) - 1, number, number + 1, slot)
                for (number, reply), slot in zip(replies.items(), self._cache.take(len(replies)), strict=True)
            ]
            self._running[group] = np.concatenate([nodes, np.array(new, NODE)])
            pieces.append(([reply.tokens[-1] for reply in replies.values()], {}))
        return self._extend(list(self._running), pieces, list(range(len(self._unfinished()))))

    def _extend(
        self, groups: Sequence[PrefixGroup], pieces: Sequence[Piece], leaves: list[int]
    ) -> list[PartialReply]:
        """Run the groups' newest nodes, give each reply a token, and return those that end."""
        trees = [(self._running[group], len(new)) for group, (new, _) in zip(groups, pieces, strict=True)]
        attention = TreeAttention(trees, self._cache, self._budget.blocks, self._checkpoint.module.device)
        replies = [reply for group in groups for reply in group.unfinished]
        self._picker.extend(replies, self._forward.logits(pieces, attention, leaves))
        for group in groups:
            self._keep_only(group, [not reply.finished for reply in group.replies])
        return [reply for reply in replies if reply.finished]

    def _keep_only(self, group: PrefixGroup, going_on: list[bool]) -> None:
        """Free the nodes that none of those replies sees."""
        if all(going_on):
            return
        nodes, before = self._running[group], np.cumsum([0, *going_on])
        seen = before[nodes["end"]] > before[nodes["first"]]
        unseen = nodes["slot"][~seen]
        self._cache.give_back(unseen[unseen >= len(self._opening or ())].tolist())
        self._running[group] = nodes[seen]
        if not any(going_on):
            del self._running[group]

    def _put_back_newest(self) -> None:
        """Replies are longer than we reckoned, and the cache is full. From now on, each gets all its room."""
        group = next(reversed(self._running))
        self._keep_only(group, [False] * len(group.replies))
        self._waiting.appendleft(group.started_again())
        self._reserved_tokens = self._cache.size

    def _make_room_for(self, group: PrefixGroup) -> None:
        """A group that runs alone must fit, however long its replies get."""
        if self._cache.free < group.most_tokens:
            self._cache = KeyValueCache(max(self._budget.cache_slots, group.most_tokens))
            self._opening = None
