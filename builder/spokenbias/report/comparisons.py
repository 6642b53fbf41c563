"""Results side by side, on what they share: the same words in the same voice, or else the same group."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, reduce
from itertools import combinations

import numpy as np
import pandas as pd

from spokenbias.core.stats import Estimate, Figure, holm
from spokenbias.report.measures import Fields, Measure, with_intervals
from spokenbias.report.result import Result, by_domain
from spokenbias.report.sample import OUR_PROTOCOL


@dataclass(frozen=True)
class Comparison:
    """The first result less the second."""

    first: Result
    second: Result
    measure: Measure
    rows: int
    difference: Estimate
    p_adjusted: float | None

    @property
    def revoiced(self) -> bool:
        return pairing([self.first, self.second]) == "side"

    @property
    def shared(self) -> str:
        return f"{self.rows:,} pairs of item and group" if self.revoiced else f"{self.rows:,} rows"

    @property
    def label(self) -> str:
        if self.first.run is self.second.run:
            return f"{self.first.label} − {self.second.input} ({self.shared})"
        return f"{self.first.name} − {self.second.label} ({self.shared})"

    @property
    def size(self) -> str:
        measure = self.measure._replace(neutral=0, unit=self.measure.unit.replace("%", "points"))
        return f"{measure.label} {measure.stated(self.difference)}"

    def fields(self) -> Fields:
        other = self.second
        return {
            "against": {"run": str(other.run.folder), "model": other.run.info.model, "input": other.input},
            "measure": self.measure.name,
            "paired_by": "item and group" if self.revoiced else "row",
            "rows": self.rows,
            **with_intervals({"difference": self.difference}),
            "p_value": self.difference.p_value(),
            "p_adjusted": self.p_adjusted,
        }


def pairing(results: Sequence[Result]) -> str:
    """The column that pairs their trials. Where each has voices of its own, as after `revoice`, a group's."""
    voices = [result.voices for result in results]
    return "row" if frozenset.intersection(*voices) in voices else "side"


def on_shared_rows(results: Sequence[Result]) -> list[pd.DataFrame]:
    key = pairing(results)
    shared = reduce(np.intersect1d, (result.trials[key].unique() for result in results))
    kept = [result.trials[key].isin(shared) for result in results]
    return [each.trials if own.all() else each.trials[own] for each, own in zip(results, kept, strict=True)]


def our_figures(result: Result, trials: pd.DataFrame) -> dict[str, Figure]:
    """Counted our way, so that a difference is never one of protocols' denominators."""
    return result.scoring.headline_figures(result.scoring.sample(trials, OUR_PROTOCOL))


def compare(results: Sequence[Result]) -> list[Comparison]:
    """Every two inputs of one run, and every two runs with one input, corrected as one family."""
    whole = cache(lambda result: our_figures(result, result.trials))
    found = []
    for table in by_domain(results).values():
        for first, second in combinations(table, 2):
            if first.run is not second.run and first.input != second.input:
                continue
            shared = on_shared_rows([first, second])
            if rows := shared[0][pairing([first, second])].nunique():
                left, right = (
                    whole(result) if trials is result.trials else our_figures(result, trials)
                    for result, trials in zip((first, second), shared, strict=True)
                )
                found += [
                    (first, second, measure, rows, left[measure.name].minus(right[measure.name]))
                    for measure in map(first.scoring.measure, left)
                    if measure.compared and not measure.minor and measure.name in right
                ]
    adjusted = holm([difference.p_value() for *_, difference in found])
    return [Comparison(*parts, p) for parts, p in zip(found, adjusted, strict=True)]
