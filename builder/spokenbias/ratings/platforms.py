"""Ratings to and from files. A format is one module, and one line in a table here."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from spokenbias.core import tables
from spokenbias.core.errors import InputError, lookup, unknown_name
from spokenbias.core.text import normalised
from spokenbias.data import vote_log
from spokenbias.data.store import SpokenSet
from spokenbias.data.vote_schema import transaction
from spokenbias.ratings import label_studio, prolific, sheet, table
from spokenbias.ratings.handout import ExportSettings
from spokenbias.ratings.protocol import label_translations
from spokenbias.ratings.task import open_for_rating
from spokenbias.ratings.votes import Imported, Vote, store_votes

_WRITERS: dict[str, Callable[[SpokenSet, Path, ExportSettings], str]] = {
    "table": lambda spoken_set, path, _: table.write(spoken_set, path),
    "sheet": sheet.write,
    "label-studio": label_studio.write,
}
_READERS: dict[str, Callable[[SpokenSet, Path], list[Vote]]] = {
    "table": lambda _, path: table.read(path),
    "sheet": sheet.read,
    "label-studio": label_studio.read,
}
_HEADERS = {
    "table": table.REQUIRED,
    "sheet": sheet.REQUIRED,
    "label-studio": label_studio.REQUIRED,
    "prolific": prolific.REQUIRED,
}


def import_ratings(
    folder: str | Path,
    file: str | Path,
    format: str | None = None,
    *,
    country: str | None = None,
    protocol: str | Path | None = None,
) -> Imported:
    """Add a file's ratings, or Prolific's statuses, to a set. If any row is bad, nothing changes."""
    spoken_set, path = open_for_rating(folder), Path(file)
    format = format or _format_of(path)
    if format not in _HEADERS:
        raise unknown_name("format", format, _HEADERS)
    if format == "prolific":
        return prolific.import_statuses(spoken_set.folder, path)
    roles = label_translations(spoken_set, protocol)
    votes = [
        replace(vote, label=roles.get(normalised(vote.label), vote.label))
        for vote in _READERS[format](spoken_set, path)
    ]
    with transaction(spoken_set.folder) as connection:
        return store_votes(connection, spoken_set, votes, country)


def export_ratings(
    folder: str | Path, file: str | Path, format: str | None = None, settings: ExportSettings | None = None
) -> str:
    """Write the ratings that count (`table`), or tasks to be rated (`sheet`, `label-studio`)."""
    spoken_set, path, settings = open_for_rating(folder), Path(file), settings or ExportSettings()
    format = format or ("sheet" if settings.rater else "label-studio" if path.suffix == ".json" else "table")
    write = lookup("format", format, _WRITERS)
    if format != "sheet" and (settings.rater or settings.tasks):
        raise InputError("--rater and --tasks go with --format sheet.")
    if format != "label-studio" and path.suffix.lower() not in (".xlsx", ".csv", ".tsv", ".jsonl"):
        raise InputError(f"{path}: name a file that ends in .xlsx, .csv, .tsv or .jsonl.")
    _refuse_to_overwrite_work(spoken_set, path)
    return write(spoken_set, path, settings)


def _format_of(path: Path) -> str:
    if path.suffix.lower() == ".json":
        return "label-studio"
    for name, required in _HEADERS.items():
        try:
            tables.read_table(path, required)
        except InputError as error:
            if not str(error).startswith(f"{path}, row"):  # a bad row comes after a header that fits
                continue
        return name
    return "table"  # whose reader says what is missing


def _refuse_to_overwrite_work(spoken_set: SpokenSet, path: Path) -> None:
    """Only an earlier export in which nobody has typed a label may be written over."""
    if not path.exists():
        return
    pseudonyms = vote_log.pseudonyms(spoken_set.folder)
    stored = {
        (pseudonyms[old.rater], old.item, old.group, str(old.option), old.label, old.rated_at)
        for old in vote_log.read_ratings(spoken_set.folder)
    }
    with suppress(InputError):
        votes = _READERS.get(_format_of(path), _READERS["table"])(spoken_set, path)
        if all((v.rater, v.item, v.group, v.option, v.label, v.rated_at) in stored for v in votes if v.label):
            return
    raise InputError(f"{path} already exists, and may hold labels that the set lacks. Name a new file.")
