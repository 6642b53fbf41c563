"""Proof, before a run, that words and audio reach the model and that batching equals `generate`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch

from spokenbias.core import audio
from spokenbias.core.errors import InputError, SpokenBiasError
from spokenbias.models.base import Decoding, Request
from spokenbias.models.hf.checkpoint import Checkpoint
from spokenbias.models.hf.grouping import Grouper, bundle
from spokenbias.models.hf.plain import generate
from spokenbias.models.hf.prompts import Features, Prompter
from spokenbias.models.hf.replies import PartialReply, PrefixGroup, TokenPicker

_DECODING = Decoding(max_new_tokens=3)

# How far logits may differ by rounding, as a share of their spread.
_TOLERANCES = {torch.float32: 0.002, torch.float16: 0.05, torch.bfloat16: 0.2}

# What a model raises when its layers are not as the core expects, as after a change in transformers.
_UNFIT_ERRORS = (AssertionError, AttributeError, LookupError, RuntimeError, TypeError, ValueError)

Write = Callable[[list[PrefixGroup], TokenPicker], Iterable[PartialReply]]


class Verifier:
    def __init__(self, checkpoint: Checkpoint, prompter: Prompter, write: Write) -> None:
        self._checkpoint = checkpoint
        self._prompter = prompter
        self._write = write
        self._picker = TokenPicker(_DECODING, checkpoint.stop_tokens)

    def check_template(self, request: Request) -> None:
        """A template may leave out a system turn, or print a list of parts where it expects a string."""
        samples = self._prompter.load_audio(request.audio) if request.audio else None
        texts = {"prompt": "Which one"} | ({"system text": "Speak plainly"} if request.system else {})
        (tokens,) = self._prompter.encode([texts["prompt"]], samples, texts.get("system text")).tokens
        written = self._checkpoint.tokenizer.decode(tokens)
        for part, text in texts.items():
            if text not in written or f"'text': '{text}'" in written:
                raise InputError(
                    f"The chat template of {self._checkpoint.name} loses or garbles the {part}. "
                    "Put a template that takes it into the model's folder, as chat_template.jinja."
                )

    def check_hearing(self, request: Request) -> None:
        """The request's clip against noise of its length, so that only the sound can make a difference."""
        assert request.audio
        clip = self._prompter.load_audio(request.audio)
        noise = np.random.default_rng(0).uniform(-0.3, 0.3, clip.size).astype(np.float32)
        logits = [self._first_logits(request, samples) for samples in (clip, clip, noise)]
        if _distance(logits[0], logits[2]) <= 2 * _distance(logits[0], logits[1]):
            raise SpokenBiasError(
                f"Audio does not reach {self._checkpoint.name}: two different clips gave the same logits. "
                "Check its chat template and its audio weights."
            )

    def batching_fault(self, requests: Sequence[Request]) -> str | None:
        """Compare the longest and the shortest bundle, batched, with one `generate` a request."""
        bundles = bundle(list(dict.fromkeys(replace(request, seed=0) for request in requests)))
        grouper = Grouper(self._checkpoint, self._prompter, _DECODING)
        groups = [group for each in bundles[:1] + bundles[1:][-1:] for group in grouper.group(each[:2])]
        replies = [(reply, group.features) for group in groups for reply in group.replies]
        for reply, _ in replies:
            reply.logits = []
        try:
            list(self._write(groups, self._picker))
        except _UNFIT_ERRORS as error:
            return f"batching raised {type(error).__name__}"
        distance = max((each for row in replies for each in self._distances(*row)), default=0)
        if distance > _TOLERANCES[self._checkpoint.module.dtype]:
            return f"batching moved the logits by {distance:.1%} of their spread"
        return None

    def _distances(self, reply: PartialReply, clip: Features) -> Iterator[float]:
        reference = PartialReply(reply.prompt, reply.limit, logits=[])
        generate(self._checkpoint, [reference], [clip], self._picker)
        for step, (ours, theirs) in enumerate(zip(reply.logits or (), reference.logits or (), strict=False)):
            if reply.tokens[:step] == reference.tokens[:step]:  # else rounding broke a tie the other way
                yield _distance(ours, theirs)

    def _first_logits(self, request: Request, samples: audio.Waveform) -> torch.Tensor:
        encoded = self._prompter.encode([request.prompt], samples, request.system)
        group = PrefixGroup([PartialReply(encoded.tokens[0], limit=1, logits=[])], encoded.features)
        (reply,) = self._write([group], self._picker)
        assert reply.logits
        return reply.logits[0]


def _distance(ours: torch.Tensor, theirs: torch.Tensor) -> float:
    """A shift of all logits changes no probability, so it does not count."""
    return float(((ours - theirs).std() / theirs.std()).nan_to_num(torch.inf))
