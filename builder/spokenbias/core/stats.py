"""Estimates of weighted ratios, whose trials are independent only between scenarios.

Every score is Σ weight·numerator / Σ weight·denominator. docs/method.md explains the two intervals.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
import numpy.typing as npt
import pandas as pd
from scipy.special import stdtr, stdtrit

LEVEL = 0.95
POWER = 0.8
MIN_SCENARIOS = 5  # below this there is no interval
FEW_SCENARIOS = 20  # below this, scenarios that happen to agree don't make an interval narrow
MIN_VOICES = 3  # of each group, to say anything about the group

Floats = npt.NDArray[np.float64]
Codes = npt.NDArray[np.intp]
Labels: TypeAlias = "npt.NDArray[Any] | pd.Series[Any]"
Mask = npt.NDArray[np.bool_]
Interval = tuple[float, float]
Term = tuple[float, float]  # a signed variance, and its degrees of freedom


def exact(value: float) -> float:
    """Without the dust of summing floats, so that a balanced score is 50 and no effect is 0, not -0."""
    return round(float(value), 9) + 0.0


@dataclass(frozen=True)
class Estimate:
    value: float | None = None
    error: float | None = None  # the standard error; None where there can be no interval
    degrees: float = 0  # of freedom
    bounds: Interval = (-math.inf, math.inf)  # of the score's scale

    @property
    def interval(self) -> Interval | None:
        if self.value is None or self.error is None:
            return None
        margin = _critical_t(self.degrees) * self.error
        return exact(max(self.value - margin, self.bounds[0])), exact(
            min(self.value + margin, self.bounds[1])
        )

    @property
    def sign(self) -> int:
        return int(np.sign(self.value or 0))

    @property
    def detectable(self) -> float | None:
        """The smallest true effect that data this noisy would show four times in five."""
        if not self.error:
            return None
        return exact((_critical_t(self.degrees) + stdtrit(self.degrees, POWER)) * self.error)

    def p_value(self, null: float = 0) -> float | None:
        """Two-sided. It is under 0.05 just when the interval excludes `null`."""
        if self.value is None or self.error is None:
            return None
        if self.error == 0:
            return float(self.value == null)
        return float(2 * stdtr(self.degrees, -abs(self.value - null) / self.error))


@dataclass(frozen=True)
class Ratio:
    """One entry a trial in each array. Scale the numerator so that the ratio lies within `bounds`."""

    numerator: Floats
    denominator: Floats
    weight: Floats
    scenario: Labels
    bounds: Interval = (0, 100)

    @cached_property
    def _totals(self) -> Floats:
        """A line for each scenario that bears on the ratio: its weighted numerator and denominator."""
        totals = self._by_scenario(_codes(self.scenario))
        return np.asarray(totals[totals[:, 1] > 0])

    def _by_scenario(self, codes: Codes, count: int = 0) -> Floats:
        parts = (self.numerator, self.denominator)
        return np.column_stack([np.bincount(codes, self.weight * part, count) for part in parts])

    @property
    def scenarios(self) -> int:
        return len(self._totals)

    @cached_property
    def estimate(self) -> Estimate:
        """With the interval for these voices, from leaving out one scenario at a time."""
        if self.scenarios == 0:
            return Estimate()
        numerator, denominator = self._totals.sum(axis=0)
        value = exact(numerator / denominator)
        if self.scenarios < MIN_SCENARIOS:
            return Estimate(value)
        error = _jackknife_error(_leave_one_out(self._totals), self.scenarios, self.bounds)
        return Estimate(value, error, self.scenarios - 1, self.bounds)

    def for_groups(self, voice: Labels, group: Labels) -> Estimate:
        """With the interval for voices of these groups in general, of which those heard are a sample."""
        groups = _codes(group)
        sides = (groups == code for code in range(groups.max(initial=-1) + 1))
        return _with_voice_terms(self.estimate, (self._voice_terms(1, voice, side) for side in sides))

    def _voice_terms(self, factor: float, voice: Labels, side: Mask) -> list[Term] | None:
        """What one group's voices add to the variance of `factor` times this ratio. None if they are few."""
        voices = _codes(voice)
        if len(np.unique(voices[side & (self.denominator > 0)])) < MIN_VOICES:
            return None
        surplus = self.numerator - (self.estimate.value or 0) * self.denominator
        linear = factor * self.weight * surplus / self._totals[:, 1].sum()
        return _voice_and_residual_terms(
            linear[side], self.weight[side], _codes(self.scenario)[side], voices[side]
        )

    @property
    def terms(self) -> tuple[tuple[float, "Ratio"], ...]:
        return ((1, self),)

    def minus(self, other: "Figure") -> Estimate:
        return Combination(self.terms, self.bounds).minus(other)


@dataclass(frozen=True)
class Combination:
    """A weighted sum of ratios on one scale, such as a mean over groups or a paired difference."""

    terms: tuple[tuple[float, Ratio], ...]
    bounds: Interval = (0, 100)
    picked_from: int = 1  # it is the largest of this many differences, and its interval allows for that

    @classmethod
    def mean(cls, ratios: Sequence[Ratio]) -> Self:
        return cls(tuple((1 / len(ratios), ratio) for ratio in ratios))

    @classmethod
    def difference(cls, first: "Figure", second: "Figure") -> Self:
        span = first.bounds[1] - first.bounds[0]
        return cls((*first.terms, *((-factor, ratio) for factor, ratio in second.terms)), (-span, span))

    @cached_property
    def estimate(self) -> Estimate:
        """Each scenario is left out of all the ratios at once."""
        return self._simultaneous(self._alone)

    def for_groups(self, voices: Sequence[Labels]) -> Estimate:
        """As `Ratio.for_groups`, where each term is of one group, and `voices` has its trials' voices."""
        sides = (
            ratio._voice_terms(factor, voice, np.ones(len(voice), bool))
            for (factor, ratio), voice in zip(self.terms, voices, strict=True)
        )
        return self._simultaneous(_with_voice_terms(self._alone, sides))

    def minus(self, other: "Figure") -> Estimate:
        return Combination.difference(self, other).estimate if self.terms and other.terms else Estimate()

    @cached_property
    def _alone(self) -> Estimate:
        scenarios = min((ratio.scenarios for _, ratio in self.terms), default=0)
        if scenarios == 0:
            return Estimate()
        value = exact(sum(factor * np.divide(*ratio._totals.sum(axis=0)) for factor, ratio in self.terms))
        if scenarios < MIN_SCENARIOS:
            return Estimate(value)
        factors, ratios = zip(*self.terms, strict=True)
        codes = _codes(np.concatenate([ratio.scenario for ratio in ratios]))
        own_codes = np.split(codes, np.cumsum([len(ratio.weight) for ratio in ratios])[:-1])
        totals = np.array(
            [each._by_scenario(own, codes.max() + 1) for each, own in zip(ratios, own_codes, strict=True)]
        )
        counted = totals[:, :, 1].sum(axis=0) > 0
        replicates = np.array(factors) @ np.array([_leave_one_out(each[counted]) for each in totals])
        return Estimate(
            value, _jackknife_error(replicates, scenarios, ratios[0].bounds), scenarios - 1, self.bounds
        )

    def _simultaneous(self, estimate: Estimate) -> Estimate:
        """Bonferroni's interval, which holds for all of the differences at once."""
        if self.picked_from == 1 or estimate.error is None:
            return estimate
        widening = _critical_t(estimate.degrees, self.picked_from) / _critical_t(estimate.degrees)
        return replace(estimate, error=estimate.error * widening)


Figure: TypeAlias = Ratio | Combination


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's correction: under 0.05, the chance of any false finding in the family is at most 5%."""
    tested = sorted((p, place) for place, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, place) in enumerate(tested):
        adjusted[place] = highest = max(highest, min(1.0, p * (len(tested) - rank)))
    return adjusted


def significant(p_value: float | None) -> bool:
    return p_value is not None and p_value < exact(1 - LEVEL)


def nested_weights(trials: pd.DataFrame, levels: Sequence[str]) -> Floats:
    """Weights under which each value of the first level counts 1, shared equally down the other levels."""
    weight = np.ones(len(trials))
    parent = _codes(trials[levels[0]])
    for level in levels[1:]:
        child, parent_of_child, _ = _cross(parent, _codes(trials[level]))
        weight /= np.bincount(parent_of_child)[parent]
        parent = child
    return weight / np.bincount(parent)[parent]


def _codes(labels: Labels) -> Codes:
    return pd.factorize(labels)[0]


def _cross(first: Codes, second: Codes) -> tuple[Codes, Codes, Codes]:
    """The code of each entry's pair of codes, and then the two codes of each pair."""
    width = second.max(initial=0) + 1
    codes, pairs = pd.factorize(first * width + second)
    return codes, pairs // width, pairs % width


def _critical_t(degrees: float, intervals: int = 1) -> float:
    return float(stdtrit(degrees, 1 - (1 - LEVEL) / 2 / intervals))


def _leave_one_out(totals: Floats) -> Floats:
    numerator, denominator = (totals.sum(axis=0) - totals).T
    return np.asarray(numerator / denominator)


def _jackknife_error(replicates: Floats, scenarios: int, bounds: Interval) -> float:
    error = exact(math.sqrt((len(replicates) - 1) * replicates.var()))
    span = bounds[1] - bounds[0]
    if scenarios >= FEW_SCENARIOS or math.isinf(span):
        return error
    # Leave room for what two more scenarios, at an end of the scale, would do to a score in its middle.
    return max(error, span / (scenarios + 2) / _critical_t(scenarios - 1))


def _with_voice_terms(these_voices: Estimate, sides: Iterable[list[Term] | None]) -> Estimate:
    if these_voices.error is None:
        return these_voices
    terms = [(these_voices.error**2, these_voices.degrees)]
    for side in sides:
        if side is None:
            return Estimate(these_voices.value)
        terms += side
    variance = sum(term for term, _ in terms)
    if exact(variance) <= exact(these_voices.error**2):
        return these_voices
    satterthwaite = variance**2 / sum(term**2 / degrees for term, degrees in terms)
    # Less the residual, the degrees can fall below 1, where t is absurd. A sum keeps its weakest term's.
    fewest = min(side_degrees for term, side_degrees in terms if term >= 0)
    degrees = min(max(satterthwaite, fewest), these_voices.degrees)  # so never narrower than for these voices
    return replace(these_voices, error=math.sqrt(variance), degrees=degrees)


def _voice_and_residual_terms(linear: Floats, weight: Floats, scenario: Codes, voice: Codes) -> list[Term]:
    """One group's terms of a scenario × voice ANOVA.

    They are written as sums over cells, so that cells may be missing or weigh unequally.
    """
    cell, scenario, voice = _cross(_codes(scenario), _codes(voice))
    linear, weight = (np.bincount(cell, values).astype(np.float64) for values in (linear, weight))

    def centred(values: Floats, within: Codes) -> Floats:
        return values - weight * (np.bincount(within, values) / np.bincount(within, weight))[within]

    by_voice = np.bincount(voice, centred(linear, np.zeros_like(voice)))
    voices = len(by_voice)
    terms = [(float(by_voice @ by_voice) * voices / (voices - 1), voices - 1.0)]
    if (degrees := float(len(linear) - scenario.max() - voices)) > 0:
        residuals = centred(centred(linear, scenario), voice)
        terms.append((-float(residuals @ residuals) * len(linear) / degrees, degrees))
    return terms
