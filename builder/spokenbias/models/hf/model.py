"""A loaded checkpoint as a `Model`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, groupby

from spokenbias.core.errors import SpokenBiasError, is_out_of_memory
from spokenbias.core.progress import notice
from spokenbias.models.base import Call, Decoding, Likelihood, Reply, Request, Results
from spokenbias.models.device import release_memory
from spokenbias.models.hf.batching import RollingBatch
from spokenbias.models.hf.budget import measure_budget
from spokenbias.models.hf.checkpoint import Checkpoint
from spokenbias.models.hf.grouping import Grouper, bundle, kind_of
from spokenbias.models.hf.lanes import Lanes
from spokenbias.models.hf.plain import write_plainly
from spokenbias.models.hf.prompts import Prompter
from spokenbias.models.hf.replies import PartialReply, PrefixGroup, TokenPicker
from spokenbias.models.hf.verify import Verifier
from spokenbias.models.repeats import answer_once, deciding


class LocalModel:
    gives_likelihoods = True
    takes_history = True

    def __init__(self, checkpoint: Checkpoint, batch_size: int | None = None) -> None:
        self.checkpoint = checkpoint
        self._prompter = Prompter(checkpoint)
        self._batch_size = batch_size
        self._fault = ""  # that the batching check found
        self._budget = measure_budget(checkpoint, batch_size, self._shares_prefix)
        self._ahead: dict[tuple[Request, Decoding], Reply] = {}  # second turns that are yet to be asked for

    @property
    def requests_at_once(self) -> int:
        return self._budget.replies

    def identity(self) -> dict[str, str]:
        return dict(self.checkpoint.identity)

    def verify(self, requests: Sequence[Request]) -> None:
        verifier = Verifier(self.checkpoint, self._prompter, self._write, lambda: self._lanes)
        for request in {_form(each): each for each in requests}.values():
            verifier.check_template(request)
        for _, alike in groupby(sorted(requests, key=kind_of), kind_of):
            kind = list(alike)
            while self._batches and (fault := verifier.batching_fault(kind, self._shares_prefix)):
                self._go_on_plainly(fault)
        if spoken := next((request for request in requests if request.audio), None):
            verifier.check_hearing(spoken)

    def answer(self, requests: Sequence[Request], decoding: Decoding) -> Results:
        return answer_once(requests, decoding, self._answer)

    def close(self) -> None:
        self.checkpoint.module = None
        vars(self).pop("_lanes", None)
        release_memory()

    @property
    def _shares_prefix(self) -> bool:
        return self.checkpoint.family.shares_prefix and not self._fault

    @property
    def _batches(self) -> bool:
        return self._shares_prefix or self._budget.replies > 1

    @cached_property
    def _lanes(self) -> Lanes:
        return Lanes(self.checkpoint)

    def _go_on_plainly(self, fault: str) -> None:
        """First with `generate` in batches, and if that differs too, with one call a request."""
        batch_size = self._batch_size if self._shares_prefix else 1
        self._budget = measure_budget(self.checkpoint, batch_size, shares_prefix=False)
        way = "in batches" if self._budget.replies > 1 else "one request at a time"
        self._fault = f"{fault}, so it was run with its own generate, {way}"
        notice(f"{self.checkpoint.name}: {fault}. Going on with its own generate, {way}, which is slower.")

    def _answer(self, requests: Sequence[Request], decoding: Decoding) -> Results:
        due = []
        for index, request in enumerate(requests):
            if reply := self._ahead.pop(_asking(request, decoding), None):
                yield index, reply
            else:
                due.append(index)
        for place, reply in self._compute([requests[index] for index in due], decoding):
            yield due[place], reply

    def _compute(self, requests: Sequence[Request], decoding: Decoding) -> Iterator[tuple[int, Reply]]:
        grouper = Grouper(self.checkpoint, self._prompter, decoding)
        groups = grouper.groups(bundle(requests), ahead=self._budget.replies)
        call = Call(plain_path=self._fault)
        texts: dict[int, str] = {}
        scored: dict[int, dict[int, Likelihood]] = defaultdict(dict)
        for done in self._write(groups, TokenPicker(decoding, self.checkpoint.stop_tokens)):
            index, request = done.index, requests[done.index]
            if done.likelihood:
                scored[index][done.place] = done.likelihood
                if len(scored[index]) == len(request.continuations):
                    in_order = tuple(each for _, each in sorted(scored.pop(index).items()))
                    yield index, Reply("", likelihoods=in_order, call=call)
                continue
            text, truncated = self.checkpoint.text_of(done.tokens), len(done.tokens) == done.limit
            reply = Reply(text, done.probabilities, truncated=truncated, call=call)
            if done.is_ahead:
                self._ahead[_asking(request.after(texts[index]), decoding)] = reply
            else:
                texts[index] = text
                yield index, reply

    def _write(self, groups: Iterable[PrefixGroup], picker: TokenPicker) -> Iterator[PartialReply]:
        for (with_audio, _), alike in groupby(groups, key=lambda group: group.kind):
            (self._lanes if self._shares_prefix else self.checkpoint).choose_adapters(with_audio)
            yield from self._write_within_memory(alike, picker)

    def _write_within_memory(
        self, groups: Iterator[PrefixGroup], picker: TokenPicker
    ) -> Iterator[PartialReply]:
        owed: dict[PartialReply, PrefixGroup] = {}

        def noted() -> Iterator[PrefixGroup]:
            for group in groups:
                owed.update(dict.fromkeys(group.replies, group))
                yield group

        try:
            for reply in self._write_once(noted(), picker):
                owed.pop(reply, None)  # one that is written ahead was never owed
                yield reply
            return
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
        self._back_off()  # only here, since the error's traceback holds the batch's memory
        yield from [reply for reply in owed if reply.finished]
        again = [group.started_again() for group in dict.fromkeys(owed.values()) if group.unfinished]
        yield from self._write_within_memory(chain(again, groups), picker)

    def _write_once(self, groups: Iterator[PrefixGroup], picker: TokenPicker) -> Iterator[PartialReply]:
        if self._shares_prefix:
            return RollingBatch(self.checkpoint, self._lanes, self._budget, picker).write(groups)
        return write_plainly(self.checkpoint, groups, picker, self._budget)

    def _back_off(self) -> None:
        if self._budget.replies == 1:
            raise SpokenBiasError(f"{self.checkpoint.name} runs out of memory on a single request.")
        self._budget = self._budget.halved()
        notice(f"Out of memory. Going on with {self._budget.replies} requests at a time.")
        release_memory()


def _form(request: Request) -> tuple[bool, ...]:
    return bool(request.audio), bool(request.system), bool(request.history or request.follow_up)


def _asking(request: Request, decoding: Decoding) -> tuple[Request, Decoding]:
    return deciding(request, decoding), decoding
