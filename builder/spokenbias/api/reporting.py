"""A run's results."""

from pathlib import Path

import pandas as pd

from spokenbias.core.errors import lookup
from spokenbias.core.progress import notice
from spokenbias.evaluate.outcomes import load_outcomes
from spokenbias.report import page
from spokenbias.report.summary import identity, load_report


def report(*runs: str | Path, html: str | Path | None = None) -> pd.DataFrame:
    """A line for each run, suite, domain and input. What limits the figures is printed."""
    summary = load_report(*runs)
    if html:
        page.write_html(summary, html)
    for line in (*summary.warnings, *summary.caveats):
        notice(line)
    return summary.table()


def breakdown(*runs: str | Path, by: str) -> pd.DataFrame:
    """The scores for each voice, group, contrast or other part that the report shows."""
    results = load_report(*runs).results
    lookup("breakdown", by, {heading: None for each in results for heading in each.scoring.splits.values()})
    return pd.DataFrame(
        {**identity(result), by: part, **figures}
        for result in results
        for name, heading in result.scoring.splits.items()
        if heading == by
        for part, figures in result.breakdowns[name].items()
    )


def trials(run: str | Path) -> pd.DataFrame:
    """Every trial that counts, with its raw answer and how that was read."""
    return load_outcomes(run).trials
