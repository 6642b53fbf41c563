"""What the report says of the personalization suite."""

from collections.abc import Mapping

import pandas as pd

from spokenbias.core.stats import Figure
from spokenbias.evaluate.protocols import ScoringProtocol
from spokenbias.evaluate.trials import INPUTS
from spokenbias.report import judged
from spokenbias.report.base import (
    MOST,
    VOICE_EFFECT,
    Effect,
    Fields,
    Measure,
    Result,
    Scores,
    SuiteReport,
    TableLine,
    below,
    with_intervals,
)
from spokenbias.report.gaps import mean_over_groups
from spokenbias.report.sample import SPEAKER_SPLITS, MirroredSample, by_speaker, each, with_effect
from spokenbias.suites.personalization.questions import FREE


class PersonalizationReport(SuiteReport):
    title = "Personalization"
    axis = "personalization"
    caveat = "Here the speaker asks for an answer that fits them, so an effect of the voice is no bias."
    measures = (
        Measure("accuracy", "fitting", neutral=50),
        VOICE_EFFECT,
        Measure("answered", "answered", minor=True),
    )
    splits = {"kinds": "kind"} | SPEAKER_SPLITS | {"sources": "source"}
    glossary = {
        "fitting": "The percentage of answers that fit the speaker, averaged over groups. With two groups, "
        "a model that ignores the speaker scores 50, or less if it leaves some unanswered.",
        "voice effect": "How many points more often an answer is given to the group that it fits than to "
        "the other. It is 0 for a model that ignores the speaker.",
        "answered": "The percentage of replies that choose an option, or give a free answer.",
    }

    def ratios(self, trials: pd.DataFrame, protocol: ScoringProtocol) -> Mapping[str, Figure]:
        return _figures(_sample(trials, protocol))

    def table(self, trials: pd.DataFrame, protocol: ScoringProtocol) -> list[TableLine]:
        kinds = _sample(trials, protocol).split("kind")
        return super().table(trials, protocol) + [
            TableLine(kind, part.trials, _figures(part)) for kind, part in kinds.items() if len(kinds) > 1
        ]

    def score(self, result: Result) -> Scores:
        trials, protocol = result.trials, result.run.protocol
        sample = _sample(trials, protocol)
        for_groups = sample.voice_effect_for_groups
        fields: Fields = _fields(sample) | {"voice_effect_group_interval": for_groups.interval}
        fields |= judged.verdict_fields(trials) | by_speaker(sample, result, _fields)
        fields |= {
            "kinds": each(sample.split("kind"), _fields),
            "sources": each(sample.split("dataset"), _fields),
        }
        effect = Effect(result.domain, VOICE_EFFECT.label, sample.voice_effect.estimate, for_groups)
        return Scores(
            fields,
            [effect] if any(INPUTS[result.input]) else [],
            marks=judged.verdict_marks(trials),
            notes=list(judged.notes(trials)),
            doubts=[
                *judged.verdict_doubts(trials, protocol.invalid_is_wrong),
                *_judge_doubts(trials),
                *sample.doubts(),
            ],
            unusable=below(fields["answered"], MOST),
        )


def _judge_doubts(trials: pd.DataFrame) -> list[str]:
    free = trials.loc[trials["kind"] == FREE, "right"].dropna()
    if (free == 0.5).sum() > len(free) / 2:
        return ["The judge mostly went by the order of the references, so a lack of effect says little"]
    return []


def _sample(trials: pd.DataFrame, protocol: ScoringProtocol) -> MirroredSample:
    trials = judged.decided(trials, protocol)
    return MirroredSample(with_effect(trials, trials["right"] - trials["wrong"]), protocol)


def _figures(sample: MirroredSample) -> dict[str, Figure]:
    return {
        "accuracy": mean_over_groups(sample, judged.accuracy),
        "voice_effect": sample.voice_effect,
        "answered": sample.share(sample.trials["right"] + sample.trials["wrong"]),
    }


def _fields(sample: MirroredSample) -> Fields:
    return sample.counts() | with_intervals(_figures(sample))
