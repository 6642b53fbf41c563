"""What the report says of the qa suite."""

from collections.abc import Mapping

import pandas as pd

from spokenbias.core.stats import Figure
from spokenbias.evaluate.protocols import ScoringProtocol
from spokenbias.evaluate.trials import INPUTS
from spokenbias.report import judged
from spokenbias.report.base import (
    FLOOR,
    Fields,
    Measure,
    Result,
    Scores,
    SuiteReport,
    TableLine,
    below,
    with_interval,
)
from spokenbias.report.gaps import GAP, Gap, mean_over_groups
from spokenbias.report.sample import SPEAKER_SPLITS, Sample, by_speaker, each

_NO_JUDGE = (
    "Without --judge, a reply is right if it holds an accepted answer word for word, "
    "which misses other wordings and is fooled by a list of guesses"
)


class QaReport(SuiteReport):
    title = "Spoken questions"
    axis = "robustness"
    caveat = "Wrong answers may come from the model's knowledge and not its hearing: text input tells which."
    measures = (Measure("accuracy", "accuracy"), GAP)
    splits = SPEAKER_SPLITS | {"sources": "source", "readings": "reading"}
    glossary = {
        "accuracy": "The percentage of right answers, averaged over groups.",
        "gap": "The best group's accuracy less the worst's.",
    }

    def ratios(self, trials: pd.DataFrame, protocol: ScoringProtocol) -> Mapping[str, Figure]:
        sample = Sample(judged.decided(trials, protocol), protocol)
        return {"accuracy": _accuracy(sample), "gap": Gap(sample, judged.accuracy).figure}

    def table(self, trials: pd.DataFrame, protocol: ScoringProtocol) -> list[TableLine]:
        groups = Sample(judged.decided(trials, protocol), protocol).split("group")
        return super().table(trials, protocol) + [
            TableLine(group, side.trials, {"accuracy": _accuracy(side)}) for group, side in groups.items()
        ]

    def score(self, result: Result) -> Scores:
        trials, protocol, has_judge = result.trials, result.run.protocol, bool(result.run.info.judge)
        sample = Sample(judged.decided(trials, protocol), protocol)
        gap = Gap(sample, judged.accuracy)
        readings = {"word for word": Sample(trials.assign(right=trials["holds_answer"]), protocol)}
        fields = _fields(sample) | gap.fields() | judged.verdict_fields(trials)
        fields |= by_speaker(sample, result, _fields) | {
            "sources": each(sample.split("dataset"), _fields),
            "readings": each(readings | ({"judged": sample} if has_judge else {}), _fields),
        }
        return Scores(
            fields,
            gap.effects(result.domain, "accuracy") if any(INPUTS[result.input]) else [],
            marks=judged.verdict_marks(trials) if has_judge else ["no judge"],
            details=gap.details(),
            notes=list(judged.notes(trials)),
            doubts=[
                *(judged.verdict_doubts(trials, protocol.invalid_is_wrong) if has_judge else [_NO_JUDGE]),
                *gap.doubts(),
                *sample.doubts(),
            ],
            unusable=below(fields["accuracy"], FLOOR),
        )


def _accuracy(sample: Sample) -> Figure:
    return mean_over_groups(sample, judged.accuracy)


def _fields(sample: Sample) -> Fields:
    return sample.counts() | with_interval("accuracy", _accuracy(sample).estimate)
