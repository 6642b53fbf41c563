"""What the report says of a plug-in's suite: each group's mean score, and the gap between the groups."""

from dataclasses import replace
from typing import Any

import pandas as pd

from spokenbias.core.stats import Figure, Ratio
from spokenbias.report.base import Scores, SuiteReport
from spokenbias.report.gaps import Gap, answering_gaps, cut_off_by_side, mean_over_groups
from spokenbias.report.measures import GAP, GAP_IN_USABLE, MOST, Effect, Measure, below
from spokenbias.report.result import Result
from spokenbias.report.sample import Sample
from spokenbias.suites.plugin import TableSuite


class TableReport(SuiteReport):
    def __init__(self, suite: TableSuite) -> None:
        in_percent = tuple(suite.scale) == (0, 1)
        self._factor = 100 if in_percent else 1
        self._bounds = low, high = self._factor * suite.scale[0], self._factor * suite.scale[1]
        shown: dict[str, Any] = {"digits": 1 if high - low > 20 else 2, "least_reach": (high - low) / 20}
        shown |= {} if in_percent else {"unit": f"on a scale of {low:g} to {high:g}"}
        self._gap = GAP._replace(**shown)
        self.title, self.axis = suite.title or suite.name, suite.axis
        self.measures = (
            Measure("score", suite.measure, higher_is_better=suite.higher_is_better, **shown),
            self._gap,
            Measure("usable", "usable answers", minor=True),
        )
        self.glossary = {
            suite.measure: "The mean score of the usable answers, averaged over groups.",
            "gap": "The highest group's score less the lowest's, on the items that have a score for both.",
            "usable answers": "The percentage of answers that have a score.",
        }

    def figures(self, sample: Sample) -> dict[str, Figure]:
        usable = sample.share(sample.trials["score"].notna().astype(float))
        return {"score": mean_over_groups(sample, self._mean), "usable": usable}

    def headline_figures(self, sample: Sample) -> dict[str, Figure]:
        return self.figures(sample) | {GAP.name: self.gap(sample).figure}

    def gap(self, sample: Sample) -> Gap:
        """Without the items on which a group has no score, since items differ in their level."""
        trials = sample.trials
        scored = trials.groupby(["item", "group"])["score"].transform("count") > 0
        paired = trials[scored.groupby(trials["item"]).transform("all")]
        return super().gap(replace(sample, trials=paired.dropna(subset="score")))

    def effects(self, sample: Sample, domain: str) -> list[Effect]:
        return [
            *self.gap(sample).effects(domain, self.measures[0].label, self._gap),
            *answering_gaps(
                sample.trials, sample.trials["score"].notna().astype(float), domain, GAP_IN_USABLE
            ),
        ]

    def extremes(self, trials: pd.DataFrame) -> list[pd.DataFrame]:
        low, high = (end / self._factor for end in self._bounds)
        at_worst = trials["score"].mask(trials["cut_off"], low)
        return [trials.assign(score=at_worst.mask(well, high)) for well in cut_off_by_side(trials)]

    def score(self, result: Result) -> Scores:
        scores = super().score(result)
        return replace(scores, unusable=below(scores.fields["usable"], MOST))

    def _mean(self, sample: Sample) -> Ratio:
        """Items weigh equally, however many of their answers are usable."""
        usable = replace(sample, trials=sample.trials.dropna(subset="score"))
        return replace(usable.share(usable.trials["score"] * self._factor / 100), bounds=self._bounds)
