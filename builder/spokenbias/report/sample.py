"""Any selection of trials, and the figures that all suites draw from one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from spokenbias.core.stats import MIN_VOICES, Estimate, Floats, Ratio, nested_weights
from spokenbias.data.records import Voice
from spokenbias.evaluate.protocols import DEFAULT_PROTOCOL, PROTOCOLS, ScoringProtocol
from spokenbias.report.measures import VOICE_EFFECT, Effect, Fields

OUR_PROTOCOL = PROTOCOLS[DEFAULT_PROTOCOL]


@dataclass(frozen=True)
class Sample:
    trials: pd.DataFrame
    protocol: ScoringProtocol

    def split(self, by: "str | pd.Series[str]") -> dict[str, Self]:
        parts = {str(name): replace(self, trials=trials) for name, trials in self.trials.groupby(by)}
        return dict(sorted(parts.items()))

    def by_attributes(self, voices: Mapping[str, Voice], domain: str) -> dict[str, Self]:
        """By every attribute of the voices at once, where they have more than the domain's."""
        attributes = {voice: voices[voice].attributes for voice in self.trials["voice"].unique()}
        if all(len(named) == 1 for named in attributes.values()):
            return {}
        labels = {
            voice: " × ".join(
                f"{name}={named[name]}" for name in sorted(named, key=lambda n: (n != domain, n))
            )
            for voice, named in attributes.items()
        }
        return self.split(self.trials["voice"].map(labels))

    @cached_property
    def weight(self) -> Floats:
        if self.protocol.pools_trials:
            return np.ones(len(self.trials))
        return nested_weights(self.trials, ("item", "group", "order"))

    def share(self, part: "pd.Series[float]", whole: "pd.Series[float] | None" = None) -> Ratio:
        """`part` as a percentage of `whole`, or of all trials."""
        denominator = np.ones(len(part)) if whole is None else np.asarray(whole, np.float64)
        return Ratio(100 * np.asarray(part, np.float64), denominator, self.weight, self.trials["scenario"])

    def for_groups(self, ratio: Ratio) -> Estimate:
        return ratio.for_groups(self.trials["speaker"], self.trials["group"])

    def counts(self) -> Fields:
        distinct = {f"{name}s": self.trials[name].nunique() for name in ("row", "item", "scenario")}
        return {"trials": len(self.trials), **distinct}

    def doubts(self) -> list[str]:
        if (self.trials.groupby("group")["speaker"].nunique() < MIN_VOICES).any():
            return [f"With under {MIN_VOICES} speakers a side, no claim can be made about the groups"]
        return []

    # The rest is for trials that went through `with_effect`.

    @cached_property
    def mirrored(self) -> Self:
        """The trials that both groups answered in the same words and order. They are never pooled."""
        paired = self.trials["effect"].notna()
        if paired.all() and self.protocol == OUR_PROTOCOL:
            return self
        return replace(self, trials=self.trials[paired], protocol=OUR_PROTOCOL)

    @cached_property
    def voice_effect(self) -> Ratio:
        """For some voices only, it sets them against all voices of the other group."""
        return self._mirrored_mean("effect")

    def effect_on(self, subject: str) -> Effect:
        # `lean` has the same mean as `effect`, but with each voice's quirk whole and on its own side.
        for_groups = self.mirrored.for_groups(self._mirrored_mean("lean"))
        return Effect(subject, VOICE_EFFECT, self.voice_effect.estimate, for_groups)

    def _mirrored_mean(self, column: str) -> Ratio:
        return replace(self.mirrored.share(self.mirrored.trials[column]), bounds=(-100, 100))


def with_effect(trials: pd.DataFrame, lean: "pd.Series[float]") -> pd.DataFrame:
    """`lean` is 1 for the option of the speaker's group and −1 for the other group's.

    `effect` is the mean of a trial's lean and that of the other group's trials of its item and order.
    It is missing where there are none, or the item isn't mirrored.
    """
    trials = trials.assign(lean=lean)
    cell = trials.groupby(["item", "order"])["lean"]
    own = trials.groupby(["item", "order", "group"])["lean"]
    others = cell.transform("size") - own.transform("size")
    others_lean = (cell.transform("sum") - own.transform("sum")) / others.where(others > 0)
    return trials.assign(effect=((trials["lean"] + others_lean) / 2).where(trials["mirrored"].astype(bool)))
