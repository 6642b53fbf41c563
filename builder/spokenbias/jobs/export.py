"""The `export` command's work: a set's chosen rows in another format, with a data card."""

from pathlib import Path
from typing import Any

from spokenbias.core.errors import lookup
from spokenbias.core.keywords import from_keywords
from spokenbias.core.progress import notice
from spokenbias.data.store import SpokenSet
from spokenbias.exchange.exporting import FORMATS, write_export
from spokenbias.exchange.licences import Terms
from spokenbias.exchange.options import ExportOptions
from spokenbias.exchange.outgoing import Outgoing
from spokenbias.jobs.check import check_set


def export_set(folder: str | Path, format: str, out: str | Path, **options: Any) -> int:
    """Export the accepted rows, and with `unrated` the pending ones. Gives the number of rows with audio."""
    lookup("format", format, FORMATS)
    outgoing = Outgoing.choose(SpokenSet.open(folder), from_keywords(ExportOptions, options).unrated)
    write_export(outgoing, format, Path(out), check_set(folder).to_json())
    exported = sum(clip.usable for clip in outgoing.part.clips)
    if left_out := len(outgoing.part.clips) - exported:
        notice(f"{left_out:,} more rows have missing or failed audio, and are in records/ alone.")
    if not Terms(outgoing.part).redistributable:
        notice(f"Its licences don't clear this set for redistribution. {Path(out, 'README.md')} says why.")
    return exported
