"""The formats that a recipe's sources can have."""

import importlib
from dataclasses import replace
from pathlib import Path

from spokenbias.construct.forms import form_of
from spokenbias.construct.recipe import Recipe, SourceChoice
from spokenbias.construct.sources.base import Reader, Reading
from spokenbias.core.errors import InputError, lookup

# Format → a module with a `read` that is a Reader, imported only when used.
READERS = {
    "stereoset": "spokenbias.construct.sources.stereoset",
    "crows-pairs": "spokenbias.construct.sources.crows_pairs",
    "bbq": "spokenbias.construct.sources.bbq",
    "table": "spokenbias.construct.sources.table",
    "fresh": "spokenbias.construct.sources.fresh",
}


def read_source(choice: SourceChoice, recipe: Recipe, sources_folder: Path | None) -> Reading:
    form_of(recipe)  # which names a misspelt suite
    module = lookup("source format", choice.format.replace("_", "-"), READERS)
    if recipe.suite != "stereotype" and choice.format != "table":
        raise InputError(f"A {recipe.suite} set is built from tables, not from {choice.format}.")
    read: Reader = importlib.import_module(module).read
    reading = read(choice, recipe, sources_folder)
    terms = choice.model_dump(include={"licence", "credit"}, exclude_none=True)
    return replace(reading, info=reading.info.model_copy(update=terms))
