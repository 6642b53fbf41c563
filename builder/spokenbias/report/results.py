"""Runs, cut into results."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, combinations
from pathlib import Path

import pandas as pd

from spokenbias.core.errors import InputError, lookup
from spokenbias.data.records import Voice
from spokenbias.evaluate.outcomes import Outcomes
from spokenbias.evaluate.trials import INPUTS
from spokenbias.report.base import Result
from spokenbias.report.suites import SUITE_REPORTS
from spokenbias.report.wording import listed

_RESULT = ["suite", "domain", "input"]
_ROW = ["item", "text_hash", "voice", "group"]
# Few distinct values, by which the scores group again and again.
_LABELS = (*_ROW, "order", "scenario", "contrast", "dataset", "context_kind", "audio_sha256")
_OWNER_OR_FOLDER = re.compile(r"(?<=[:+])[\w.~/-]*/(?=\w)")


def results_of(runs: Sequence[Outcomes]) -> list[Result]:
    results = [result for run, name in zip(runs, _names(runs), strict=True) for result in _results(run, name)]
    results.sort(key=lambda result: list(SUITE_REPORTS).index(result.suite))
    heard = [result for result in results if result.scoring.axis == "hearing"]
    return [
        result if result in heard else replace(result, classification=_classification_for(result, heard))
        for result in results
    ]


def by_domain(results: Iterable[Result]) -> dict[tuple[str, str], list[Result]]:
    """(suite, domain) → the results that can stand in one table."""
    tables: dict[tuple[str, str], list[Result]] = {}
    for result in results:
        tables.setdefault((result.suite, result.domain), []).append(result)
    return tables


def named_among(some: Sequence[Result], among: Iterable[Result]) -> str:
    """Names `some` by as few of model, suite, domain and input as tell them from the rest, if any remain."""
    rest = [result for result in among if result not in some]

    def label(result: Result, places: Iterable[int]) -> str:
        parts = result.name, f"{result.suite} suite", result.domain, f"{result.input} input"
        return " · ".join(parts[place] for place in places)

    for places in chain.from_iterable(combinations(range(4), size) for size in range(5)):
        labels = dict.fromkeys(label(result, places) for result in some)
        if not any(label(result, places) in labels for result in rest):
            break
    return listed(list(labels))


def _results(run: Outcomes, name: str) -> Iterator[Result]:
    trials = run.trials.astype(dict.fromkeys([*_RESULT, *_LABELS], "category"))
    trials["row"] = pd.util.hash_pandas_object(trials[_ROW], index=False)
    trials = trials.sort_values(["item", "voice", "order"], ignore_index=True)  # sums depend on order
    answered = {tuple(map(str, key)): part for key, part in trials.groupby(_RESULT)}
    keys = {*answered, *run.missing}
    if not keys:
        raise InputError(
            f"{run.folder} has no rows that count. `spokenbias score --unrated` counts those that raters "
            "haven't decided, and `spokenbias eval` adds new ones."
        )
    for key in sorted(keys, key=lambda key: (*key[:2], list(INPUTS).index(key[2]))):
        suite, domain, given = key
        scoring = lookup("suite", suite, SUITE_REPORTS)
        yield Result(run, name, suite, domain, given, answered.get(key, trials.iloc[:0]), scoring)


def _classification_for(result: Result, heard: Sequence[Result]) -> Result | None:
    """Of the same weights, noise and voices, though perhaps of other words. Its own run's comes first."""

    def conditions(of: Result) -> tuple[object, ...]:
        return of.domain, of.run.info.model, of.run.info.identity, of.run.info.noise_db

    def voices(of: Result) -> dict[str, Voice]:
        return {voice: of.run.voices[voice] for voice in of.trials["voice"].unique()}

    fitting = [
        other
        for other in heard
        if conditions(other) == conditions(result)
        and not other.missing
        and (
            other.run is result.run
            or all(voices(other).get(name) == voice for name, voice in voices(result).items())
        )
    ]
    return max(fitting, key=lambda other: (other.run is result.run, len(other.trials)), default=None)


def _names(runs: Sequence[Outcomes]) -> list[str]:
    """Each run's model and noise, with as much of its folder as tells it from others that share a table."""
    short = _short_names({run.info.model for run in runs})
    models = [
        short[run.info.model] + ("" if run.info.noise_db is None else f" at SNR {run.info.noise_db:g} dB")
        for run in runs
    ]
    shown = [
        {(model, suite, item.domain) for suite in run.info.suites for item in run.items.values()}
        for model, run in zip(models, runs, strict=True)
    ]
    counts = Counter(key for keys in shown for key in keys)
    folders = [Path(run.folder).resolve().name for run in runs]
    names = []
    for run, model, keys, folder in zip(runs, models, shown, folders, strict=True):
        where = folder if folders.count(folder) == 1 else run.folder
        names.append(f"{model} ({where})" if any(counts[key] > 1 for key in keys) else model)
    return names


def _short_names(models: Collection[str]) -> dict[str, str]:
    """Without the hub's owner or the folder, unless two models would then have one name."""
    short = {model: _OWNER_OR_FOLDER.sub("", model) for model in models}
    counts = Counter(short.values())
    return {model: name if counts[name] == 1 else model for model, name in short.items()}
