"""The contract between a suite's scoring and the rest of the report."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd

from spokenbias.core.stats import Figure
from spokenbias.evaluate.protocols import ScoringProtocol
from spokenbias.report.gaps import Gap
from spokenbias.report.measures import GAP, Effect, Fields, Measure, Verdict, with_intervals
from spokenbias.report.sample import Sample

if TYPE_CHECKING:
    from spokenbias.report.findings import Finding
    from spokenbias.report.result import Result

# JSON name → heading
SPLITS = {"groups": "group", "attributes": "attributes", "voices": "voice", "sources": "source"}
SAYS_LITTLE = ", so a lack of effect says little"

_COLUMNS = {"source": "dataset", "context": "context_kind"}  # where a heading is not its column's name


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
    key = ""  # the same in a line, for a terminal, where the labels don't explain themselves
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

    def extremes(self, trials: pd.DataFrame) -> list[pd.DataFrame]:
        """The trials as they would be if every reply that was cut off had ended one way, for each way."""
        return []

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

    def page_values(self, results: Sequence["Result"], lines: Sequence["Finding"]) -> Mapping[str, object]:
        """What its template needs as `extras`. `lines` are the results' in the ranking."""
        return {}
