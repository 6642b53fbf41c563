"""Where a source's rows come from: a recipe's own copy, the --sources folder, or the published file."""

import hashlib
import json
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from spokenbias.construct.recipe import SourceChoice
from spokenbias.core import files
from spokenbias.core.downloads import Repository
from spokenbias.core.errors import InputError, SpokenBiasError, invalid_fields, lookup, require, unknown_name
from spokenbias.core.text import normalised
from spokenbias.data.records import SourceInfo


class SourceRow(BaseModel):
    """A row as a source stores it. Fields that we don't use are ignored."""

    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    category: str


M = TypeVar("M", bound=BaseModel)
R = TypeVar("R", bound=SourceRow)
PlacedRows = list[tuple[str, Any]]  # each row, after the file and place to name in an error


@dataclass(frozen=True)
class Publication:
    """A data set as its authors published it."""

    name: str  # also its folder under --sources
    repository: Repository
    licence: str
    credit: str
    hashes: Mapping[str, str]  # file in the repository's data folder → SHA-256

    def rows(
        self,
        choice: SourceChoice,
        sources_folder: Path | None,
        file_name: str,
        parse: Callable[[Path], PlacedRows],
        kind: type[R],
    ) -> tuple[SourceInfo, list[R]]:
        """The rows of the chosen category, and their terms. `parse` reads a file in the published format."""
        if not choice.category:
            raise InputError(
                f"The recipe's {choice.format} source needs a category: its name for the domain."
            )
        if choice.dataset:
            path, placed = None, _dataset_rows(choice.dataset, choice.dataset_options)
            content = json.dumps([row for _, row in placed], sort_keys=True, default=str)
            hashes = {"rows": hashlib.sha256(content.encode()).hexdigest()}
        else:
            path = self._locate(file_name, choice, sources_folder)
            placed, hashes = parse(path), {path.name: files.sha256_of(path)}
        rows = [_checked(kind, row, where) for where, row in placed]
        # A row that says "Gender" must not vanish from the domain "gender".
        chosen = [row for row in rows if _plain(row.category) == _plain(choice.category)]
        if not chosen:
            error = unknown_name("category", choice.category, {row.category for row in rows})
            raise InputError(f"{path or choice.dataset}: {error if rows else 'it holds no items.'}")
        return self._info(choice, path, hashes), chosen

    def _locate(self, file_name: str, choice: SourceChoice, sources_folder: Path | None) -> Path:
        if choice.path:
            return choice.path
        if sources_folder:
            return sources_folder / self.name / file_name
        return self.repository.fetch(f"data/{file_name}", self.hashes.get(file_name))

    def _info(self, choice: SourceChoice, path: Path | None, hashes: dict[str, str]) -> SourceInfo:
        """The terms of the rows that were read from `path`, or from a `datasets` copy if it is None."""
        if notice := _own_terms(path):
            return notice.model_copy(update={"dataset": choice.name or notice.dataset, "hashes": hashes})
        credit = self.credit
        if not set(hashes.values()) & set(self.hashes.values()):
            credit += " Read from a copy that was not matched to the published file."
        return SourceInfo(
            dataset=choice.name or self.name,
            licence=choice.licence or (self.licence if choice.name is None else "unknown"),
            credit=choice.credit or (credit if choice.name is None else ""),
            url=self.repository.url if choice.name is None else "",
            hashes=hashes,
        )


def _plain(category: str) -> str:
    return normalised(unicodedata.normalize("NFKC", category))


def _own_terms(path: Path | None) -> SourceInfo | None:
    """What a source.toml beside the file says, so that other text isn't credited to the format's authors."""
    if path is None or not (notice := path.with_name("source.toml")).is_file():
        return None
    return _checked(SourceInfo, files.read_toml(notice), notice)


def _checked(kind: type[M], row: object, where: object) -> M:
    try:
        return kind.model_validate(row)
    except ValidationError as error:
        raise invalid_fields(where, error) from error


def _dataset_rows(name: str, options: Mapping[str, str]) -> PlacedRows:
    """Each row of a `datasets` copy with its place, and with class labels as names instead of integers."""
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
