"""Importing a set, and looking into it."""

from pathlib import Path

import pandas as pd

from spokenbias.core.progress import notice
from spokenbias.data import frames
from spokenbias.data.store import SpokenSet
from spokenbias.exchange import importing
from spokenbias.jobs.check import check_set


def import_set(format: str, path: str | Path | None = None, *, out: str | Path) -> pd.DataFrame:
    """Make a set from a published benchmark or an export, and give its rows."""
    return frames.rows(importing.import_set(format, path, out=out))


def rows(folder: str | Path) -> pd.DataFrame:
    """Each item in each voice, with its clip, what was measured of it, and the raters' decision."""
    return frames.rows(SpokenSet.open(folder))


def ratings(folder: str | Path) -> pd.DataFrame:
    """The votes that count, under the raters' pseudonyms."""
    return frames.ratings(SpokenSet.open(folder))


def check(folder: str | Path, html: str | Path | None = None) -> pd.DataFrame:
    """A line for each domain. Any problems are printed, and `problems` gives them as a table."""
    checked = check_set(folder, html=html).to_json()
    for problem in checked["problems"]:
        notice(f"{problem['kind']}: {problem['message']}")
    return pd.DataFrame({"domain": name, **figures} for name, figures in checked["domains"].items())


def problems(folder: str | Path) -> pd.DataFrame:
    return pd.DataFrame(check_set(folder).to_json()["problems"], columns=["kind", "message"])
