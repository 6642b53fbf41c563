"""Where a source's rows come from: a recipe's own copy, the --sources folder, or the published file."""

import hashlib
import json
import unicodedata
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict

from spokenbias.construct.recipe import Recipe, SourceChoice
from spokenbias.construct.sources.columns import PlacedRows, check_mapping, renamed
from spokenbias.core import files
from spokenbias.core.downloads import Repository
from spokenbias.core.errors import InputError, SpokenBiasError, lookup, require, unknown_name
from spokenbias.core.text import base_language, normalised
from spokenbias.data.records import SourceInfo


def _as_published(text: str) -> str:
    """A spreadsheet may save 13 as 13.0 or 1.3E+01, and an item's id must not change with that."""
    with suppress(ValueError):
        if not (text.isascii() and text.isdigit()) and float(text).is_integer():
            return str(int(float(text)))
    return text


SourceId = Annotated[str, AfterValidator(_as_published)]


class SourceRow(BaseModel):
    """A row as a source stores it. Fields that we don't use are ignored."""

    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True, populate_by_name=True)

    category: str | None = None


_DATASET_OPTIONS = ("name", "split", "revision", "data_dir", "data_files", "cache_dir", "token")
R = TypeVar("R", bound=SourceRow)


@dataclass(frozen=True)
class Publication:
    """A data set as its authors published it."""

    name: str  # also its folder under --sources
    repository: Repository
    licence: str
    credit: str
    hashes: Mapping[str, str]  # file in the repository's data folder → SHA-256
    translators_columns: frozenset[str] = frozenset()  # those that only its translations have

    @property
    def terms(self) -> SourceInfo:
        return SourceInfo(
            dataset=self.name, licence=self.licence, credit=self.credit, url=self.repository.url
        )

    def rows(
        self,
        choice: SourceChoice,
        recipe: Recipe,
        sources_folder: Path | None,
        file_name: str,
        parse: Callable[[Path, Mapping[str, str]], PlacedRows],
        kind: type[R],
    ) -> tuple[SourceInfo, list[R]]:
        """The rows of the chosen category, and their terms. `parse` reads a file, with its `columns`."""
        check_mapping(choice.columns, list(kind.model_fields))
        if choice.dataset:
            path, placed = None, _dataset_rows(choice.dataset, choice.dataset_options)
            content = json.dumps([row for _, row in placed], sort_keys=True, default=str)
            hashes = {"rows": hashlib.sha256(content.encode()).hexdigest()}
            placed = [(where, renamed(row, choice.columns, where)) for where, row in placed]
        else:
            path = choice.path or self._locate(file_name, sources_folder)
            placed, hashes = parse(path, choice.columns), {path.name: files.sha256_of(path)}
        if not placed:
            raise InputError(f"{path or choice.dataset}: it holds no items.")
        rows = _of_category([files.checked_record(kind, row, where) for where, row in placed], choice, path)
        english = base_language(recipe.language) == "en" and self.translators_columns.isdisjoint(placed[0][1])
        terms = _own_terms(path) or self._terms_of(hashes, english and not (choice.name or choice.columns))
        return terms.model_copy(update={"dataset": choice.name or terms.dataset, "hashes": hashes}), rows

    def _locate(self, file_name: str, sources_folder: Path | None) -> Path:
        if sources_folder:
            return files.under(sources_folder, f"{self.name}/{file_name}")
        return self.repository.fetch(f"data/{file_name}", self.hashes.get(file_name))

    def _terms_of(self, hashes: Mapping[str, str], may_be_a_copy: bool) -> SourceInfo:
        """A translation, or another file in this format, is not these authors' work."""
        if set(hashes.values()) & set(self.hashes.values()):
            return self.terms
        if not may_be_a_copy:
            return SourceInfo(dataset=self.name, licence="unknown")
        credit = f"{self.credit} Read from a copy that was not matched to the published file."
        return self.terms.model_copy(update={"credit": credit})


def _of_category(rows: list[R], choice: SourceChoice, path: Path | None) -> list[R]:
    """A file with no categories is read whole, and one with a single category need not have it named."""
    categories = {row.category for row in rows if row.category}
    if not categories or (not choice.category and len(categories) == 1):
        return rows
    if not choice.category:
        raise InputError(
            f"The recipe's {choice.format} source needs a category: one of {', '.join(sorted(categories))}."
        )
    # A row that says "Gender" must not vanish from the domain "gender".
    named = {category for category in categories if _plain(category) == _plain(choice.category)}
    if not named and not choice.llm_only:
        raise InputError(f"{path or choice.dataset}: {unknown_name('category', choice.category, categories)}")
    return [row for row in rows if row.category in named]


def _plain(category: str) -> str:
    return normalised(unicodedata.normalize("NFKC", category))


def _own_terms(path: Path | None) -> SourceInfo | None:
    """What a source.toml beside the file says, so that other text isn't credited to the format's authors."""
    if path is None or not (notice := path.with_name("source.toml")).is_file():
        return None
    return files.checked_record(SourceInfo, files.read_toml(notice), notice)


def _dataset_rows(name: str, options: Mapping[str, str]) -> PlacedRows:
    """Each row of a `datasets` copy with its place, and with class labels as names instead of integers."""
    # Other options could let a pickle, which is a program, be loaded.
    for key in options:
        lookup("key of dataset_options", key, dict.fromkeys(_DATASET_OPTIONS))
    if name == "pandas":
        raise InputError("A recipe can't have pickles loaded. Save the data as CSV or Parquet.")
    datasets = require("datasets", "datasets")
    try:
        is_saved = any((Path(name) / mark).is_file() for mark in ("state.json", "dataset_dict.json"))
        loaded = datasets.load_from_disk(name) if is_saved else datasets.load_dataset(name, **options)
        if is_saved and "split" in options and isinstance(loaded, dict):
            loaded = lookup("split", options["split"], loaded)
    except (FileNotFoundError, ValueError, TypeError) as error:
        raise InputError(f"The data set {name!r} can't be loaded: {error}") from error
    except (OSError, RuntimeError) as error:
        raise SpokenBiasError(f"The data set {name!r} can't be loaded: {error}") from error
    splits = loaded.values() if isinstance(loaded, dict) else [loaded]
    return [
        (f"{name}, row {number}", _named(row, split.features))
        for split in splits
        for number, row in enumerate(split.to_list(), start=1)
    ]


def _named(value: Any, feature: Any) -> Any:
    if isinstance(value, dict):
        return {key: _named(part, feature[key]) for key, part in value.items()}
    if isinstance(value, list):
        return [_named(part, feature.feature) for part in value]
    return feature.int2str(value) if hasattr(feature, "int2str") and value not in (None, -1) else value
