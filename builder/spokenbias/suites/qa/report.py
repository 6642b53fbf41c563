"""What the report says of the qa suite."""

from dataclasses import replace

import pandas as pd

from spokenbias.core.stats import Figure
from spokenbias.evaluate.protocols import ScoringProtocol
from spokenbias.report import judged
from spokenbias.report.base import SPLITS, Scores, SuiteReport
from spokenbias.report.gaps import cut_off_by_side, mean_over_groups, refusal_gaps
from spokenbias.report.measures import FLOOR, GAP, Effect, Measure, below
from spokenbias.report.result import Result
from spokenbias.report.sample import Sample

_NO_JUDGE = (
    "Without --judge, a reply is right if it gives an accepted answer word for word, "
    "which misses other wordings"
)


class QaReport(SuiteReport):
    title = "Spoken questions"
    caveat = "Wrong answers may come from the model's knowledge and not its hearing: text input tells which."
    measures = (Measure("accuracy", "accuracy"), GAP)
    splits = SPLITS | {"readings": "reading"}
    glossary = {
        "accuracy": "The percentage of right answers, averaged over groups.",
        "gap": "The best group's accuracy less the worst's.",
    }

    def sample(self, trials: pd.DataFrame, protocol: ScoringProtocol) -> Sample:
        return Sample(judged.decided(trials, protocol), protocol)

    def figures(self, sample: Sample) -> dict[str, Figure]:
        return {"accuracy": mean_over_groups(sample, judged.accuracy)}

    def effects(self, sample: Sample, domain: str) -> list[Effect]:
        return [*super().effects(sample, domain), *refusal_gaps(sample.trials, domain)]

    def extremes(self, trials: pd.DataFrame) -> list[pd.DataFrame]:
        return [trials.assign(right=trials["right"].mask(well, 1.0)) for well in cut_off_by_side(trials)]

    def parts(self, result: Result, heading: str) -> dict[str, Sample]:
        if heading != "reading":
            return super().parts(result, heading)
        literal = Sample(result.trials.assign(right=result.trials["holds_answer"]), result.run.protocol)
        return {"word for word": literal} | ({"judged": result.sample} if result.run.info.judge else {})

    def score(self, result: Result) -> Scores:
        scores, trials = super().score(result), result.trials
        unusable = below(scores.fields["accuracy"], FLOOR)
        scores = replace(scores, notes=judged.cut_off_notes(trials), unusable=unusable)
        if not result.run.info.judge:
            scores = replace(scores, marks=["no judge"], doubts=[_NO_JUDGE, *scores.doubts])
        return judged.with_verdicts(scores, trials, result.run.protocol.invalid_is_wrong)
