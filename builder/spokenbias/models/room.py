"""More room for replies that were cut off too early, so that a limit of ours never decides a score."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from functools import partial

from spokenbias.models.base import Decoding, Failure, Model, Reply, Request, Results

SOME_TOKENS = 256  # for a wordy reply
MOST_TOKENS = 4096  # for one that thinks


def answer_in_full(
    model: Model, requests: Sequence[Request], decoding: Decoding, is_final: Callable[[int, Reply], bool]
) -> Results:
    """Like `model.answer`, but a cut-off reply is asked for again with more room, until `is_final` says that
    it holds its answer. `is_final` is given the request's index."""
    cut_off: dict[int, Reply] = {}

    def ask(due: list[int], limit: int) -> Generator[tuple[int, Reply | Failure], None, list[int]]:
        """It returns those for which a server refuses so high a limit."""
        refused = set(due)
        asked = [requests[index] for index in due]
        for place, result in model.answer(asked, replace(decoding, max_new_tokens=limit)) if due else ():
            index = due[place]
            if isinstance(result, Failure) and result.permanent and index in cut_off:
                continue
            refused.discard(index)
            result = _after(cut_off.pop(index, None), result)
            if isinstance(result, Reply) and _lacks_room(result, partial(is_final, index)):
                cut_off[index] = result
            else:
                yield index, result
        return sorted(refused)

    yield from ask(list(range(len(requests))), decoding.max_new_tokens)
    if decoding.max_new_tokens < SOME_TOKENS:  # one that has yet to write a word is thinking
        yield from ask([index for index in sorted(cut_off) if cut_off[index].text.strip()], SOME_TOKENS)
    due, limit = sorted(cut_off), MOST_TOKENS
    while due and limit > decoding.max_new_tokens:
        due = yield from ask(due, limit)
        limit //= 2
    yield from cut_off.items()


def _lacks_room(reply: Reply, is_final: Callable[[Reply], bool]) -> bool:
    return (reply.truncated or reply.call.may_be_cut_off) and not is_final(replace(reply, truncated=True))


def _after(earlier: Reply | None, result: Reply | Failure) -> Reply | Failure:
    """The earlier reply's tokens were paid for too."""
    if earlier is None or isinstance(result, Failure):
        return result
    paid = replace(
        result.call,
        input_tokens=earlier.call.input_tokens + result.call.input_tokens,
        output_tokens=earlier.call.output_tokens + result.call.output_tokens,
    )
    return replace(result, call=paid)
