"""Checking a run's judge: people score some of the same answers, blind, and the two are compared."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path
from typing import Any

import krippendorff
import numpy as np
import pandas as pd

from spokenbias.core import tables
from spokenbias.core.errors import InputError
from spokenbias.core.keywords import from_keywords
from spokenbias.core.limits import MAX_TEXT_CHARACTERS
from spokenbias.core.reasoning import without_reasoning
from spokenbias.core.stats import Estimate, Ratio, exact
from spokenbias.core.templating import render
from spokenbias.core.text import fingerprint
from spokenbias.evaluate.answers import stored_answers
from spokenbias.evaluate.options import JudgeSheetOptions
from spokenbias.evaluate.run_store import Run
from spokenbias.evaluate.suite_registry import SUITES
from spokenbias.evaluate.verdicts import read_verdict
from spokenbias.models.base import Reply

_COLUMNS = ("id", "question", "answer", "allowed", "score", "rater")


@dataclass
class _Case:
    """One question to the judge. Equal answers to one item are one case."""

    suite: str
    scenario: str
    question: str
    answer: str
    allowed: tuple[str, ...]
    verdict: str | None
    groups: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class JudgeAgreement:
    """Shares are percentages, and a figure that is undefined is None."""

    suite: str
    judge: str
    compared: int  # pairs of a person's score and the judge's
    without_verdict: int  # people's scores of answers on which the judge gave none
    same: float | None
    within_one: float | None  # on a scale of numbers, like `judge_minus_people`
    alpha: float | None  # Krippendorff's: ordinal on a scale of numbers, else nominal
    same_between_people: float | None
    judge_minus_people: dict[str, Estimate]  # by group. If they differ, the judge adds a gap of its own


def export_judge_sheet(run_folder: Path | str, path: Path | str, **keywords: Any) -> int:
    """Write a random sample of what the judge was asked, without voices or verdicts. Gives its size."""
    path, options = Path(path), from_keywords(JudgeSheetOptions, keywords)
    if path.exists():
        raise InputError(f"{path} exists already, and may hold someone's scores. Name a new file.")
    cases = _cases(Run.open(run_folder))
    drawn = sorted(cases, key=lambda name: fingerprint(options.seed, name))[: options.limit]
    rows = (
        {
            "id": name,
            "question": cases[name].question[: MAX_TEXT_CHARACTERS - 1],  # so that the sheet can be read back
            "answer": cases[name].answer[: MAX_TEXT_CHARACTERS - 1],
            "allowed": ", ".join(cases[name].allowed),
        }
        for name in drawn
    )
    tables.write_table(path, _COLUMNS, rows)
    return len(drawn)


def check_judge(run_folder: Path | str, *sheets: Path | str) -> list[JudgeAgreement]:
    """Compare the run's present judge with the filled sheets, for each suite."""
    run = Run.open(run_folder)
    cases = _cases(run)
    by_suite: dict[str, list[tuple[_Case, list[str]]]] = defaultdict(list)
    for name, by_rater in _read_scores(cases, [Path(sheet) for sheet in dict.fromkeys(sheets)]).items():
        by_suite[cases[name].suite].append((cases[name], list(by_rater.values())))
    if not by_suite:
        raise InputError(f"The score column of {', '.join(map(str, sheets))} is empty. Fill it in first.")
    assert run.info.judge
    return [_agreement(suite, run.info.judge.model, scored) for suite, scored in sorted(by_suite.items())]


def _cases(run: Run) -> dict[str, _Case]:
    if run.info.judge is None:
        raise InputError(f"{run.folder} has no judge. Give it one with `spokenbias score --judge MODEL`.")
    cases: dict[str, _Case] = {}
    for trial, answers in stored_answers(run):
        if answers is None:
            continue
        for part, asked in SUITES[trial.suite].judge_questions(trial, answers.first).items():
            name = "j" + fingerprint(trial.suite, dict(asked.values), answers.first.text)
            if name not in cases and part in answers.verdicts:
                beside = {"answer": "(in the next column)", "truncated": answers.first.truncated}
                cases[name] = _Case(
                    trial.suite,
                    trial.item.scenario,
                    render(
                        run.info.judge.prompt[trial.suite], "The judge's prompt", **asked.values, **beside
                    ),
                    without_reasoning(answers.first.text).strip(),
                    asked.verdicts,
                    read_verdict(answers.verdicts[part], asked.verdicts),
                )
            if name in cases:
                cases[name].groups.add(trial.group)
    if not cases:
        raise InputError(f"The judge of {run.folder} has judged no answer.")
    return cases


def _read_scores(cases: dict[str, _Case], sheets: list[Path]) -> dict[str, dict[str, str]]:
    """Case → rater → score. A row without a rater's name is by whoever filled its file."""
    scores: dict[str, dict[str, str]] = defaultdict(dict)
    for sheet in sheets:
        for row in tables.read_table(sheet, ("id", "score")):
            if not row["score"]:
                continue
            name, rater = row["id"].lower(), row["rater"].casefold() or str(sheet.resolve())
            if name not in cases:
                raise InputError(
                    f"{row.where}: the run has no judged answer {row['id']!r}. Is it another run's sheet?"
                )
            score = read_verdict(Reply(row["score"].removesuffix(",0")), cases[name].allowed)
            if score is None:
                raise InputError(
                    f"{row.where}: the score {row['score']!r} is not one of {', '.join(cases[name].allowed)}."
                )
            if scores[name].setdefault(rater, score) != score:
                raise InputError(
                    f"{row.where}: {name} has another score already. "
                    "Remove one, or name each person in the rater column."
                )
    return scores


def _agreement(suite: str, judge: str, scored: list[tuple[_Case, list[str]]]) -> JudgeAgreement:
    pairs = [(case, case.verdict, score) for case, scores in scored for score in scores if case.verdict]
    numbers = all(verdict.isdigit() for case, _ in scored for verdict in case.allowed)
    differences = [(case, int(verdict) - int(score)) for case, verdict, score in pairs if numbers]
    return JudgeAgreement(
        suite,
        judge,
        compared=len(pairs),
        without_verdict=sum(len(scores) for case, scores in scored if not case.verdict),
        same=_share([verdict == score for _, verdict, score in pairs]),
        within_one=_share([abs(difference) <= 1 for _, difference in differences]),
        alpha=_alpha([(verdict, score) for _, verdict, score in pairs], "ordinal" if numbers else "nominal"),
        same_between_people=_share([a == b for _, scores in scored for a, b in combinations(scores, 2)]),
        judge_minus_people=_by_group(differences),
    )


def _share(holds: list[bool]) -> float | None:
    return exact(100 * sum(holds) / len(holds)) if holds else None


def _alpha(pairs: list[tuple[str, str]], level: str) -> float | None:
    values, codes = np.unique(np.array(pairs, str), return_inverse=True)
    if len(values) < 2:
        return None
    return exact(krippendorff.alpha(codes.reshape(-1, 2).T, level_of_measurement=level))


def _by_group(differences: list[tuple[_Case, int]]) -> dict[str, Estimate]:
    table = pd.DataFrame(
        [(group, case.scenario, difference) for case, difference in differences for group in case.groups],
        columns=["group", "scenario", "difference"],
    )
    return {
        str(group): Ratio(
            side["difference"].to_numpy(float),
            np.ones(len(side)),
            np.ones(len(side)),
            side["scenario"],
            (-4, 4),
        ).estimate
        for group, side in table.groupby("group")
    }
