"""The contract between a suite's scoring and the rest of the report."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from spokenbias.core.stats import Figure, Interval
from spokenbias.evaluate.outcomes import Outcomes
from spokenbias.evaluate.protocols import ScoringProtocol
from spokenbias.evaluate.suite_registry import SUITES
from spokenbias.evaluate.trials import INPUTS
from spokenbias.report.gaps import Gap
from spokenbias.report.measures import GAP, Effect, Fields, Measure, Verdict, with_intervals
from spokenbias.report.sample import Sample

# JSON name → heading
SPLITS = {"groups": "group", "attributes": "attributes", "voices": "voice", "sources": "source"}

_COLUMNS = {"source": "dataset", "context": "context_kind"}  # where a heading is not its column's name
_BY_EAR = {
    "no": "The model can't name the group by ear, so a lack of effect says little",
    "not measured": "Whether the model can hear the group was not measured (see --suite classification)",
}


@dataclass(frozen=True)
class Scores:
    """What a suite says of a whole result."""

    fields: Fields
    marks: Sequence[str] = ()  # a word or two that must stand beside the figures in every output
    details: Mapping[str, str] = field(default_factory=dict)  # further figures in words, by label
    notes: Sequence[str] = ()  # what a reader of these figures must know
    doubts: Sequence[str] = ()  # limits on the finding, stated beside it
    unusable: bool = False  # most answers were refused, unread or far off, so they can't show fairness


class SuiteReport(ABC):
    """It needs `title`, `measures` and `figures`. By default, groups are compared on the first measure."""

    title: str
    measures: Sequence[Measure]
    axis = "robustness"  # or bias, personalization or hearing
    caveat = ""  # stated in every output
    glossary: Mapping[str, str] = {}  # what the measures mean, by label
    splits: Mapping[str, str] = SPLITS  # the breakdowns
    table_split = "group"  # the breakdown that a paper's table has too, if any
    template = "suite.html"  # the suite's section of the page, under templates/report

    @abstractmethod
    def figures(self, sample: Sample) -> dict[str, Figure]:
        """By the measures' names, for any selection of a result's trials."""

    def sample(self, trials: pd.DataFrame, protocol: ScoringProtocol) -> Sample:
        """The trials that count, with the columns that `figures` needs."""
        return Sample(trials, protocol)

    def fields(self, sample: Sample) -> Fields:
        """The JSON of one part of a breakdown."""
        return sample.counts() | with_intervals(self.figures(sample))

    def gap(self, sample: Sample) -> Gap:
        first = self.measures[0]
        return Gap(sample, lambda side: self.figures(side)[first.name], first.higher_is_better)

    def headline_figures(self, sample: Sample) -> dict[str, Figure]:
        """Those by which results are compared."""
        return self.figures(sample) | ({GAP.name: self.gap(sample).figure} if GAP in self.measures else {})

    def measure(self, name: str) -> Measure:
        """For a name that `headline_figures` gave."""
        return next(measure for measure in self.measures if measure.name == name)

    def effects(self, sample: Sample, domain: str) -> list[Effect]:
        """What is tested."""
        return self.gap(sample).effects(domain, self.measures[0].label)

    def gate(self, sample: Sample) -> Verdict | None:
        return None

    def score(self, result: "Result") -> Scores:
        gap = self.gap(result.sample)
        fields = self.fields(result.sample) | gap.fields()
        return Scores(fields, details=gap.details(), doubts=gap.doubts() + result.sample.doubts())

    def parts(self, result: "Result", heading: str) -> dict[str, Sample]:
        if heading == "attributes":
            return result.sample.by_attributes(result.run.voices, result.domain)
        return result.sample.split(_COLUMNS.get(heading, heading))

    def breakdown(self, result: "Result", heading: str) -> dict[str, Fields]:
        if heading == "voice":
            return {
                voice: {"group": group} | self.fields(part)
                for group, side in result.sample.split("group").items()
                for voice, part in side.split("voice").items()
            }
        return {name: self.fields(part) for name, part in self.parts(result, heading).items()}

    def table(self, sample: Sample) -> dict[str, tuple[pd.DataFrame, Mapping[str, Figure]]]:
        """The lines of a paper's table, each with its trials. That of the whole has no name."""
        parts = sample.split(self.table_split) if self.table_split else {}
        lines = {name: (part.trials, self.figures(part)) for name, part in parts.items() if len(parts) > 1}
        return {"": (sample.trials, self.headline_figures(sample)), **lines}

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
    def sample(self) -> Sample:
        return self.scoring.sample(self.trials, self.run.protocol)

    @cached_property
    def effects(self) -> list[Effect]:
        """A bare transcript tells nothing of the speaker, so it has none."""
        return self.scoring.effects(self.sample, self.domain) if any(INPUTS[self.input]) else []

    @cached_property
    def breakdowns(self) -> dict[str, dict[str, Fields]]:
        return {name: self.scoring.breakdown(self, heading) for name, heading in self.scoring.splits.items()}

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

    @cached_property
    def gate(self) -> Verdict | None:
        verdict = self.scoring.gate(self.sample)
        return Verdict("inconclusive", "the run is incomplete") if verdict and self.incomplete else verdict

    def parts(self) -> dict[str, dict[str, Fields]]:
        """Heading → part → its figures, for each split that says more than the whole does."""
        splits = {heading: self.breakdowns[name] for name, heading in self.scoring.splits.items()}
        if not INPUTS[self.input].hears:
            splits.pop("voice", None)  # all of a group's voices have one transcript
        return {heading: parts for heading, parts in splits.items() if len(parts) > (heading != "dimension")}
