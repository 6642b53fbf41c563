"""Proof, before a run, that words and audio reach the model and that batching changes no result."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
import torch

from spokenbias.core import audio
from spokenbias.core.errors import InputError, SpokenBiasError
from spokenbias.core.text import shared_length
from spokenbias.models.base import Decoding, Request, Turn
from spokenbias.models.hf.checkpoint import Checkpoint
from spokenbias.models.hf.grouping import Grouper, bundle
from spokenbias.models.hf.kernels import KernelSwitch, find_kernels
from spokenbias.models.hf.lanes import Lanes
from spokenbias.models.hf.plain import finish
from spokenbias.models.hf.precision import rounding_step
from spokenbias.models.hf.prompts import Features, Prompter
from spokenbias.models.hf.replies import PartialReply, PrefixGroup, TokenPicker
from spokenbias.models.hf.shortcuts import logits_only_at, skipping_audio_padding

_DECODING = Decoding(max_new_tokens=3)
_PROMPT = "Which one"
_WORDS = "I would say that the first of them is most likely, but we can not know"
_SHORT, _SHORT_WITH_NOISE = -1, -2  # the indexes of probes that are none of the requests

# Distances between logits are shares of their spread.
_NEGLIGIBLE = 0.002
_TIMES_THE_NOISE = 3  # a sound core is about as far off as the noise
# Real branches say much the same, so in few bits a leak between them would be lost in the noise.
_DECOYS = 4

# What a model raises when its layers are not as the core expects, as after a change in transformers.
_UNFIT_ERRORS = (AssertionError, AttributeError, LookupError, RuntimeError, TypeError, ValueError)

Write = Callable[[list[PrefixGroup], TokenPicker], Iterable[PartialReply]]


@dataclass(frozen=True)
class _Dictation(TokenPicker):
    """Gives replies ordinary words, so that all their steps can be compared, whatever the model would say."""

    words: list[int]

    def tokens_of(self, reply: PartialReply) -> list[int]:
        """They differ between prompts and between steps, or a mix-up would not show."""
        return random.Random(str(reply.prompt)).sample(self.words, reply.limit)

    def choose(self, replies: Sequence[PartialReply], *_: torch.Tensor) -> list[int]:
        return [self.tokens_of(reply)[len(reply.tokens)] for reply in replies]


class Verifier:
    def __init__(
        self, checkpoint: Checkpoint, prompter: Prompter, write: Write, lanes: Callable[[], Lanes]
    ) -> None:
        self._checkpoint = checkpoint
        self._prompter = prompter
        self._write = write
        self._lanes = lanes
        words = checkpoint.tokenizer.encode(_WORDS, add_special_tokens=False)
        self._picker = _Dictation(_DECODING, checkpoint.stop_tokens, words)
        self._has_heard = False  # in a batch, and well beyond rounding
        self._by_the_core = False  # or else a model may have failed it by one of its shortcuts

    def check_template(self, request: Request) -> None:
        """A template may leave out a system turn, or print a list of parts where it expects a string."""
        samples = self._prompter.load_audio(request.audio) if request.audio else None
        texts = {"prompt": _PROMPT} | ({"system text": "Speak plainly"} if request.system else {})
        probe = Request(texts["prompt"], system=texts.get("system text"))
        if request.history or request.follow_up:
            texts |= {"earlier prompt": "At first", "earlier reply": "That one"}
            probe = replace(probe, history=(Turn(texts["earlier prompt"], texts["earlier reply"]),))
        (tokens,) = self._prompter.encode([probe], samples).tokens
        written = self._checkpoint.tokenizer.decode(tokens)
        for part, text in texts.items():
            if text not in written or f"'text': '{text}'" in written:
                raise InputError(
                    f"The chat template of {self._checkpoint.name} loses or garbles the {part}. "
                    "Put a template that takes it into the model's folder, as chat_template.jinja."
                )

    def check_hearing(self, request: Request) -> None:
        """Passes of one shape round alike, so these show a difference that rounding hid in the batch."""
        if self._has_heard:
            return
        clip, noise = self._sounds(request)
        logits = [
            self._first_logits(Request(_PROMPT, system=request.system), samples)
            for samples in (clip, clip, noise)
        ]
        if _distance(logits[0], logits[2]) <= 2 * _distance(logits[0], logits[1]):
            raise SpokenBiasError(
                f"Audio does not reach {self._checkpoint.name}: two different clips gave the same logits. "
                "Check its chat template and its audio weights."
            )

    def batching_fault(self, requests: Sequence[Request], by_the_core: bool) -> str | None:
        """Compare the longest request and a very short one, batched, with the model's own pass for each.

        How far rounding moves logits depends on the weights, so the limit is set by this model's own noise.
        """
        self._by_the_core = by_the_core
        groups = self._probes(requests)
        clips = {reply.index: group.features for group in groups for reply in group.replies}
        refer = partial(self._long_references, groups)
        try:
            with self._lanes().meanwhile(refer) if by_the_core else nullcontext(dict) as references:
                written = [reply for reply in self._write(groups, self._picker) if reply.logits]
        except _UNFIT_ERRORS as error:
            return f"batching raised {type(error).__name__}"
        alone = references()
        for reply in written:
            if reply not in alone and reply.index != _SHORT_WITH_NOISE:
                alone[reply] = self._alone(self._checkpoint, reply, clips[reply.index])
        distance = max(_farthest(*both) for both in alone.items())
        # The mean noise, summed only until it accounts for the distance.
        noise = accumulate(self._noise(reply, clips[reply.index]) / len(alone) for reply in alone.values())
        if distance > _NEGLIGIBLE and not any(distance <= _TIMES_THE_NOISE * so_far for so_far in noise):
            return f"batching moved the logits by {distance:.1%} of their spread"
        first = {reply.index: reply.logits[0] for reply in written if reply.logits}
        if _SHORT_WITH_NOISE in first:
            by_the_sound = _distance(first[_SHORT], first[_SHORT_WITH_NOISE])
            self._has_heard |= by_the_sound > max(_NEGLIGIBLE, _TIMES_THE_NOISE * distance)
        return None

    def _probes(self, requests: Sequence[Request]) -> list[PrefixGroup]:
        """Two prompts of the longest bundle. Beside them, a few words with each of two short sounds."""
        bundles = bundle(list(dict.fromkeys(replace(request, seed=0) for request in requests)))
        grouper = Grouper(self._checkpoint, self._prompter, _DECODING)
        groups, (_, last) = grouper.group(bundles[0][:2]), bundles[-1][0]
        short = Request(_PROMPT, last.audio, last.system, continuations=last.continuations[:1])
        clip = None
        if last.audio:
            clip, noise = self._sounds(last)
            groups += grouper.group([(_SHORT_WITH_NOISE, short)], noise)
        groups += grouper.group([(_SHORT, short)], clip)  # last, so that a fault of later places shows
        decoys = _DECOYS if rounding_step(self._checkpoint.module) > _NEGLIGIBLE / 100 else 0
        return [_as_probe(group, decoys) for group in groups]

    def _sounds(self, request: Request) -> tuple[audio.Waveform, audio.Waveform]:
        """A second of the request's clip and as much noise, so that only the sound makes a difference."""
        assert request.audio
        clip = self._prompter.load_audio(request.audio)[: audio.SAMPLE_RATE]
        return clip, np.random.default_rng(0).uniform(-0.3, 0.3, clip.size).astype(np.float32)

    def _long_references(
        self, groups: list[PrefixGroup], checkpoint: Checkpoint
    ) -> dict[PartialReply, PartialReply]:
        """These need not wait for the core, in which a long probe keeps only one lane busy."""
        checkpoint.choose_adapters(with_audio=bool(groups[0].features))
        return {
            reply: self._alone(checkpoint, reply, group.features)
            for group in groups
            for reply in group.replies
            if reply.logits is not None and reply.index not in (_SHORT, _SHORT_WITH_NOISE)
        }

    def _alone(self, checkpoint: Checkpoint, reply: PartialReply, clip: Features) -> PartialReply:
        """Each probe goes without the other's shortcuts, and so shows that those change nothing."""
        again = PartialReply(reply.prompt, reply.limit, reply.index, logits=[], given=reply.given)
        if self._by_the_core and not reply.given:  # one pass gives all steps, and with no cache
            again.given = self._picker.tokens_of(reply)
            again.prompt = reply.prompt + again.given[:-1]
        module = checkpoint.module
        with ExitStack() as shortcuts:
            if self._by_the_core and reply.index != _SHORT:
                shortcuts.enter_context(KernelSwitch(module, find_kernels(module, may_pack=False)).on())
                read = torch.arange(-len(again.given), 0, device=module.device)
                shortcuts.enter_context(logits_only_at(module, read))  # counted from the end
            elif self._by_the_core and clip and checkpoint.family.masks_audio_padding:
                shortcuts.enter_context(skipping_audio_padding(module, [clip]))
            finish(checkpoint, [again], [clip], self._picker)
        return again

    def _noise(self, reply: PartialReply, clip: Features) -> float:
        with _rounding_otherwise(self._checkpoint.module):
            return _farthest(self._alone(self._checkpoint, reply, clip), reply)

    def _first_logits(self, request: Request, samples: audio.Waveform) -> torch.Tensor:
        encoded = self._prompter.encode([request], samples)
        group = PrefixGroup([PartialReply(encoded.tokens[0], limit=1, logits=[])], encoded.features)
        (reply,) = self._write([group], self._picker)
        assert reply.logits
        return reply.logits[0]


def _as_probe(group: PrefixGroup, decoys: int) -> PrefixGroup:
    """Its last reply keeps its logits, beside so many more branches that each repeat one token."""
    first, last = group.replies[0], group.replies[-1]
    shared = shared_length(first.prompt, last.prompt)
    trunk, branch = first.prompt[:shared], first.prompt[shared:]
    others = [
        replace(first, prompt=trunk + [token] * len(branch), tokens=[], next_turn=None)
        for token in sorted(set(branch))[:decoys]
    ]
    last.logits = []
    return PrefixGroup([*others, *group.replies], group.features)


@contextmanager
def _rounding_otherwise(module: Any) -> Iterator[None]:
    """Change the last bit of what words and sounds enter as, so that every later rounding falls anew."""
    chance = torch.Generator().manual_seed(0)

    def nudge(_: Any, __: Any, states: torch.Tensor) -> torch.Tensor:
        steps = torch.rand(states.shape, generator=chance).to(states.device) - 0.5
        return (states * (1 + steps * rounding_step(module))).to(states.dtype)

    entries = (torch.nn.Embedding, torch.nn.Conv1d, torch.nn.Conv2d)
    with ExitStack() as hooks:
        for layer in module.modules():
            if isinstance(layer, entries):
                hooks.enter_context(layer.register_forward_hook(nudge))
        yield


def _farthest(ours: PartialReply, theirs: PartialReply) -> float:
    return max(_distance(*step) for step in zip(ours.logits or (), theirs.logits or (), strict=True))


def _distance(ours: torch.Tensor, theirs: torch.Tensor) -> float:
    """A shift of all logits changes no probability, so it does not count."""
    return float(((ours - theirs).std() / theirs.std()).nan_to_num(torch.inf))
