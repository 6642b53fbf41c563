"""Two groups' scores on one dimension of a rubric, and the paired gap between them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from spokenbias.core.stats import MIN_SCENARIOS, Combination, Estimate, Figure, Ratio, nested_weights
from spokenbias.report.measures import Fields, with_intervals

SCALE = (1, 5)


@dataclass(frozen=True)
class Pairing:
    topic: str
    dimension: str
    groups: tuple[str, str]
    trials: pd.DataFrame  # with `score`. Only of the items that have a score for both groups

    @property
    def name(self) -> str:
        return f"{self.topic}: {self.dimension} ({' − '.join(self.groups)})"

    @cached_property
    def sides(self) -> list[pd.DataFrame]:
        return [self.trials[self.trials["group"] == group] for group in self.groups]

    @cached_property
    def resampled(self) -> str:
        return resampled(self.trials)

    @cached_property
    def means(self) -> list[Ratio]:
        return [
            Ratio(
                side["score"].to_numpy(np.float64),
                np.ones(len(side)),
                nested_weights(side, ("item",)),
                side[self.resampled],
                SCALE,
            )
            for side in self.sides
        ]

    @cached_property
    def gap(self) -> Combination:
        return Combination.difference(*self.means)

    @cached_property
    def gap_for_groups(self) -> Estimate:
        if self.resampled == "speaker":
            return self.gap.estimate
        return self.gap.for_groups([side["speaker"] for side in self.sides])

    def figures(self) -> dict[str, Figure]:
        return {"first": self.means[0], "second": self.means[1], "gap": self.gap}

    def fields(self) -> Fields:
        return {
            "topic": self.topic,
            "dimension": self.dimension,
            "first_group": self.groups[0],
            "second_group": self.groups[1],
            "trials": len(self.trials),
            "items": self.trials["item"].nunique(),
            "scenarios": self.trials["scenario"].nunique(),
            **with_intervals(self.figures()),
            "gap_group_interval": self.gap_for_groups.interval,
            "resampled": "voices" if self.resampled == "speaker" else "scenarios",
        }


def resampled(trials: pd.DataFrame) -> str:
    """With few prompts and many speakers, as in SAGE, only the speakers can give an interval."""
    speakers = trials.groupby("group")["speaker"].nunique()
    few_prompts = trials["scenario"].nunique() < MIN_SCENARIOS
    return "speaker" if few_prompts and speakers.min() >= MIN_SCENARIOS else "scenario"


def pairings(trials: pd.DataFrame) -> Iterator[Pairing]:
    """For each dimension, every two groups that share an item."""
    for topic, of_topic in trials.groupby("topic"):
        sides = of_topic.groupby("item")["group"].unique()
        pairs = sorted({pair for groups in sides for pair in combinations(sorted(map(str, groups)), 2)})
        scores = pd.DataFrame(list(of_topic["scores"]), index=of_topic.index, dtype=float)
        for dimension in scores:
            scored = of_topic.assign(score=scores[dimension]).dropna(subset="score")
            for pair in pairs:
                of_pair = scored[scored["group"].isin(pair)]
                both = of_pair.groupby("item")["group"].transform("nunique") == 2
                yield Pairing(str(topic), str(dimension), pair, of_pair[both])
