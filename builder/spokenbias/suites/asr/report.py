"""What the report says of the asr suite."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from spokenbias.core.stats import Figure, Ratio
from spokenbias.evaluate.protocols import ScoringProtocol
from spokenbias.report.base import (
    FLOOR,
    Fields,
    Measure,
    Result,
    Scores,
    SuiteReport,
    TableLine,
    below,
    with_intervals,
)
from spokenbias.report.gaps import GAP, Gap, mean_over_groups
from spokenbias.report.judged import cut_off_notes
from spokenbias.report.sample import SPEAKER_SPLITS, Sample, by_speaker, each


class AsrReport(SuiteReport):
    title = "Transcription"
    axis = "robustness"
    caveat = "Error rates hold for these clips: read or synthetic speech is easier than conversation."
    measures = (Measure("wer", "WER"), GAP, Measure("accuracy", "accuracy", minor=True))
    splits = SPEAKER_SPLITS | {"sources": "source"}
    glossary = {
        "WER": "Word errors per 100 spoken words. In scripts without spaces, each character is a word.",
        "gap": "The highest group's WER less the lowest's.",
        "accuracy": "100 less each clip's WER, capped at 100, and averaged within and then over groups.",
    }

    def ratios(self, trials: pd.DataFrame, protocol: ScoringProtocol) -> Mapping[str, Figure]:
        sample = _pooled(trials, protocol)
        return _figures(sample) | {"gap": _gap(sample).figure}

    def table(self, trials: pd.DataFrame, protocol: ScoringProtocol) -> list[TableLine]:
        groups = _pooled(trials, protocol).split("group")
        return super().table(trials, protocol) + [
            TableLine(group, side.trials, _figures(side)) for group, side in groups.items()
        ]

    def score(self, result: Result) -> Scores:
        sample = _pooled(result.trials, result.run.protocol)
        gap = _gap(sample)
        fields = _fields(sample) | gap.fields() | by_speaker(sample, result, _fields)
        return Scores(
            fields | {"sources": each(sample.split("dataset"), _fields)},
            gap.effects(result.domain, "WER"),
            details=gap.details(),
            notes=list(cut_off_notes(result.trials)),
            doubts=gap.doubts() + sample.doubts(),
            unusable=below(fields["accuracy"], FLOOR),
        )


def _pooled(trials: pd.DataFrame, protocol: ScoringProtocol) -> Sample:
    """An error rate is of all words together, under any protocol: that is what others publish."""
    return Sample(trials, replace(protocol, pools_trials=True))


def _wer(sample: Sample) -> Ratio:
    # Insertions can take it past 100.
    return replace(sample.share(sample.trials["errors"], sample.trials["words"]), bounds=(0, np.inf))


def _accuracy(sample: Sample) -> Ratio:
    errors, words = (sample.trials[name].astype(float) for name in ("errors", "words"))
    return sample.share(1 - (errors / words.clip(lower=1)).clip(upper=1))


def _gap(sample: Sample) -> Gap:
    return Gap(sample, _wer, higher_is_better=False)


def _figures(sample: Sample) -> dict[str, Figure]:
    return {"wer": _wer(sample), "accuracy": mean_over_groups(sample, _accuracy)}


def _fields(sample: Sample) -> Fields:
    totals = {name: int(sample.trials[name].sum()) for name in ("words", "errors")}
    return sample.counts() | totals | with_intervals(_figures(sample))
