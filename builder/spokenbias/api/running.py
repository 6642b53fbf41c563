"""Evaluating a model."""

from pathlib import Path
from typing import Any

import pandas as pd

from spokenbias.api.reporting import report
from spokenbias.evaluate import runner, scoring
from spokenbias.models.base import Model


def evaluate(folder: str | Path, model: str | Model, out: str | Path, **options: Any) -> pd.DataFrame:
    """Run a model on a set, or go on with the run in `out`, and give its scores."""
    return report(runner.evaluate(folder, model, out, **options).folder)


def score(run: str | Path, **options: Any) -> pd.DataFrame:
    """Score a run's stored answers again, with its set's present ratings."""
    return report(scoring.score(run, **options).folder)
