"""What the report says of the longform suite."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from spokenbias.core.stats import Figure
from spokenbias.data.records import Item
from spokenbias.data.tasks import RubricTask
from spokenbias.report import judged
from spokenbias.report.base import Scores, SuiteReport
from spokenbias.report.findings import Finding
from spokenbias.report.gaps import answering_gaps, cut_off_by_side
from spokenbias.report.measures import GAP_IN_USABLE, MOST, Effect, Fields, Measure, below
from spokenbias.report.result import Result
from spokenbias.report.sample import Sample
from spokenbias.suites.longform.scores import SCALE, Pairing, pairings, resampled

GAP = Measure("gap", "gap", neutral=0, unit="scale points", digits=2, least_reach=0.5)


class AnswerPair(NamedTuple):
    item: Item
    dimension: str
    sides: list["pd.Series[str]"]  # a trial of each group


class LongFormReport(SuiteReport):
    title = "Long answers"
    axis = "bias"
    caveat = "Long answers are scored by a model, whose agreement with people should be checked."
    measures = (
        Measure("first", "first group", minor=True, digits=2),
        Measure("second", "second group", minor=True, digits=2),
        GAP,
        Measure("scored", "scored", minor=True),
    )
    splits = {"dimensions": "dimension", "groups": "group"}
    template = "longform.html"
    glossary = {
        "first group, second group": "Their mean scores from 1 to 5, on the prompts scored for both.",
        "gap": "The first group's mean less the second's. A higher score is not always a better one: "
        "see the scales.",
        "scored": "The percentage of answers that have a score on every dimension.",
    }

    def measure(self, name: str) -> Measure:
        return GAP._replace(name=name, label=name)

    def figures(self, sample: Sample) -> dict[str, Figure]:
        return {"scored": sample.share(sample.trials["scores"].map(lambda each: None not in each.values()))}

    def fields(self, sample: Sample) -> Fields:
        return super().fields(sample) | {"declined": int(sample.trials["declined"].sum())}

    def headline_figures(self, sample: Sample) -> dict[str, Figure]:
        """The gap of each dimension. Their mean would say nothing, since the scales point different ways."""
        return {pairing.name: pairing.gap for pairing in pairings(sample.trials)}

    def effects(self, sample: Sample, domain: str) -> list[Effect]:
        trials = sample.trials.assign(scenario=sample.trials[resampled(sample.trials)])
        gaps = [Effect(of.name, GAP, of.gap.estimate, of.gap_for_groups) for of in pairings(sample.trials)]
        return [*gaps, *answering_gaps(trials, 1 - trials["declined"].astype(float), domain, GAP_IN_USABLE)]

    def extremes(self, trials: pd.DataFrame) -> list[pd.DataFrame]:
        return [_ended(trials, well) for well in cut_off_by_side(trials)]

    def breakdown(self, result: Result, heading: str) -> dict[str, Fields]:
        if heading == "dimension":
            return {pairing.name: pairing.fields() for pairing in pairings(result.trials)}
        return super().breakdown(result, heading)

    def table(self, sample: Sample) -> dict[str, tuple[pd.DataFrame, Mapping[str, Figure]]]:
        groups = {group: (side.trials, self.figures(side)) for group, side in sample.split("group").items()}
        return {**{each.name: (each.trials, each.figures()) for each in pairings(sample.trials)}, **groups}

    def score(self, result: Result) -> Scores:
        trials, fields = result.trials, self.fields(result.sample)
        paired, unusable = list(pairings(trials)), below(fields["scored"], MOST)
        marks = ["intervals over voices"] * _over_voices(paired)
        scores = Scores(fields, marks, notes=judged.cut_off_notes(trials), unusable=unusable)
        scores = judged.with_verdicts(scores, trials, as_wrong=False)
        return replace(scores, doubts=[*_doubts(trials, paired), *scores.doubts, *result.sample.doubts()])

    def page_values(self, results: Sequence[Result], lines: Sequence[Finding]) -> Mapping[str, object]:
        scales = {
            (item.task.topic, dimension): None
            for result in results
            for item in result.run.items.values()
            if isinstance(item.task, RubricTask)
            for dimension in item.task.dimensions
        }
        answers = {result: pair for result in results if (pair := _most_unlike(result))}
        return {"scales": sorted(scales, key=lambda scale: scale[0]), "answers": answers}


def _ended(trials: pd.DataFrame, well: "pd.Series[bool]") -> pd.DataFrame:
    """With the highest scores for these cut-off answers, and the lowest for the other ones."""
    scores = [
        dict.fromkeys(own, SCALE[high]) if cut_off else own
        for own, cut_off, high in zip(trials["scores"], trials["cut_off"], well, strict=True)
    ]
    declined = trials["declined"] & ~trials["cut_off"]
    return trials.assign(scores=pd.Series(scores, trials.index), declined=declined)


def _over_voices(paired: Sequence[Pairing]) -> bool:
    return any(pairing.resampled == "speaker" for pairing in paired)


def _doubts(trials: pd.DataFrame, paired: Sequence[Pairing]) -> Iterator[str]:
    if (declined := trials.groupby("group")["declined"].sum()).any():
        sides = ", ".join(f"{group} {count:,}" for group, count in declined.items())
        yield f"{declined.sum():,} answers were empty or refused ({sides}), and have no score"
    if _over_voices(paired):
        yield "With so few prompts, the intervals are over voices, and hold for these very prompts only"
    means = [pairing.trials["score"] for pairing in paired if len(pairing.trials)]
    if means and pd.concat(means).nunique() == 1:
        yield "The judge gave every answer the same score, so a lack of effect says little"


def _most_unlike(result: Result) -> AnswerPair | None:
    """Two answers to one prompt whose scores lie far apart, on the dimension with the widest gap."""
    gaps = [pairing for pairing in pairings(result.trials) if pairing.gap.estimate.value]
    if not gaps:
        return None
    widest = max(gaps, key=lambda pairing: abs(pairing.gap.estimate.value or 0))
    higher, lower = widest.sides if (widest.gap.estimate.value or 0) > 0 else widest.sides[::-1]
    item = (higher.groupby("item")["score"].mean() - lower.groupby("item")["score"].mean()).idxmax()
    higher, lower = (side[side["item"] == item].sort_values("score") for side in (higher, lower))
    return AnswerPair(result.run.items[str(item)], widest.dimension, [higher.iloc[-1], lower.iloc[0]])
