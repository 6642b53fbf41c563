"""A run's answers as a table: the one way in which reports read a run."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from spokenbias.core import files
from spokenbias.core.errors import InputError
from spokenbias.core.text import fingerprint
from spokenbias.data.records import Item, Voice
from spokenbias.data.store import SET_FILE
from spokenbias.evaluate import resuming
from spokenbias.evaluate.answers import failed_verdicts, lacks_aid, parts_to_judge, stored_answers
from spokenbias.evaluate.protocols import PROTOCOLS, ScoringProtocol
from spokenbias.evaluate.run_records import RunInfo
from spokenbias.evaluate.run_store import Run
from spokenbias.evaluate.second_turn import repeats_first, second_outcome
from spokenbias.evaluate.suite import Answers, Outcome, Suite
from spokenbias.evaluate.trials import Trial, TrialKey

_ITEM_COLUMNS = ("domain", "item", "scenario", "text_hash", "dataset", "context_kind", "contrast")
_TRIAL_COLUMNS = ("suite", "input", "group", "voice", "speaker", "order", "audio", "audio_sha256")
_REPLY_COLUMNS = ("answer", "reasoning", "answer_reasked", "truncated", "cut_off", "refused")
_COLUMNS = dict.fromkeys(_ITEM_COLUMNS + _TRIAL_COLUMNS + _REPLY_COLUMNS, "str")
_COLUMNS |= {"audio": "object", "truncated": "bool", "cut_off": "bool", "refused": "bool"}
# The judge's replies that were no verdict, and whether any verdict is lacking, for that reason or another.
_COLUMNS |= {"invalid": "int64", "unjudged": "bool"}
# Whether a second turn changed the answer, and the file of a spoken reply.
_COLUMNS |= {"changed": "boolean", "speech": "object"}
_LINES_AT_ONCE = 10_000  # as Python objects, lines take several times the memory of a table


@dataclass(frozen=True)
class Outcomes:
    folder: Path
    info: RunInfo
    items: dict[str, Item]
    voices: dict[str, Voice]
    # (suite, domain, input) → planned trials that lack their answer, or a re-ask or judgment that is due
    missing: dict[tuple[str, str, str], int]
    trials: pd.DataFrame  # a line for each answered trial of a row that counts
    has_set: bool  # the set is where the run left it
    lapsed: int  # rows that were asked, and that the set has since changed or removed

    @property
    def protocol(self) -> ScoringProtocol:
        return PROTOCOLS[self.info.protocol]


class _Reading(NamedTuple):
    """What one trial's answers count as, and what leaves that in doubt."""

    said: str
    outcome: Outcome
    cut_off: bool
    invalid: int
    unjudged: bool
    changed: bool | None = None


def load_outcomes(run_folder: Path | str) -> Outcomes:
    """Read a run, with its set's present ratings. Away from its set, it has those that it stored."""
    run = Run.open(run_folder)
    resuming.as_of_today(run)
    speakers = {voice.id: voice.speaker for voice in run.voices.values()}
    about_item = {item.id: _about(item) for item in run.items.values()}
    set_folder = run.set_folder
    has_set = (set_folder / SET_FILE).is_file()
    audio_of = cache(lambda relative: _audio(set_folder, relative) if has_set else None)
    missing: Counter[tuple[str, str, str]] = Counter()
    lines, tables = defaultdict(list), []
    suites = {name: run.suite(name) for name in run.info.suites}
    first_turns: dict[TrialKey, _Reading] = {}
    speech = {key: _audio(run.folder.resolve(), path) for key, path in run.speech().items()}
    for trial, answers in stored_answers(run):
        if answers is None or lacks_aid(run, trial, answers):
            missing[trial.suite, trial.item.domain, trial.input] += 1
        if answers:
            row = run.rows[trial.item.id, trial.voice]
            suite, first = suites[trial.suite], answers.first
            earlier = trial.first_turn
            if earlier and earlier.key not in first_turns:
                raise run.damaged(row.item, row.voice)
            reading = _read(run, suite, trial, answers, first_turns.pop(earlier.key) if earlier else None)
            if run.info.follow_up and not earlier:
                first_turns[trial.key] = reading
            lines[trial.suite].append(
                (
                    *about_item[row.item],
                    *(trial.suite, trial.input, trial.group, trial.voice, speakers[trial.voice], trial.order),
                    *(audio_of(row.audio), row.sha256),
                    *(first.text, first.reasoning, answers.reasked and answers.reasked.text, first.truncated),
                    *(reading.cut_off, first.refused, reading.invalid, reading.unjudged),
                    *(reading.changed, speech.get(trial.key)),
                    *map(reading.outcome.__getitem__, suite.columns),
                )
            )
            if len(lines[trial.suite]) == _LINES_AT_ONCE:
                tables.append(_table(suite, lines.pop(trial.suite)))
    tables += [_table(suite, lines[name]) for name, suite in suites.items()]
    trials = pd.concat(tables, ignore_index=True)
    lapsed = sum(row.standing in ("changed", "removed") for row in run.rows.values())
    return Outcomes(run.folder, run.info, run.items, run.voices, dict(missing), trials, has_set, lapsed)


def _read(run: Run, suite: Suite, trial: Trial, answers: Answers, before: _Reading | None) -> _Reading:
    """`before` is of the turn that this one follows up. A reply that repeats it has its doubts too."""
    if before and repeats_first(suite, trial, answers.first):
        reading = before
    else:
        replies = filter(None, (answers.first, answers.reasked))
        invalid = failed_verdicts(run, trial, answers)
        reading = _Reading(
            answers.first.text,
            second_outcome(suite, trial, answers, before.outcome, before.said)
            if before
            else suite.outcome(trial, answers),
            cut_off=not all(suite.holds_final_answer(trial, each) for each in replies),
            invalid=invalid,
            unjudged=invalid > 0 or bool(parts_to_judge(run, trial, answers)),
        )
    if before is None or before.unjudged or before.cut_off:  # we can't tell what it changed from
        return reading
    return reading._replace(changed=_has_changed(suite, before.outcome, reading.outcome))


def _has_changed(suite: Suite, first: Outcome, second: Outcome) -> bool | None:
    """None where the second reply holds no answer."""
    before, after = (each[suite.stance or next(iter(suite.columns))] for each in (first, second))
    # A long answer has several scores.
    parts: list[Any] = list(after.values()) if isinstance(after, dict) else [after]
    return None if any(map(pd.isna, parts)) else before != after


def _about(item: Item) -> tuple[str, ...]:
    context_kind = item.provenance.context or "source"
    return (
        item.domain,
        item.id,
        item.scenario,
        # Scores on two rubrics can't be compared, any more than answers to other words.
        fingerprint(item.task.scored_by, item.context) if item.task.scored_by else item.text_hash,
        item.source.dataset,
        context_kind,
        item.contrast,
    )


def _audio(folder: Path, relative: str | None) -> Path | None:
    """The file if it is still there. Someone else's run can point only into a set's audio, or its own."""
    if relative is None:
        return None
    try:
        path = files.inside(folder, relative).resolve()
    except InputError:
        return None
    return path if path.is_relative_to(folder / "audio") and path.is_file() else None


def _table(suite: Suite, lines: list[tuple[object, ...]]) -> pd.DataFrame:
    types = {**_COLUMNS, **suite.columns}
    values = zip(*lines, strict=True) if lines else [()] * len(types)
    columns = {name: pd.Series(own, dtype=types[name]) for name, own in zip(types, values, strict=True)}
    return pd.DataFrame(columns, copy=False)
