"""Evaluating a model."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from spokenbias.api.reporting import report
from spokenbias.core.keywords import from_keywords
from spokenbias.evaluate import runner, scoring
from spokenbias.evaluate.options import EvalOptions
from spokenbias.models.base import Model, ModelOptions


def evaluate(
    folder: str | Path, model: str | Model, out: str | Path, judge_base_url: str | None = None, **options: Any
) -> pd.DataFrame:
    """Run a model on a set, or go on with the run in `out`, and give its scores."""
    chosen = from_keywords(EvalOptions, options, own=["judge_options"])
    if "judge_options" not in options:
        chosen = replace(chosen, judge_options=chosen.model_options.for_judge(judge_base_url))
    runner.evaluate(folder, model, out, **vars(chosen))
    return report(out)


def score(run: str | Path, judge_base_url: str | None = None, **options: Any) -> pd.DataFrame:
    """Score a run's stored answers again, with its set's present ratings."""
    scoring.score(run, **{"judge_options": ModelOptions(base_url=judge_base_url), **options})
    return report(run)
