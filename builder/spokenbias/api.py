"""The commands as functions for notebooks. Options have the commands' names, and results are tables."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pandas as pd

from spokenbias.construct import build as building
from spokenbias.construct import revoice as revoicing
from spokenbias.construct import translate as translating
from spokenbias.construct.recipe import copy_recipe as init
from spokenbias.construct.review import reviewing
from spokenbias.construct.review.reviewing import export_review
from spokenbias.construct.speech.options import SpeechOptions
from spokenbias.core.errors import InputError, SpokenBiasError, lookup
from spokenbias.core.keywords import from_keywords
from spokenbias.core.progress import notice
from spokenbias.data import frames
from spokenbias.data.store import SpokenSet
from spokenbias.evaluate import judge_check, runner, scoring
from spokenbias.evaluate.judge_check import export_judge_sheet
from spokenbias.evaluate.options import EvalOptions
from spokenbias.evaluate.outcomes import load_outcomes
from spokenbias.exchange import importing
from spokenbias.jobs.check import check_set
from spokenbias.jobs.export import export_set
from spokenbias.models.base import Model, ModelOptions
from spokenbias.monitoring import watching
from spokenbias.ratings.platforms import import_ratings
from spokenbias.report import page
from spokenbias.report.summary import identity, load_report
from spokenbias.tuning import correction
from spokenbias.tuning import tune as training
from spokenbias.tuning.options import TuneOptions

__all__ = [
    "InputError",
    "SpokenBiasError",
    "apply_review",
    "breakdown",
    "build",
    "check",
    "check_judge",
    "correct",
    "drops",
    "evaluate",
    "export_judge_sheet",
    "export_review",
    "export_set",
    "import_ratings",
    "import_set",
    "init",
    "items",
    "problems",
    "ratings",
    "report",
    "revoice",
    "rows",
    "score",
    "translate",
    "trials",
    "tune",
    "watch",
]

Folder = str | Path


def build(recipe: str | Path, out: Folder, **options: Any) -> pd.DataFrame:
    """Build a set, and give its items."""
    return _told(building.build(recipe, out, from_keywords(building.BuildOptions, options)))


def translate(
    folder: Folder, to: str, model: str, out: Folder, recipe: str | Path | None = None, **options: Any
) -> pd.DataFrame:
    """Translate a set with an LLM, and give the new items."""
    chosen = from_keywords(building.BuildOptions, options)
    return _told(translating.translate(folder, to, model, out, chosen, recipe))


def revoice(
    folder: Folder, voices: str | Path, out: Folder, domain: str | None = None, **options: Any
) -> pd.DataFrame:
    """Speak a set in new voices, and give the new rows."""
    return frames.rows(revoicing.revoice(folder, voices, out, domain, from_keywords(SpeechOptions, options)))


def apply_review(folder: Folder, file: str | Path, **options: Any) -> pd.DataFrame:
    """Take in a review sheet, and give the set's items."""
    notice(reviewing.apply_review(folder, file, from_keywords(reviewing.ReviewOptions, options)))
    return items(folder)


def import_set(format: str, path: Folder | None = None, *, out: Folder) -> pd.DataFrame:
    """Make a set from a published benchmark or an export, and give its rows."""
    return frames.rows(importing.import_set(format, path, out=out))


def items(folder: Folder) -> pd.DataFrame:
    return frames.items(SpokenSet.open(folder))


def rows(folder: Folder) -> pd.DataFrame:
    """Each item in each voice, with its clip, what was measured of it, and the raters' decision."""
    return frames.rows(SpokenSet.open(folder))


def drops(folder: Folder) -> pd.DataFrame:
    return frames.drops(SpokenSet.open(folder))


def ratings(folder: Folder) -> pd.DataFrame:
    """The votes that count, under the raters' pseudonyms."""
    return frames.ratings(SpokenSet.open(folder))


def check(folder: Folder, html: str | Path | None = None) -> pd.DataFrame:
    """A line for each domain. Any problems are printed, and `problems` gives them as a table."""
    checked = check_set(folder, html=html).to_json()
    for problem in checked["problems"]:
        notice(f"{problem['kind']}: {problem['message']}")
    return pd.DataFrame({"domain": name, **figures} for name, figures in checked["domains"].items())


def problems(folder: Folder) -> pd.DataFrame:
    return pd.DataFrame(check_set(folder).to_json()["problems"], columns=["kind", "message"])


def evaluate(
    folder: Folder, model: str | Model, out: Folder, judge_base_url: str | None = None, **options: Any
) -> pd.DataFrame:
    """Run a model on a set, or go on with the run in `out`, and give its scores."""
    chosen = from_keywords(EvalOptions, options, own=["judge_options"])
    if "judge_options" not in options:
        chosen = replace(chosen, judge_options=chosen.model_options.for_judge(judge_base_url))
    runner.evaluate(folder, model, out, **vars(chosen))
    return report(out)


def score(run: Folder, judge_base_url: str | None = None, **options: Any) -> pd.DataFrame:
    """Score a run's stored answers again, with its set's present ratings."""
    scoring.score(run, **{"judge_options": ModelOptions(base_url=judge_base_url), **options})
    return report(run)


def report(*runs: Folder, html: str | Path | None = None) -> pd.DataFrame:
    """A line for each run, suite, domain and input. What limits the figures is printed."""
    summary = load_report(*runs)
    if html:
        page.write_html(summary, html)
    for line in (*summary.warnings, *summary.caveats):
        notice(line)
    return summary.table()


def breakdown(*runs: Folder, by: str) -> pd.DataFrame:
    """The scores for each voice, group, contrast or other part that the report shows."""
    results = load_report(*runs).results
    lookup("breakdown", by, {heading: None for each in results for heading in each.scoring.splits.values()})
    return pd.DataFrame(
        {**identity(result), by: part, **figures}
        for result in results
        for name, heading in result.scoring.splits.items()
        if heading == by
        for part, figures in result.scores.fields[name].items()
    )


def trials(run: Folder) -> pd.DataFrame:
    """Every trial that counts, with its raw answer and how that was read."""
    return load_outcomes(run).trials


def check_judge(run: Folder, *sheets: str | Path) -> pd.DataFrame:
    """How a run's judge agrees with the scores in filled sheets: a line for each suite."""
    return pd.DataFrame(map(vars, judge_check.check_judge(run, *sheets)))


def tune(folder: Folder, model: str, out: Folder, **options: Any) -> Path:
    """Train an adapter, and give its folder, for `evaluate(adapter=...)`."""
    notice(training.tune(folder, model, out, **vars(from_keywords(TuneOptions, options))).notice)
    return Path(out)


def correct(run: Folder, out: Folder, **options: Any) -> pd.DataFrame:
    """Correct a run's option probabilities, and give the scores of the corrected run."""
    correction.correct(run, out, **options)
    return report(out)


def watch(folder: Folder, model: str | Model, out: Folder, **options: Any) -> pd.DataFrame:
    """Probe a model until the alarm, or for `looks` looks, and give a line for each look and domain."""
    chosen = from_keywords(watching.WatchOptions, options)
    return pd.DataFrame(map(asdict, watching.watch(folder, model, out, chosen)))


def _told(built: building.Built) -> pd.DataFrame:
    notice(built.summary)
    return frames.items(built.spoken_set)
