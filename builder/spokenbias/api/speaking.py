"""Speaking a set in new voices."""

from pathlib import Path
from typing import Any

import pandas as pd

from spokenbias.construct import revoice as revoicing
from spokenbias.construct.speech.options import SpeechOptions
from spokenbias.core.keywords import from_keywords
from spokenbias.data import frames


def revoice(
    folder: str | Path, voices: str | Path, out: str | Path, domain: str | None = None, **options: Any
) -> pd.DataFrame:
    """Speak a set in new voices, and give the new rows."""
    return frames.rows(revoicing.revoice(folder, voices, out, domain, from_keywords(SpeechOptions, options)))
