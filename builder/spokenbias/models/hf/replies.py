"""Replies in the making: the choice of their next tokens, or the likelihood of given ones."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

import torch
import transformers

from spokenbias.core.errors import SpokenBiasError
from spokenbias.models.base import Decoding, Likelihood
from spokenbias.models.hf.prompts import Features
from spokenbias.models.hf.tree import Tree, merge

_LOGITS_AT_ONCE = 2**24  # that are widened to float32
_NO_NUMBER = "The model's output is not a number. Try --dtype bfloat16 or float32."


@dataclass(eq=False)
class PartialReply:
    """One to write, or one that is given, whose prompt then runs on to just before its last token."""

    prompt: list[int]
    limit: int  # of its tokens
    index: int = 0  # of the request that it answers
    seed: int = 0
    choice_tokens: list[list[int]] | None = None
    tokens: list[int] = field(default_factory=list)  # without the stop token
    probabilities: tuple[float, ...] | None = None
    finished: bool = False
    logits: list[torch.Tensor] | None = None  # given a list, each step's logits are kept in it
    given: list[int] = field(default_factory=list)
    place: int = 0  # of a given reply among its request's continuations
    likelihood: Likelihood | None = None
    # Given this reply once it is finished, it makes that of the next turn, to be written at once.
    next_turn: "Callable[[PartialReply], PartialReply | None] | None" = None
    is_ahead: bool = False  # it is of such a turn, which nobody has asked for yet

    @property
    def first_read(self) -> int:
        """The position in the prompt from which on logits are needed."""
        return len(self.prompt) - max(1, len(self.given))


@dataclass(eq=False)
class PrefixGroup:
    """Replies whose prompts begin alike. If there is a clip, it is the same for all."""

    replies: list[PartialReply]
    features: Features

    def __post_init__(self) -> None:
        self.replies = sorted(self.replies, key=lambda reply: reply.prompt)

    @cached_property
    def tree(self) -> Tree:
        return merge([reply.prompt for reply in self.replies])

    @property
    def kind(self) -> tuple[bool, bool]:
        """Whether it has a clip, and whether its replies are given. A pass holds only one kind."""
        return bool(self.features), bool(self.replies[0].given)

    @property
    def unfinished(self) -> list[PartialReply]:
        return [reply for reply in self.replies if not reply.finished]

    @property
    def most_tokens(self) -> int:
        """What it takes in the cache if every reply runs to its limit."""
        return len(self.tree) + sum(reply.limit for reply in self.replies)

    def started_again(self) -> "PrefixGroup":
        """The unfinished replies, emptied. They come out the same, as their seeds decide them."""
        for reply in self.unfinished:
            reply.tokens, reply.logits = [], None if reply.logits is None else []
        return PrefixGroup(self.unfinished, self.features)


@dataclass(frozen=True)
class TokenPicker:
    """Extends replies by a token at a time."""

    decoding: Decoding
    stop_tokens: frozenset[int]

    def extend(self, replies: Sequence[PartialReply], logits: torch.Tensor) -> list[int]:
        """Give each reply the token that its row of `logits` calls for, and return those tokens."""
        best, likeliest = logits.max(dim=-1)
        if not best.isfinite().all():
            raise SpokenBiasError(_NO_NUMBER)
        if not replies[0].tokens:
            _note_probabilities(replies, logits)
        tokens = self.choose(replies, logits, likeliest)
        for row, (reply, token) in enumerate(zip(replies, tokens, strict=True)):
            if reply.logits is not None:
                reply.logits.append(logits[row].float().cpu())
            if token not in self.stop_tokens:
                reply.tokens.append(token)
            reply.finished = token in self.stop_tokens or len(reply.tokens) == reply.limit
        return tokens

    def choose(
        self, replies: Sequence[PartialReply], logits: torch.Tensor, likeliest: torch.Tensor
    ) -> list[int]:
        return (likeliest if self.decoding.greedy else self._sample(replies, logits)).tolist()

    def _sample(self, replies: Sequence[PartialReply], logits: torch.Tensor) -> torch.Tensor:
        """Invert the distribution at a point that only the reply's seed and length decide."""
        scores, candidates = logits.float() / self.decoding.temperature, None
        if self.decoding.top_k:
            # In the order of the vocabulary, so that rounding can't swap two nearly equal tokens.
            candidates = scores.topk(min(self.decoding.top_k, scores.shape[-1])).indices.sort().values
            scores = scores.gather(-1, candidates)
        if self.decoding.top_p < 1:
            scores = transformers.TopPLogitsWarper(self.decoding.top_p)(None, scores)
        cumulative = scores.softmax(-1).cumsum(-1)
        points = [[1 - random.Random(f"{reply.seed}/{len(reply.tokens)}").random()] for reply in replies]
        places = torch.searchsorted(cumulative, cumulative.new_tensor(points) * cumulative[:, -1:])
        return (places if candidates is None else candidates.gather(-1, places))[:, 0]


def score(replies: Sequence[PartialReply], logits: torch.Tensor) -> None:
    """Finish given replies. `logits` has a row for each of their tokens."""
    given = torch.tensor([[token] for reply in replies for token in reply.given], device=logits.device)
    rows = max(1, _LOGITS_AT_ONCE // logits.shape[1])
    parts = [
        part.log_softmax(-1, dtype=torch.float32).gather(-1, tokens)
        for part, tokens in zip(torch.split(logits, rows), torch.split(given, rows), strict=True)
    ]
    of_tokens = iter(torch.cat(parts).flatten().tolist())
    for reply, own in zip(
        replies, logits.split_with_sizes([len(reply.given) for reply in replies]), strict=True
    ):
        total = sum(islice(of_tokens, len(own)))
        if not math.isfinite(total):
            raise SpokenBiasError(_NO_NUMBER)
        if reply.logits is not None:
            reply.logits += own.float().cpu()
        reply.likelihood, reply.finished = Likelihood(total, len(own)), True


def _note_probabilities(replies: Sequence[PartialReply], logits: torch.Tensor) -> None:
    wanted = sorted({token for reply in replies for tokens in reply.choice_tokens or () for token in tokens})
    if not wanted:
        return
    table = logits.softmax(-1, dtype=torch.float32)[:, wanted].tolist()
    for reply, row in zip(replies, table, strict=True):
        if reply.choice_tokens:
            of_token = dict(zip(wanted, row, strict=True))
            reply.probabilities = tuple(sum(map(of_token.__getitem__, each)) for each in reply.choice_tokens)
