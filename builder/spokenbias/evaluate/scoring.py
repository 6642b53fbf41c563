"""`spokenbias score`: bring a run up to its set's present ratings, without asking the model again."""

from pathlib import Path
from typing import Any

from spokenbias.core import files
from spokenbias.core.errors import InputError, SpokenBiasError
from spokenbias.core.keywords import from_keywords
from spokenbias.core.progress import notice
from spokenbias.data.store import SET_FILE
from spokenbias.evaluate import resuming
from spokenbias.evaluate.judging import Judge, judge_run
from spokenbias.evaluate.options import ScoreOptions
from spokenbias.evaluate.outcomes import Outcomes, load_outcomes
from spokenbias.evaluate.run_store import RUN_FILE, Run, read_run_info
from spokenbias.evaluate.selection import Offer
from spokenbias.models.base import ModelOptions


def score(run_folder: Path | str, **options: Any) -> Outcomes:
    """`options` are the fields of ScoreOptions."""
    folder, chosen = Path(run_folder), from_keywords(ScoreOptions, options)
    read_run_info(folder)  # claiming a folder would make it
    served, limit = chosen.for_judge(ModelOptions(base_url=chosen.base_url)), chosen.judge_max_new_tokens
    judge = Judge(chosen.judge, served, chosen.judge_prompt, max_new_tokens=limit) if chosen.judge else None
    with files.claim_folder(folder, RUN_FILE):
        _update(Run.open(folder), chosen.set_folder, chosen.unrated, judge)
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
