"""Speaking a set in new voices."""

from pathlib import Path
from typing import Any

import pandas as pd

from spokenbias.construct import revoice as revoicing
from spokenbias.construct.speech.options import RevoiceOptions
from spokenbias.core.keywords import from_keywords
from spokenbias.core.progress import notice
from spokenbias.data import frames


def revoice(
    folder: str | Path, voices: str | Path, out: str | Path, domain: str | None = None, **options: Any
) -> pd.DataFrame:
    """Speak a set in new voices, and give the new rows. A dry run gives none."""
    new, summary = revoicing.revoice(
        folder, voices, out, from_keywords(RevoiceOptions, {"domain": domain, **options})
    )
    notice(summary)
    return frames.rows(new)
