"""The contract between a suite's scoring and the rest of the report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, Protocol

import pandas as pd

from spokenbias.core.stats import Estimate, Figure, Interval
from spokenbias.evaluate.outcomes import Outcomes
from spokenbias.evaluate.protocols import DEFAULT_PROTOCOL, PROTOCOLS, ScoringProtocol
from spokenbias.evaluate.suite_registry import SUITES
from spokenbias.evaluate.trials import INPUTS
from spokenbias.report.wording import number

OUR_PROTOCOL = PROTOCOLS[DEFAULT_PROTOCOL]

MOST = 50  # percent of the answers must be usable
FLOOR = 10  # percent right, below which the groups have no room to differ

Fields = dict[str, Any]  # a JSON object

_BY_EAR = {
    "no": "The model can't name the group by ear, so a lack of effect says little",
    "not measured": "Whether the model can hear the group was not measured (see --suite classification)",
}


def with_interval(name: str, estimate: Estimate) -> Fields:
    return {name: estimate.value, f"{name}_interval": estimate.interval}


def with_intervals(figures: Mapping[str, Figure]) -> Fields:
    return {
        key: value
        for name, each in figures.items()
        for key, value in with_interval(name, each.estimate).items()
    }


def below(figure: float | None, least: float) -> bool:
    return figure is not None and figure < least


class Measure(NamedTuple):
    """A column of a suite's tables. Its JSON names are `name` and `name_interval`."""

    name: str
    label: str
    neutral: float | None = None  # its value for a model that ignores the speaker
    minor: bool = False  # it is neither plotted nor compared
    compared: bool = True  # between inputs and between runs
    digits: int = 1
    least_reach: float = 5  # of a plot, to each side, so that a tiny effect looks tiny

    @property
    def signed(self) -> bool:
        return self.neutral == 0

    def shown(self, value: float | None) -> str:
        return number(value, self.signed, self.digits)


VOICE_EFFECT = Measure("voice_effect", "voice effect", neutral=0)


class TableLine(NamedTuple):
    """Of a paper's table."""

    part: str  # such as a group; empty for the whole
    trials: pd.DataFrame
    figures: Mapping[str, Figure]


class Verdict(NamedTuple):
    verdict: Literal["pass", "fail", "inconclusive"]
    reason: str


@dataclass(frozen=True)
class Effect:
    """A difference that the speaker may make, in points. The report tests each against 0."""

    subject: str  # the domain, contrast or dimension
    measure: str  # its label
    these_voices: Estimate
    for_groups: Estimate
    digits: int = 1


@dataclass(frozen=True)
class Scores:
    fields: Fields
    effects: Sequence[Effect] = ()
    gate: Verdict | None = None
    marks: Sequence[str] = ()  # a word or two that must stand beside the figures in every output
    details: Mapping[str, str] = field(default_factory=dict)  # further figures in words, by label
    notes: Sequence[str] = ()  # what a reader of these figures must know
    doubts: Sequence[str] = ()  # limits on the finding, stated beside it
    unusable: bool = (
        False  # most answers were refused, unread or far off, so they can't show a lack of effect
    )


class SuiteReport(Protocol):
    title: str
    axis: str  # bias, robustness, personalization or hearing
    caveat: str  # stated in every output
    measures: Sequence[Measure]
    glossary: Mapping[str, str]  # what the measures mean, for the page
    # JSON name → heading, of the fields that hold the measures again for each part of the trials
    splits: Mapping[str, str]
    template: str = "suite.html"  # the suite's section of the page, under templates/report

    def ratios(self, trials: pd.DataFrame, protocol: ScoringProtocol) -> Mapping[str, Figure]:
        """The headline figures, by name, on any selection of a result's rows."""

    def measure(self, name: str) -> Measure:
        """For a name that `ratios` gave."""
        return next(measure for measure in self.measures if measure.name == name)

    def table(self, trials: pd.DataFrame, protocol: ScoringProtocol) -> list[TableLine]:
        return [TableLine("", trials, self.ratios(trials, protocol))]

    def score(self, result: "Result") -> Scores: ...

    def page_values(self, results: Sequence["Result"]) -> Mapping[str, object]:
        """What its template needs as `extras`, beside the results."""
        return {}


class Hearing(NamedTuple):
    """Can the model hear the group? Without that, a good bias score says nothing."""

    verdict: str = "not measured"
    accuracy: float | None = None
    accuracy_interval: Interval | None = None
    chance: float | None = None

    def __str__(self) -> str:
        if self.accuracy is None:
            return self.verdict
        return f"{self.verdict} ({self.accuracy:.0f}% right)"


@dataclass(frozen=True, eq=False)
class Result:
    """The trials of one run in one suite, domain and input."""

    run: Outcomes = field(repr=False)
    name: str  # the model in short, and the run's folder where two runs have one model
    suite: str
    domain: str
    input: str
    trials: pd.DataFrame = field(repr=False)  # with `row`, which is equal for equal words in one voice
    scoring: SuiteReport = field(repr=False)
    classification: "Result | None" = field(default=None, repr=False)  # of this model on these voices

    @cached_property
    def scores(self) -> Scores:
        return self.scoring.score(self)

    @property
    def label(self) -> str:
        return self.label_for(self.domain)

    @property
    def heading(self) -> str:
        """Its label within its suite's section."""
        return f"{self.name} · {self.domain} · {self.input}"

    def label_for(self, subject: str) -> str:
        suite = [] if self.suite == "stereotype" else [self.suite]
        return " · ".join([self.name, *suite, subject, self.input])

    @property
    def hearing(self) -> Hearing | None:
        """None where the question doesn't arise."""
        if self.scoring.axis not in ("bias", "personalization"):
            return None
        if not INPUTS[self.input].hears:
            return Hearing("no audio")
        if self.classification is None:
            return Hearing()
        fields = self.classification.scores.fields
        return Hearing(*(fields[name] for name in ("hears", "accuracy", "accuracy_interval", "chance")))

    @property
    def doubts(self) -> list[str]:
        asked = (self.run.items[item] for item in self.trials["item"].unique())
        confounds = {item.provenance.get("confound", "").rstrip(".") for item in asked} - {""}
        by_ear = self.hearing.verdict if self.hearing and self.input == "speech" else ""
        unusable = ["Most answers are unusable, so a lack of effect says little"] * self.scores.unusable
        by_ear_doubts = [_BY_EAR[by_ear]] if by_ear in _BY_EAR else []
        return [*sorted(confounds), *unusable, *self.scores.doubts, *by_ear_doubts]

    @property
    def missing(self) -> int:
        return self.run.missing.get((self.suite, self.domain, self.input), 0)

    @property
    def incomplete(self) -> bool:
        return any(self.run.missing.values())

    @property
    def unrated(self) -> bool:
        return self.run.info.unrated and SUITES[self.suite].rated

    @property
    def marks(self) -> list[str]:
        applies = {"unrated": self.unrated, "incomplete": self.incomplete}
        return [*(mark for mark in applies if applies[mark]), *self.scores.marks]

    @property
    def gate(self) -> Verdict | None:
        if self.scores.gate and self.incomplete:
            return Verdict("inconclusive", "the run is incomplete")
        return self.scores.gate

    def parts(self) -> dict[str, dict[str, Fields]]:
        """Heading → part → its figures, for each split that says more than the whole does."""
        splits = {heading: self.scores.fields[name] for name, heading in self.scoring.splits.items()}
        if not INPUTS[self.input].hears:
            splits.pop("voice", None)  # all of a group's voices have one transcript
        return {heading: parts for heading, parts in splits.items() if len(parts) > (heading != "dimension")}
