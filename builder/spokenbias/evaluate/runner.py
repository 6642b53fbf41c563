"""`spokenbias eval`: make a run of each model and prompt, or go on with it."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spokenbias.core import files
from spokenbias.core.errors import InputError, SpokenBiasError
from spokenbias.core.garbage import uncollected
from spokenbias.core.keywords import from_keywords
from spokenbias.core.progress import notice
from spokenbias.evaluate import grid, resuming
from spokenbias.evaluate.due_trials import ask_due_trials
from spokenbias.evaluate.judging import judge_info, judge_run
from spokenbias.evaluate.options import EvalOptions, GridOptions
from spokenbias.evaluate.planner import Planner
from spokenbias.evaluate.respondents import loaded_once
from spokenbias.evaluate.run_records import ServiceRecord
from spokenbias.evaluate.run_store import RUN_FILE, Run
from spokenbias.evaluate.selection import SetRows
from spokenbias.models.base import Model

if TYPE_CHECKING:
    from spokenbias.evaluate.outcomes import Outcomes


def evaluate(set_folder: Path | str, model: str | Model, out: Path | str, **options: Any) -> "Outcomes":
    """Run a model on a set, or go on with the run in `out`. `options` are those of EvalOptions.

    It raises SpokenBiasError if the run still lacks answers at the end. Those it has are kept.
    """
    chosen = from_keywords(EvalOptions, options)
    (outcomes,) = _evaluate(set_folder, [grid.GridRun(model, chosen, Path(out))], Path(out))
    return outcomes


def evaluate_grid(
    set_folder: Path | str, models: grid.Models, out: Path | str, options: GridOptions
) -> Iterator["Outcomes"]:
    """Each finished run. A model that fails doesn't hold up the others: its error is raised after them."""
    return _evaluate(set_folder, grid.pairings(models, Path(out), options), Path(out))


def _evaluate(set_folder: Path | str, pairings: Sequence[grid.GridRun], out: Path) -> Iterator["Outcomes"]:
    with uncollected():
        planner = Planner(SetRows(set_folder), pairings[0].options, out)
    errors = _Errors(several=len(pairings) > 1)
    with ExitStack() as held:
        runs = {}
        for pairing in pairings:
            held.enter_context(files.claim_folder(pairing.folder, RUN_FILE))
            runs[pairing.folder] = planner.plan(pairing.folder, pairing.model, pairing.options)
        _ask_all(runs, pairings, planner, errors)
    from spokenbias.evaluate.scoring import finished_outcomes  # no trial should wait for pandas

    for folder, run in runs.items():
        if folder not in errors.by_folder:
            with errors.of(folder):
                yield finished_outcomes(folder)
        elif not run.has_answers:
            grid.remove_unanswered(folder)
    errors.raise_any(len(runs))


def _ask_all(
    runs: dict[Path, Run], pairings: Sequence[grid.GridRun], planner: Planner, errors: "_Errors"
) -> None:
    options = pairings[0].options
    # A missing file shows before the long part.
    judges = {folder: judge_info(run, options, planner.suites) for folder, run in runs.items()}
    planner.set_rows.check_audio(row for run in runs.values() for row in run.heard_rows())
    for run in runs.values():
        resuming.announce_losses(run)
        if errors.several and not run.has_answers:
            run.save()  # so that after a kill, a report of the grid says what is missing
    for _, of_model in groupby(pairings, key=lambda pairing: id(pairing.model)):
        _ask_model(runs, list(of_model), planner, errors)
    if options.judge is not None:  # last, since a model and its judge may not fit the memory together
        with ExitStack() as held:
            loaded = loaded_once(held, options.judge, options.for_judge(), options.cluster)
            for folder, judge in judges.items():
                if judge and folder not in errors.by_folder:
                    judge_run(runs[folder], judge, options.judge, loaded)


def _ask_model(
    runs: dict[Path, Run], pairings: list[grid.GridRun], planner: Planner, errors: "_Errors"
) -> None:
    """One model's runs. If it fails in one, it would fail alike in those that follow."""
    model, options, served = pairings[0].model, pairings[0].options, ""
    with ExitStack() as held:
        loaded = loaded_once(held, model, options.model_options, options.cluster)
        for at, pairing in enumerate(pairings):
            run = runs[pairing.folder]
            if pairing.folder in errors.by_folder:
                return
            if errors.several:
                notice(f"{pairing.folder}:")
            if not run.has_answers:  # or a change of model on the server would pass for one of wording
                run.update(service=ServiceRecord(served_model=served))
            with errors.of(*(each.folder for each in pairings[at:])):
                ask_due_trials(run, planner, model, pairing.options, loaded)
            served = run.info.service.served_model


class _Errors:
    """Those of a grid's runs, kept until the other runs are done."""

    def __init__(self, several: bool) -> None:
        self.several = several
        self.by_folder: dict[Path, str] = {}  # as text, since a traceback would keep its model in memory
        self._kind = SpokenBiasError

    @contextmanager
    def of(self, *folders: Path) -> Iterator[None]:
        try:
            yield
        except SpokenBiasError as error:
            if not self.several:
                raise
            notice(f"{folders[0]} can't be finished now: {error}")
            self.by_folder |= dict.fromkeys(folders, f"{folders[0]}: {error}")
            if isinstance(error, InputError):
                self._kind = InputError

    def raise_any(self, runs: int) -> None:
        if self.by_folder:
            causes = "\n".join(dict.fromkeys(self.by_folder.values()))
            raise self._kind(f"{len(self.by_folder)} of {runs} runs are unfinished.\n{causes}")
