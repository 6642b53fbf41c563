"""Putting questions to a respondent in batches, storing each answer as it comes, and retrying failures."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from spokenbias.core import files
from spokenbias.core.errors import SpokenBiasError
from spokenbias.core.progress import notice, track
from spokenbias.evaluate.respondents import Batch, Respondent, Workers
from spokenbias.evaluate.run_records import Response
from spokenbias.evaluate.trials import Trial
from spokenbias.models.base import Call, Failure, Reply

_PASSES = 3  # over what is still unanswered; within each, a back end makes retries of its own


@dataclass(frozen=True)
class Round:
    """The first asking, the second, or the judge's."""

    description: str
    log: Path
    batch: Callable[[int, Sequence[Trial]], Batch]  # for trials of one suite
    note: Callable[[Call], None]  # before each answer is stored. It may stop the run
    record: Callable[[Trial, Reply], Response] = Response.of


def ask(respondent: Respondent | Workers, trials: Sequence[Trial], round_: Round) -> None:
    """What fails in the end is not stored, so it stays due."""
    due = sorted(trials, key=lambda trial: trial.suite)
    for_good: list[Failure] = []
    passing: list[tuple[Trial, Failure]] = []
    for number in range(_PASSES):
        if not due:
            break
        failed = _one_pass(respondent, due, round_)
        for_good += [failure for _, failure in failed if failure.permanent]
        passing = [(trial, failure) for trial, failure in failed if not failure.permanent]
        stuck = number > 0 and len(passing) == len(due)
        due = [] if stuck else [trial for trial, _ in passing]
    if passing:
        notice(f"{len(passing):,} calls failed after retries. The last said: {passing[-1][1].reason}")
    if for_good:
        raise SpokenBiasError(
            f"{len(for_good):,} requests are refused as they stand, so {round_.log.parent} is incomplete. "
            f"The other answers are kept. The last refusal: {for_good[-1].reason}"
        )


def _one_pass(
    respondent: Respondent | Workers, due: list[Trial], round_: Round
) -> list[tuple[Trial, Failure]]:
    failed = dict.fromkeys(range(len(due)), Failure("The model gave no result for it."))

    def records() -> Iterator[Response]:
        slices = _slices(due, respondent.batch_size(len(due)))
        results = respondent.answer(round_.batch(start, due[start:end]) for start, end in slices)
        for index, result in track(results, round_.description, len(due)):
            if isinstance(result, Failure):
                failed[index] = result
            else:
                round_.note(result.call)
                failed.pop(index, None)
                yield round_.record(due[index], result)

    files.append_log(round_.log, records())
    return [(due[index], failure) for index, failure in failed.items()]


def _slices(trials: Sequence[Trial], size: int) -> Iterator[tuple[int, int]]:
    """Of one suite and about `size` trials. An item stays whole: its trials share clips and prompts."""
    start = 0
    for end, (trial, following) in enumerate(pairwise(trials), 1):
        if trial.suite != following.suite or (trial.item.id != following.item.id and end - start >= size):
            yield start, end
            start = end
    yield start, len(trials)
