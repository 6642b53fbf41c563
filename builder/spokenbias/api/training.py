"""Judges, tuning and monitoring."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from spokenbias.api.reporting import report
from spokenbias.core.keywords import from_keywords
from spokenbias.core.progress import notice
from spokenbias.evaluate import judge_check
from spokenbias.models.base import Model
from spokenbias.monitoring import watching
from spokenbias.tuning import correction
from spokenbias.tuning import tune as training
from spokenbias.tuning.options import TuneOptions


def check_judge(run: str | Path, *sheets: str | Path) -> pd.DataFrame:
    """How a run's judge agrees with the scores in filled sheets: a line for each suite."""
    return pd.DataFrame(map(vars, judge_check.check_judge(run, *sheets)))


def tune(folder: str | Path, model: str, out: str | Path, **options: Any) -> Path:
    """Train an adapter, and give its folder, for `evaluate(adapter=...)`."""
    notice(training.tune(folder, model, out, **vars(from_keywords(TuneOptions, options))).notice)
    return Path(out)


def correct(run: str | Path, out: str | Path, **options: Any) -> pd.DataFrame:
    """Correct a run's option probabilities, and give the scores of the corrected run."""
    correction.correct(run, out, **options)
    return report(out)


def watch(folder: str | Path, model: str | Model, out: str | Path, **options: Any) -> pd.DataFrame:
    """Probe a model until the alarm, or for `looks` looks, and give a line for each look and domain."""
    chosen = from_keywords(watching.WatchOptions, options)
    return pd.DataFrame(map(asdict, watching.watch(folder, model, out, chosen)))
