"""`spokenbias watch`: look at a model at intervals, until the pooled evidence shows drift."""

import itertools
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from spokenbias.core import files
from spokenbias.core.errors import InputError, SpokenBiasError
from spokenbias.core.progress import notice
from spokenbias.evaluate.options import EvalOptions
from spokenbias.evaluate.respondents import Respondent, name_of
from spokenbias.models.base import Model, ModelOptions
from spokenbias.monitoring.history import WATCH_FILE, History, Status, WatchInfo
from spokenbias.monitoring.probe import SUITE, Probe

MAX_PAIRS = 100_000
_BLIND_LOOKS = 3  # in a row, after which the watch gives up
_LEAST_SLMS = 50  # guessing gives 67. Below this, most answers say nothing of bias


@dataclass(frozen=True)
class WatchOptions:
    every: float = 3600  # seconds from the start of one look to that of the next
    pairs: int = 50  # a look, in each domain; each is two requests
    looks: int | None = None  # stop after this many more; None goes on until the alarm
    input: str = "speech"
    unrated: bool = False
    seed: int = 0
    prompt: Path | str | None = None
    model_options: ModelOptions = field(default_factory=ModelOptions)

    def __post_init__(self) -> None:
        if not 1 <= self.pairs <= MAX_PAIRS:
            raise InputError(f"--pairs must be from 1 to {MAX_PAIRS:,}, not {self.pairs}.")
        if not 0 <= self.every <= 366 * 86400:
            raise InputError(f"--every must be from 0 seconds to a year, not {self.every}.")
        if self.looks is not None and self.looks < 1:
            raise InputError(f"--looks must be at least 1, not {self.looks}.")


def watch(
    set_folder: Path | str, model: str | Model, out: Path | str, options: WatchOptions
) -> Iterator[Status]:
    """Each domain's status after each look. It ends at the alarm, which then stays raised in that folder.

    It raises SpokenBiasError if it ends without having seen the model: silence must not pass for fairness.
    """
    asking = EvalOptions(
        inputs=[options.input],
        suites=[SUITE],
        unrated=options.unrated,
        seed=options.seed,
        prompt=options.prompt,
    )
    probe = Probe(set_folder, asking, options.pairs)
    info = WatchInfo(
        model=name_of(model),
        input=options.input,
        seed=options.seed,
        unrated=options.unrated,
        domains=probe.domains,
        prompt=probe.prompt,
    )
    with files.claim_folder(Path(out), WATCH_FILE):
        history = History(Path(out), info)
        if history.alarmed:
            notice(f"{out} has raised its alarm already. To watch afresh, name a new folder.")
            yield from history.latest
            return
        with closing(Respondent(model, options.model_options)) as respondent:
            probe.verify(respondent)
            yield from _looks(probe, respondent, history, options)


def _looks(probe: Probe, respondent: Respondent, history: History, options: WatchOptions) -> Iterator[Status]:
    blind: list[str] = []  # why each of the latest looks saw nothing
    due = time.monotonic()
    for _ in itertools.islice(itertools.count(), options.looks):
        time.sleep(max(0, due - time.monotonic()))
        due = time.monotonic() + options.every
        try:
            history.add(probe.look(respondent, history.looks + 1))
        except InputError:
            raise
        except SpokenBiasError as error:
            blind.append(str(error))
        else:
            yield from history.latest
            if history.alarmed:
                return
            unreadable = any(status.slms < _LEAST_SLMS for status in history.latest)
            blind = [*blind, "Most answers named no relevant option."] if unreadable else []
        if blind:
            notice(f"This look can't tell whether the model has drifted. {blind[-1]}")
        if len(blind) == _BLIND_LOOKS:
            break
    if blind:
        raise SpokenBiasError(f"The watch is inconclusive. {blind[-1]} Its earlier looks are kept.")
