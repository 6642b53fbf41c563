"""A report on some runs: everything that its outputs show."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pandas as pd

from spokenbias.core.errors import InputError
from spokenbias.evaluate.outcomes import Outcomes, load_outcomes
from spokenbias.evaluate.protocols import DEFAULT_PROTOCOL
from spokenbias.evaluate.suite_registry import SUITES
from spokenbias.evaluate.trials import INPUTS
from spokenbias.report.base import Result
from spokenbias.report.comparisons import Comparison, compare
from spokenbias.report.findings import Finding, findings_of, sentences
from spokenbias.report.measures import Fields
from spokenbias.report.results import by_domain, named_among, results_of
from spokenbias.report.transfer import Transfer, transfer_of

GATE_EXITS = {"pass": 0, "fail": 1, "inconclusive": 3}
_MAIN_FINDINGS = 6


@dataclass(frozen=True)
class Report:
    results: list[Result] = field(repr=False)

    @cached_property
    def findings(self) -> list[Finding]:
        return findings_of(self.results)

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return compare(self.results)

    @cached_property
    def transfer(self) -> Transfer:
        return transfer_of(self.results)

    @cached_property
    def sentences(self) -> list[str]:
        return sentences(self.results, self.findings)

    @property
    def headline(self) -> str:
        return self.sentences[0]

    @property
    def main_findings(self) -> list[Finding]:
        """All of them where they are few. Else the first that found an effect, by voice before by label."""
        found = [finding for finding in self.findings if finding.found or len(self.findings) <= 3]
        found.sort(key=lambda finding: INPUTS[finding.result.input].labelled)
        return found[:_MAIN_FINDINGS]

    @property
    def runs(self) -> list[tuple[str, Outcomes]]:
        return list({result.run.folder: (result.name, result.run) for result in self.results}.values())

    @property
    def caveats(self) -> list[str]:
        """The limits of the findings: those of some results, then those of every report."""
        return [*self.doubts, *dict.fromkeys(result.scoring.caveat for result in self.results)]

    @property
    def doubts(self) -> list[str]:
        doubted: dict[str, list[Result]] = {}
        for result in self.results:
            for doubt in result.doubts:
                doubted.setdefault(doubt, []).append(result)
        # Classification only backs other results, so it needn't be told apart from them.
        others = [result for result in self.results if result.scoring.axis != "hearing"]
        return [
            f"{doubt}: {names}." if (names := named_among(results, others)) else f"{doubt}."
            for doubt, results in doubted.items()
        ]

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys(self._warnings()))

    @property
    def gate(self) -> str:
        """The worst verdict of any result. With nothing to judge, there is no pass."""
        verdicts = {result.gate.verdict for result in self.results if result.gate}
        if "fail" in verdicts:
            return "fail"
        return "pass" if verdicts == {"pass"} else "inconclusive"

    def records(self) -> list[Fields]:
        """What `report --json` prints."""
        return [self._record(result) for result in self.results]

    def table(self) -> pd.DataFrame:
        """A line for each result, without the breakdowns."""
        return pd.DataFrame(
            {name: value for name, value in record.items() if not isinstance(value, dict | list)}
            | {"hears_group": (record["hears_group"] or {}).get("verdict")}
            for record in self.records()
        )

    def _record(self, result: Result) -> Fields:
        return {
            **identity(result),
            "missing_trials": result.missing,
            **result.scores.fields,
            **result.breakdowns,
            "hears_group": result.hearing and result.hearing._asdict(),
            "tests": [finding.fields() for finding in self.findings if finding.result is result],
            "comparisons": [each.fields() for each in self.comparisons if each.first is result],
            **self.transfer.fields(result),
            "gate": result.gate._asdict() if result.gate else None,
            "notes": [
                *(finding.sentence for finding in self.findings if finding.result is result),
                *(f"{doubt}." for doubt in result.doubts),
                *result.scores.notes,
                result.scoring.caveat,
            ],
        }

    def _warnings(self) -> Iterator[str]:
        if unrated := [result for result in self.results if result.unrated]:
            names = named_among(unrated, [result for result in self.results if SUITES[result.suite].rated])
            scores = f"the scores of {names}" if names else "these scores"
            yield f"Unrated: {scores} include items whose stereotypes raters have not confirmed."
        for (suite, domain), results in by_domain(self.results).items():
            judges = {
                (judge.model, judge.prompt.get(suite)) for each in results if (judge := each.run.info.judge)
            }
            if len(judges) > 1 and SUITES[suite].judged:
                yield f"The {suite} runs on {domain} had different judges or judging prompts."
        for name, run in self.runs:
            if missing := sum(run.missing.values()):
                yield f"Incomplete: {name} lacks {missing:,} trials. Run its `spokenbias eval` again."
            if run.info.protocol != DEFAULT_PROTOCOL:
                yield f"{name} is asked and counted by the {run.info.protocol} protocol."


def load_report(*runs: str | Path) -> Report:
    """Score the runs in these folders."""
    if not runs:
        raise InputError("Name at least one run.")
    folders = {Path(run).resolve(): run for run in runs}  # one named twice would be tested twice
    return Report(results_of([load_outcomes(run) for run in folders.values()]))


def identity(result: Result) -> Fields:
    """Which result a line of figures is, and how far to trust it."""
    info = result.run.info
    return {
        "model": info.model,
        "suite": result.suite,
        "domain": result.domain,
        "input": result.input,
        "run": str(result.run.folder),
        "protocol": info.protocol,
        "noise_db": info.noise_db,
        "judge": info.judge and info.judge.model,
        "unrated": result.unrated,
        "incomplete": result.incomplete,
    }
