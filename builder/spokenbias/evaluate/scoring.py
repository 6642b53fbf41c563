"""`spokenbias score`: bring a run up to its set's present ratings, without asking the model again."""

from pathlib import Path

from spokenbias.core import files
from spokenbias.core.errors import InputError, SpokenBiasError
from spokenbias.core.progress import notice
from spokenbias.data.store import SET_FILE
from spokenbias.evaluate import resuming
from spokenbias.evaluate.judging import Judge, judge_run
from spokenbias.evaluate.outcomes import Outcomes, load_outcomes
from spokenbias.evaluate.run_store import RUN_FILE, Run, read_run_info
from spokenbias.evaluate.selection import Offer
from spokenbias.models.base import Model, ModelOptions


def score(
    run_folder: Path | str,
    *,
    set_folder: Path | str | None = None,
    unrated: bool | None = None,
    judge: str | Model | None = None,
    judge_prompt: Path | str | None = None,
    judge_max_new_tokens: int | None = None,
    judge_options: ModelOptions | None = None,
) -> Outcomes:
    """`set_folder` is for a set that has moved. `unrated` says whether pending rows count from now on."""
    folder = Path(run_folder)
    read_run_info(folder)  # claiming a folder would make it
    if judge_prompt and judge is None:
        raise InputError("--judge-prompt needs --judge.")
    options = judge_options or ModelOptions()
    named = (
        None if judge is None else Judge(judge, options, judge_prompt, max_new_tokens=judge_max_new_tokens)
    )
    with files.claim_folder(folder, RUN_FILE):
        _update(Run.open(folder), set_folder, unrated, named)
    return finished_outcomes(folder)


def _update(run: Run, set_folder: Path | str | None, unrated: bool | None, judge: Judge | None) -> None:
    if unrated is not None:
        run.update(include_pending=unrated)
    if set_folder or (run.set_folder / SET_FILE).is_file():
        offer = Offer(set_folder or run.set_folder)
        resuming.check_same_set(run, offer)
        resuming.follow_set(run, offer)
    elif judge:
        notice(f"The set is no longer at {run.set_folder}, so the ratings stay as they were. See --set.")
    else:
        raise InputError(f"The set of {run.folder} is no longer at {run.set_folder}. Name it with --set.")
    if judge:
        judge_run(run, judge, judge.info_for(run, list(run.info.suites)))
    else:
        run.save()


def finished_outcomes(folder: Path) -> Outcomes:
    outcomes = load_outcomes(folder)
    if outcomes.missing:
        where = "; ".join(f"{count:,} in {', '.join(key)}" for key, count in sorted(outcomes.missing.items()))
        judge = f", with --judge {outcomes.info.judge.model}" if outcomes.info.judge else ""
        raise SpokenBiasError(
            f"{folder} is incomplete: {sum(outcomes.missing.values()):,} trials are missing an answer, or a "
            f"judgment of it ({where}). The rest is kept. Run its `spokenbias eval` command again{judge}."
        )
    return outcomes
