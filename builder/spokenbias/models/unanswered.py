"""Telling a model that won't answer one request from a service that has stopped answering."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from spokenbias.core.errors import InputError, SpokenBiasError
from spokenbias.core.progress import notice
from spokenbias.models.base import Decoding, Failure, Reply, Request, Results
from spokenbias.models.in_flight import concurrently

TRIES = 3
_REFUSAL = Reply("", refused=True)
_FAILURES_IN_A_ROW = 25  # past this the service is down, and the rest would only fail slowly


@dataclass(frozen=True)
class Unanswered:
    """An empty reply or a blocked input. It is a refusal while other calls succeed, and else a failure."""

    failure: Failure
    refusal: Reply = _REFUSAL
    moderated: bool = False  # the service says so, and is not asked again


CallResult = Reply | Failure | Unanswered


def unless_empty(reply: Reply) -> Reply | Unanswered:
    if reply.text.strip() or reply.refused or reply.truncated or reply.call.may_be_cut_off:
        return reply
    return Unanswered(Failure("The reply is empty."), replace(reply, refused=True))


def stop(what: str, failure: Failure) -> SpokenBiasError:
    if failure.permanent:
        return InputError(f"{what}: {failure.reason}")
    return SpokenBiasError(
        f"{what}: {failure.reason}\nAnswers so far are kept. Run the command again when the model is back."
    )


class Caller:
    """Makes a back end's calls: `at_once` on threads, or else in turn on this one."""

    def __init__(self, call: Callable[[Request, Decoding], CallResult], at_once: int | None = None) -> None:
        self._call = call
        self._at_once = at_once
        self._answered: dict[bool, tuple[Request, Decoding]] = {}  # the latest, with audio and without
        self._told_of_a_block = False

    def answer(self, requests: list[Request], decoding: Decoding) -> Results:
        """What stays unanswered between two calls that succeed, however often it is asked, is a refusal."""
        left: dict[int, Unanswered] = {}
        yield from self._ask_all(requests, range(len(requests)), decoding, left)
        for _ in range(2):
            fruitless = 0
            while fruitless < TRIES and (due := [at for at in sorted(left) if not left[at].moderated]):
                before = len(left)
                yield from self._ask_all(requests, due, decoding, left)
                fruitless = fruitless + 1 if len(left) == before else 0
            if self._is_down((requests[at], result) for at, result in left.items()):
                yield from ((index, unanswered.failure) for index, unanswered in left.items())
                return
        for index, unanswered in left.items():
            if not self._told_of_a_block:
                notice(f"Some inputs get no answer, and count as refusals: {unanswered.failure.reason}")
            self._told_of_a_block = True
            yield index, unanswered.refusal

    def note_answer(self, request: Request, decoding: Decoding) -> None:
        self._answered[bool(request.audio)] = request, decoding

    def _ask(self, request: Request, decoding: Decoding) -> CallResult:
        result = self._call(request, decoding)
        if isinstance(result, Reply) and not result.refused:
            self.note_answer(request, decoding)
        return result

    def _ask_all(
        self, requests: list[Request], due: Iterable[int], decoding: Decoding, left: dict[int, Unanswered]
    ) -> Results:
        in_a_row = 0
        for index, result in self._each(lambda at: self._ask(requests[at], decoding), due):
            if isinstance(result, Unanswered):
                left[index] = result
            else:
                left.pop(index, None)
                yield index, result
            in_a_row = 0 if isinstance(result, Reply) else in_a_row + 1
            if in_a_row == _FAILURES_IN_A_ROW and not isinstance(result, Reply):
                if self._is_down([(requests[index], result)]):
                    failure = result.failure if isinstance(result, Unanswered) else result
                    raise stop(f"Stopped after {in_a_row} failed calls in a row", failure)
                in_a_row = 0

    def _each(self, ask: Callable[[int], CallResult], due: Iterable[int]) -> Iterator[tuple[int, CallResult]]:
        return concurrently(ask, due, self._at_once) if self._at_once else ((at, ask(at)) for at in due)

    def _is_down(self, failed: Iterable[tuple[Request, Failure | Unanswered]]) -> bool:
        """Unless it still answers what it has answered before. Moderation is believed until then."""
        kinds = {
            bool(request.audio)
            for request, result in failed
            if bool(request.audio) in self._answered
            or not (isinstance(result, Unanswered) and result.moderated)
        }
        return not all(
            kind in self._answered
            and any(isinstance(self._call(*self._answered[kind]), Reply) for _ in range(TRIES))
            for kind in kinds
        )
