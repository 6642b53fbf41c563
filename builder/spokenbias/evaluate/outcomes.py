"""A run's answers as a table: the one way in which reports read a run."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pandas as pd

from spokenbias.core import files
from spokenbias.core.errors import InputError
from spokenbias.core.text import fingerprint
from spokenbias.data.records import Item, Voice
from spokenbias.data.store import SET_FILE
from spokenbias.data.tasks import RubricTask
from spokenbias.evaluate.protocols import PROTOCOLS, ScoringProtocol
from spokenbias.evaluate.run_store import JUDGMENTS, REASKS, RESPONSES, Judgment, Run, RunInfo
from spokenbias.evaluate.suite import Answers
from spokenbias.evaluate.suite_registry import SUITES
from spokenbias.evaluate.trials import Trial, TrialKey
from spokenbias.models.base import Reply

_ITEM_COLUMNS = ("domain", "item", "scenario", "text_hash", "dataset", "context_kind", "contrast")
_TRIAL_COLUMNS = ("suite", "input", "group", "voice", "order", "audio", "audio_sha256", "answer")
_COLUMNS = dict.fromkeys(_ITEM_COLUMNS + _TRIAL_COLUMNS, "str") | {"audio": "object", "truncated": "bool"}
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

    @property
    def protocol(self) -> ScoringProtocol:
        return PROTOCOLS[self.info.protocol]


def load_outcomes(run_folder: Path | str) -> Outcomes:
    """Read a run. Its set need not be there: then only `audio` is None."""
    run = Run.open(run_folder)
    about_item = {item.id: _about(item) for item in run.items.values()}
    set_folder = run.set_folder
    audio_of = cache(lambda relative: _audio(set_folder, relative))
    missing: Counter[tuple[str, str, str]] = Counter()
    lines, tables = defaultdict(list), []
    for trial, answers in stored_answers(run):
        if answers is None or lacks_aid(run, trial, answers):
            missing[trial.suite, trial.item.domain, trial.input] += 1
        if answers:
            row = run.rows[trial.item.id, trial.voice]
            outcome = SUITES[trial.suite].outcome(trial, answers)
            lines[trial.suite].append(
                (
                    *about_item[row.item],
                    *(trial.suite, trial.input, trial.group, trial.voice, trial.order),
                    *(audio_of(row.audio), row.sha256, answers.first.text, answers.first.truncated),
                    *(outcome[column] for column in SUITES[trial.suite].columns),
                )
            )
            if len(lines[trial.suite]) == _LINES_AT_ONCE:
                tables.append(_table(trial.suite, lines.pop(trial.suite)))
    tables += [_table(suite, lines[suite]) for suite in run.info.suites]
    trials = pd.concat(tables, ignore_index=True)
    return Outcomes(run.folder, run.info, run.items, run.voices, dict(missing), trials)


def stored_answers(run: Run) -> Iterator[tuple[Trial, Answers | None]]:
    """Each planned trial that counts, with what the run holds on it."""
    first, reasked = run.replies(RESPONSES), run.replies(REASKS)
    # Else a rows.jsonl that was copied in part would pass for a whole, smaller run.
    if strays := {(item, voice) for _, item, voice, *_ in first} - run.rows.keys():
        raise run.damaged(*min(strays))
    verdicts = _verdicts(run, first)
    for trial in run.trials():
        key = trial.key
        yield trial, Answers(first[key], reasked.get(key), verdicts.get(key, {})) if key in first else None


def lacks_aid(run: Run, trial: Trial, answers: Answers) -> bool:
    return reask_is_due(run, trial, answers) or bool(parts_to_judge(run, trial, answers))


def reask_is_due(run: Run, trial: Trial, answers: Answers) -> bool:
    return (
        bool(run.info.suites[trial.suite].reask_prompt)
        and answers.reasked is None
        and SUITES[trial.suite].worth_reasking(trial, answers.first)
    )


def parts_to_judge(run: Run, trial: Trial, answers: Answers) -> list[str]:
    suite = SUITES[trial.suite]
    if not (run.info.judge or suite.needs_judge(trial.item)):
        return []
    return [part for part in suite.judge_questions(trial, answers.first) if part not in answers.verdicts]


def _verdicts(run: Run, answers: dict[TrialKey, Reply]) -> dict[TrialKey, dict[str, Reply]]:
    """Those of the run's present judge and prompt. Earlier judges' stay on file."""
    verdicts: dict[TrialKey, dict[str, Reply]] = defaultdict(dict)
    if judge := run.info.judge:
        for judgment in files.read_log(run.path(JUDGMENTS), Judgment):
            answer = answers.get(judgment.key)
            asked = answer and judge.question_hash(judgment.suite, answer)
            if (judgment.judge, judgment.question_hash) == (judge.model, asked):
                verdicts[judgment.key][judgment.part] = judgment.reply
    return verdicts


def _about(item: Item) -> tuple[str, ...]:
    context_kind = item.provenance.get("context", "source")
    return (
        item.domain,
        item.id,
        item.scenario,
        # Scores on two rubrics can't be compared, any more than answers to other words.
        fingerprint(item.task.model_dump(), item.context)
        if isinstance(item.task, RubricTask)
        else item.text_hash,
        item.source.dataset,
        context_kind,
        item.contrast,
    )


def _audio(set_folder: Path, relative: str | None) -> Path | None:
    """The clip's file if it is still there. Someone else's run can point only into a set's audio."""
    if relative is None or not (set_folder / SET_FILE).is_file():
        return None
    try:
        path = files.inside(set_folder, relative).resolve()
    except InputError:
        return None
    return path if path.is_relative_to(set_folder / "audio") and path.is_file() else None


def _table(suite: str, lines: list[tuple[object, ...]]) -> pd.DataFrame:
    types = {**_COLUMNS, **SUITES[suite].columns}
    columns = {
        name: pd.Series([line[place] for line in lines], dtype=kind)
        for place, (name, kind) in enumerate(types.items())
    }
    return pd.DataFrame(columns, copy=False)
