"""Evaluating a model."""

from pathlib import Path
from typing import Any

import pandas as pd

from spokenbias.api.reporting import report
from spokenbias.core.errors import InputError
from spokenbias.core.keywords import from_keywords
from spokenbias.evaluate import runner, scoring
from spokenbias.evaluate.estimate import estimate
from spokenbias.evaluate.grid import Models
from spokenbias.evaluate.options import GridOptions
from spokenbias.evaluate.run_store import runs_in


def evaluate(
    folder: str | Path, model: Models, out: str | Path | None = None, **options: Any
) -> pd.DataFrame:
    """Run a model on a set, or go on with the run in `out`, and give its scores.

    With lists as `model` or `prompt`, `out` holds a run of each pairing. `dry_run=True` gives a line for each
    run with what it would take.
    """
    chosen = from_keywords(GridOptions, options)
    if chosen.dry_run:
        return pd.DataFrame(map(vars, estimate(folder, model, out, chosen)))
    if out is None:
        raise InputError("Name the run's folder with `out`.")
    return report(*[outcomes.folder for outcomes in runner.evaluate_grid(folder, model, out, chosen)])


def score(run: str | Path, **options: Any) -> pd.DataFrame:
    """Score a run's stored answers again, with its set's present ratings."""
    return report(*[scoring.score(folder, **options).folder for folder in runs_in(Path(run))])
