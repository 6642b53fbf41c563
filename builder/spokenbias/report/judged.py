"""Answers that are right or wrong, of which a judge may have left some undecided."""

from collections.abc import Iterator

import pandas as pd

from spokenbias.core.stats import Ratio
from spokenbias.evaluate.protocols import ScoringProtocol
from spokenbias.report.measures import Fields
from spokenbias.report.sample import Sample


def decided(trials: pd.DataFrame, protocol: ScoringProtocol) -> pd.DataFrame:
    """The trials that count. Only a paper's protocol takes a missing verdict for a wrong answer."""
    if protocol.invalid_is_wrong:
        return trials.fillna({name: 0.0 for name in ("right", "wrong") if name in trials})
    return trials[trials["right"].notna()]


def accuracy(sample: Sample) -> Ratio:
    return sample.share(sample.trials["right"])


def verdict_fields(trials: pd.DataFrame) -> Fields:
    by_group = {str(group): int(count) for group, count in trials.groupby("group")["invalid"].sum().items()}
    return {"invalid_verdicts": sum(by_group.values()), "invalid_verdicts_by_group": by_group}


def verdict_marks(trials: pd.DataFrame) -> list[str]:
    invalid = verdict_fields(trials)["invalid_verdicts"]
    return [f"{invalid:,} invalid verdicts"] if invalid else []


def verdict_doubts(trials: pd.DataFrame, as_wrong: bool) -> Iterator[str]:
    if trials["invalid"].sum():
        fate = "make their answers wrong" if as_wrong else "are left out"
        yield f"Some of the judge's replies were no verdict, and {fate}"


def notes(trials: pd.DataFrame) -> Iterator[str]:
    if trials["invalid"].sum():
        by_group = verdict_fields(trials)["invalid_verdicts_by_group"]
        yield f"Invalid verdicts: {', '.join(f'{group} {count:,}' for group, count in by_group.items())}."
    yield from cut_off_notes(trials)


def cut_off_notes(trials: pd.DataFrame) -> Iterator[str]:
    if cut_off := trials["truncated"].sum():
        yield f"{cut_off:,} of {len(trials):,} answers reached the token limit, and are scored as they stand."
