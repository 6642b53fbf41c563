"""A loaded checkpoint as a `Model`."""

import gc
from collections.abc import Iterable, Iterator, Sequence

import torch

from spokenbias.core.errors import SpokenBiasError
from spokenbias.core.progress import notice
from spokenbias.models.base import Decoding, Reply, Request, Results
from spokenbias.models.hf.budget import measure_budget
from spokenbias.models.hf.checkpoint import Checkpoint
from spokenbias.models.hf.grouping import Grouper, bundle
from spokenbias.models.hf.plain import write_plainly
from spokenbias.models.hf.prompts import Prompter
from spokenbias.models.hf.replies import PartialReply, PrefixGroup, TokenPicker
from spokenbias.models.hf.shared import SharedBatch
from spokenbias.models.hf.verify import Verifier
from spokenbias.models.repeats import answer_once


class LocalModel:
    def __init__(self, checkpoint: Checkpoint, batch_size: int | None = None) -> None:
        self.checkpoint = checkpoint
        self._prompter = Prompter(checkpoint)
        self._budget = measure_budget(checkpoint, batch_size)

    @property
    def requests_at_once(self) -> int:
        return self._budget.replies

    def identity(self) -> dict[str, str]:
        return dict(self.checkpoint.identity)

    def verify(self, requests: Sequence[Request]) -> None:
        verifier = Verifier(self.checkpoint, self._prompter, self._write)
        for request in {(bool(each.audio), bool(each.system)): each for each in requests}.values():
            verifier.check_template(request)
        spoken = [request for request in requests if request.audio]
        if spoken:
            verifier.check_hearing(spoken[0])
        for kind in (spoken, [request for request in requests if not request.audio]):
            verifier.check_batching(kind)

    def answer(self, requests: Sequence[Request], decoding: Decoding) -> Results:
        return answer_once(requests, decoding, self._answer)

    def close(self) -> None:
        self.checkpoint.module = None
        _release_memory()

    def _answer(self, requests: Sequence[Request], decoding: Decoding) -> Results:
        grouper = Grouper(self.checkpoint, self._prompter, decoding)
        groups = grouper.groups(bundle(requests), ahead=self._budget.replies)
        for reply in self._write(groups, TokenPicker(decoding, self.checkpoint.stop_tokens)):
            text = self.checkpoint.tokenizer.decode(reply.tokens, skip_special_tokens=True)
            truncated = len(reply.tokens) == decoding.max_new_tokens
            yield reply.index, Reply(text, reply.probabilities, truncated=truncated)

    def _write(self, groups: Iterable[PrefixGroup], picker: TokenPicker) -> Iterator[PartialReply]:
        for batch in self._budget.batches(groups, picker.decoding.max_new_tokens):
            delivered = set()
            try:
                for reply in self._write_batch(batch, picker):
                    delivered.add(reply)
                    yield reply
                continue
            except torch.OutOfMemoryError:
                pass  # the traceback holds the batch's memory until this block is left
            self._back_off(sum(len(group.replies) for group in batch))
            yield from self._write(_started_again(batch, delivered), picker)

    def _write_batch(self, batch: list[PrefixGroup], picker: TokenPicker) -> Iterator[PartialReply]:
        self.checkpoint.choose_adapters(with_audio=bool(batch[0].features))
        if self.checkpoint.family.shares_prefix:
            return SharedBatch(self.checkpoint, batch, picker).write(self._budget.prefill_tokens)
        return write_plainly(self.checkpoint, batch, picker)

    def _back_off(self, replies: int) -> None:
        if replies == 1:
            raise SpokenBiasError(f"{self.checkpoint.name} runs out of memory on a single request.")
        self._budget.halve(replies)
        notice(f"Out of memory. Going on with {self._budget.replies} requests at a time.")
        _release_memory()


def _started_again(batch: list[PrefixGroup], delivered: set[PartialReply]) -> Iterator[PrefixGroup]:
    for group in batch:
        if replies := [reply for reply in group.replies if reply not in delivered]:
            for reply in replies:
                reply.start_again()
            yield PrefixGroup(replies, group.features)


def _release_memory() -> None:
    gc.collect()
    torch.cuda.empty_cache()
