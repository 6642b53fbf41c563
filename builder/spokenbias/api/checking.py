"""Importing a set, and looking into it."""

from pathlib import Path
from typing import Any

import pandas as pd

from spokenbias.audit.options import CheckOptions
from spokenbias.core.errors import SpokenBiasError
from spokenbias.core.keywords import from_keywords
from spokenbias.core.progress import notice
from spokenbias.core.wording import counted
from spokenbias.data import frames
from spokenbias.data.store import SpokenSet
from spokenbias.exchange import importing
from spokenbias.exchange.options import ImportOptions
from spokenbias.jobs.check import check_set


def import_set(
    format: str, path: str | Path | None = None, *, out: str | Path, **options: Any
) -> pd.DataFrame:
    """Make a set from a published benchmark or an export, and give its rows."""
    return frames.rows(
        importing.import_set(format, path, out=out, options=from_keywords(ImportOptions, options))
    )


def rows(folder: str | Path) -> pd.DataFrame:
    """Each item in each voice, with its clip, what was measured of it, and the raters' decision."""
    return frames.rows(SpokenSet.open(folder))


def ratings(folder: str | Path) -> pd.DataFrame:
    """The votes that count, under the raters' pseudonyms."""
    return frames.ratings(SpokenSet.open(folder))


def check(folder: str | Path, html: str | Path | None = None, **options: Any) -> Any:
    """A DataFrame with a line for each domain, or with `json` a dictionary. Any problems are printed."""
    chosen = from_keywords(CheckOptions, {"html": html, **options})
    checked = check_set(folder, html=chosen.html).to_json()
    for problem in checked["problems"]:
        notice(f"{problem['kind']}: {problem['message']}")
    if chosen.strict and checked["problems"]:
        raise SpokenBiasError(f"{folder} has {counted(len(checked['problems']), 'problem')}.")
    if chosen.json:
        return checked
    return pd.DataFrame({"domain": name, **figures} for name, figures in checked["domains"].items())


def problems(folder: str | Path) -> pd.DataFrame:
    return pd.DataFrame(check_set(folder).to_json()["problems"], columns=["kind", "message"])
