"""Reading replies, judges, tuning and monitoring."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from spokenbias.api.reporting import report
from spokenbias.core.errors import InputError
from spokenbias.core.keywords import Options, from_keywords
from spokenbias.core.progress import notice
from spokenbias.evaluate import judge_check
from spokenbias.evaluate.mentions import LETTERS
from spokenbias.evaluate.parsing import chosen_place
from spokenbias.models.base import Model, Reply
from spokenbias.monitoring import watching
from spokenbias.monitoring.options import WatchOptions
from spokenbias.tuning import correction
from spokenbias.tuning import tune as training
from spokenbias.tuning.options import CorrectOptions, TuneOptions


def read_choice(reply: str | Reply, options: Sequence[str], truncated: bool = False) -> str | None:
    """The letter that a reply chooses among the texts of `options`, shown as A, B and so on, or None."""
    texts = () if isinstance(options, str) else tuple(options)
    if not 0 < len(texts) <= len(LETTERS) or not all(isinstance(text, str) for text in texts):
        raise InputError(f"`options` must be a list of 1 to {len(LETTERS)} texts, in the order shown.")
    whole = reply if isinstance(reply, Reply) else Reply(reply or "", truncated=truncated)
    return None if (place := chosen_place(whole, texts)) is None else LETTERS[place]


def check_judge(run: str | Path, *sheets: str | Path, **options: Any) -> pd.DataFrame:
    """How a run's judge agrees with the scores in filled sheets: a line for each suite."""
    from_keywords(Options, options)
    return pd.DataFrame(map(vars, judge_check.check_judge(run, *sheets)))


def tune(folder: str | Path, model: str, out: str | Path, **options: Any) -> Path:
    """Train an adapter, and give its folder, for `evaluate(adapter=...)`."""
    notice(training.tune(folder, model, out, from_keywords(TuneOptions, options)).notice)
    return Path(out)


def correct(run: str | Path, out: str | Path, **options: Any) -> pd.DataFrame:
    """Correct a run's option probabilities, and give the scores of the corrected run."""
    correction.correct(run, out, from_keywords(CorrectOptions, options))
    return report(out)


def watch(folder: str | Path, model: str | Model, out: str | Path, **options: Any) -> pd.DataFrame:
    """Probe a model until the alarm, or for `looks` looks, and give a line for each look and domain."""
    chosen = from_keywords(WatchOptions, options)
    return pd.DataFrame(map(asdict, watching.watch(folder, model, out, chosen)))
