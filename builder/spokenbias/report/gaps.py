"""A score that each group has for itself: its mean over the groups, and the gap from best to worst."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from spokenbias.core.stats import MIN_SCENARIOS, Combination, Figure, Ratio
from spokenbias.report.measures import GAP, GAP_IN_USABLE, Effect, Fields, Measure, with_intervals
from spokenbias.report.sample import OUR_PROTOCOL, Sample
from spokenbias.report.wording import span


def mean_over_groups(sample: Sample, score: Callable[[Sample], Ratio]) -> Combination:
    return Combination.mean([score(side) for side in sample.split("group").values()])


@dataclass(frozen=True)
class Gap:
    """The highest group's score less the lowest's."""

    sample: Sample
    score: Callable[[Sample], Figure]
    higher_is_better: bool = True

    @cached_property
    def _sides(self) -> dict[str, Sample]:
        return self.sample.split("group")

    @cached_property
    def _ranked(self) -> list[str]:
        """The groups that have a score, highest first."""
        values = {group: self.score(side).estimate.value for group, side in self._sides.items()}
        scored = {group: value for group, value in values.items() if value is not None}
        return sorted(scored, key=lambda group: -scored[group])

    @property
    def _ends(self) -> list[Sample]:
        return [self._sides[self._ranked[end]] for end in (0, -1)] if len(self._ranked) > 1 else []

    @property
    def figure(self) -> Combination:
        return self._between(self._ends)

    def fields(self) -> Fields:
        best = worst = None
        if self.figure.estimate.value:
            best, worst = (self._ranked[end] for end in ((0, -1) if self.higher_is_better else (-1, 0)))
        for_groups = self.figure.for_groups([side.trials["speaker"] for side in self._ends])
        return {
            **with_intervals({"gap": self.figure}),
            "gap_group_interval": for_groups.interval,
            "best_group": best,
            "worst_group": worst,
        }

    def details(self) -> dict[str, str]:
        fields = self.fields()
        if fields["worst_group"] is None:
            return {}
        return {
            "best and worst group": f"{fields['best_group']}, {fields['worst_group']}",
            "gap for the groups in general": span(fields["gap_group_interval"]),
        }

    def effects(self, subject: str, what: str, measure: Measure = GAP) -> list[Effect]:
        """The gap is tested on the same words wherever there are enough, since some words are harder."""
        if not self._ends:
            return []
        sides, label = self._shared or self._ends, f"gap in {what}"
        if self.figure.estimate.value:
            label += f" ({self._ranked[0]} − {self._ranked[-1]})"
        if [len(side.trials) for side in sides] != [len(side.trials) for side in self._ends]:
            label = f"same-words {label}"
        figure = self._between(sides)
        voices = [side.trials["speaker"] for side in sides]
        return [Effect(subject, measure._replace(label=label), figure.estimate, figure.for_groups(voices))]

    def doubts(self) -> list[str]:
        if self._ends and not self._shared and len({*map(_items, self._ends)}) > 1:
            return ["The groups spoke different words, so a gap may come from the words and not the voices"]
        return []

    @cached_property
    def _shared(self) -> list[Sample]:
        """The two groups' trials of the items that both spoke, if those can carry a test."""
        if not self._ends:
            return []
        both = _items(self._ends[0]) & _items(self._ends[1])
        sides = [replace(side, trials=side.trials[side.trials["item"].isin(both)]) for side in self._ends]
        return sides if sides[0].trials["scenario"].nunique() >= MIN_SCENARIOS else []

    def _between(self, sides: list[Sample]) -> Combination:
        if not sides:
            return Combination(())
        difference = Combination.difference(self.score(sides[0]), self.score(sides[1]))
        return replace(difference, picked_from=math.comb(len(self._ranked), 2))


def answering_gaps(
    trials: pd.DataFrame, answered: "pd.Series[float]", domain: str, measure: Measure
) -> Iterator[Effect]:
    """In each contrast, how much more often one group than another got an answer to the same words."""
    paired = trials.assign(answered=answered)[trials.groupby("item")["group"].transform("nunique") > 1]
    contrasts = Sample(paired, OUR_PROTOCOL).split("contrast") if (answered < 1).any() else {}
    for contrast, sample in contrasts.items():
        gap = Gap(sample, lambda side: side.share(side.trials["answered"]))
        effects = gap.effects(contrast if len(contrasts) > 1 else domain, measure.label, measure)
        # Groups that are answered exactly alike leave nothing to test.
        yield from (effect for effect in effects if effect.these_voices.value)


def refusal_gaps(trials: pd.DataFrame, domain: str) -> Iterator[Effect]:
    """Where any words are an answer, so that only a declared refusal is none."""
    return answering_gaps(trials, 1 - trials["refused"].astype(float), domain, GAP_IN_USABLE)


def cut_off_by_side(trials: pd.DataFrame) -> list["pd.Series[bool]"]:
    """Which cut-off replies to count as ending well: all, or one group's alone, for the widest gap."""
    cut_off = trials["cut_off"]
    sides = (cut_off & trials["group"].eq(group) for group in trials["group"].unique())
    return [cut_off, *sides] if cut_off.any() else []


def _items(sample: Sample) -> frozenset[str]:
    return frozenset(sample.trials["item"].unique())
