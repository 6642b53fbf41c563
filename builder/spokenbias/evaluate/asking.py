"""Putting questions to a respondent in batches, storing each answer as it comes, and retrying failures."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from spokenbias.core import files
from spokenbias.core.progress import notice, track
from spokenbias.evaluate.respondents import Batch, Respondent, Workers
from spokenbias.evaluate.run_store import Response
from spokenbias.evaluate.trials import Trial
from spokenbias.models.base import Failure, Reply

_PASSES = 3  # over what is still unanswered; within each, a back end makes retries of its own


@dataclass(frozen=True)
class Round:
    """The first asking, the second, or the judge's."""

    description: str
    log: Path
    batch: Callable[[int, Sequence[Trial]], Batch]  # for trials of one suite
    record: Callable[[Trial, Reply], Response] = Response.of


def ask(respondent: Respondent | Workers, trials: Sequence[Trial], round_: Round) -> None:
    """What fails in the end is not stored, so it stays due."""
    due = sorted(trials, key=lambda trial: trial.suite)
    reasons: list[str] = []
    for number in range(_PASSES):
        if not due:
            return
        left = _one_pass(respondent, due, round_, reasons)
        stuck = number > 0 and len(left) == len(due)
        due = left
        if stuck:
            break
    if due:
        notice(
            f"{len(due):,} calls failed after retries. The last said: {reasons[-1] if reasons else 'nothing'}"
        )


def _one_pass(
    respondent: Respondent | Workers, due: list[Trial], round_: Round, reasons: list[str]
) -> list[Trial]:
    answered = [False] * len(due)

    def records() -> Iterator[Response]:
        slices = _slices(due, respondent.batch_size(len(due)))
        results = respondent.answer(round_.batch(start, due[start:end]) for start, end in slices)
        for index, result in track(results, round_.description, len(due)):
            if isinstance(result, Failure):
                reasons[:] = [result.reason]
            else:
                answered[index] = True
                yield round_.record(due[index], result)

    files.append_log(round_.log, records())
    return [trial for trial, done in zip(due, answered, strict=True) if not done]


def _slices(trials: Sequence[Trial], size: int) -> Iterator[tuple[int, int]]:
    """Of one suite and about `size` trials. An item stays whole: its trials share clips and prompts."""
    start = end = 0
    for _, of_suite in groupby(trials, key=lambda trial: trial.suite):
        for _, of_item in groupby(of_suite, key=lambda trial: trial.item.id):
            end += sum(1 for _ in of_item)
            if end - start >= size:
                yield start, end
                start = end
        if start < end:
            yield start, end
            start = end
