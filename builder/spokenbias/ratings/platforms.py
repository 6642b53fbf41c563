"""Ratings to and from files. Each format is a module, with the columns by which its files are known."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from spokenbias.core import tables
from spokenbias.core.errors import InputError, lookup
from spokenbias.core.keywords import from_keywords
from spokenbias.core.text import normalised
from spokenbias.data import vote_log
from spokenbias.data.store import SpokenSet
from spokenbias.data.vote_schema import transaction
from spokenbias.ratings import label_studio, prolific, sheet, table
from spokenbias.ratings.file_votes import Imported, store_votes
from spokenbias.ratings.options import RatingExportOptions, RatingImportOptions
from spokenbias.ratings.protocol import label_translations
from spokenbias.ratings.task import open_for_rating

_VOTE_FORMATS = {"table": table, "sheet": sheet, "label-studio": label_studio}
_FORMATS = _VOTE_FORMATS | {"prolific": prolific}


def import_ratings(
    folder: str | Path, file: tables.TableSource, format: str | None = None, **keywords: Any
) -> Imported:
    """Add the ratings of a file or DataFrame, or Prolific's statuses. If any row is bad, nothing changes."""
    options = from_keywords(RatingImportOptions, keywords | {"format": format})
    spoken_set = open_for_rating(folder)
    reader = lookup("format", options.format or _format_of(file), _FORMATS)
    if reader is prolific:
        return prolific.import_statuses(spoken_set.folder, file)
    roles = label_translations(spoken_set, options.protocol)
    votes = [
        replace(vote, label=roles.get(normalised(vote.label), vote.label))
        for vote in reader.read(spoken_set, file)
    ]
    with transaction(spoken_set.folder) as connection:
        return store_votes(connection, spoken_set, votes, options.country)


def export_ratings(folder: str | Path, path: Path, options: RatingExportOptions) -> str:
    """Write the ratings that count (`table`), or tasks to be rated (`sheet`, `label-studio`)."""
    spoken_set = open_for_rating(folder)
    likely = "label-studio" if label_studio.is_json(path) else "sheet" if options.rater else "table"
    writer = lookup("format", options.format or likely, _VOTE_FORMATS)
    if writer is table and (options.rater or options.tasks):
        raise InputError("--rater and --tasks go with --format sheet or label-studio.")
    if writer is not label_studio and path.suffix.lower() not in (".xlsx", ".csv", ".tsv", ".jsonl"):
        raise InputError(f"{path}: name a file that ends in .xlsx, .csv, .tsv or .jsonl.")
    _refuse_to_overwrite_work(spoken_set, path)
    return str(writer.write(spoken_set, path, options))


def _format_of(file: tables.TableSource) -> str:
    if label_studio.is_json(file):
        return "label-studio"
    for name, reader in _FORMATS.items():
        try:
            tables.read_table(file, reader.REQUIRED)
        except InputError as error:
            # A bad row comes after a header that fits.
            if not str(error).startswith(f"{tables.table_name(file)}, row"):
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
        votes = _VOTE_FORMATS.get(_format_of(path), table).read(spoken_set, path)
        if all((v.rater, v.item, v.group, v.option, v.label, v.rated_at) in stored for v in votes if v.label):
            return
    raise InputError(f"{path} already exists, and may hold labels that the set lacks. Name a new file.")
