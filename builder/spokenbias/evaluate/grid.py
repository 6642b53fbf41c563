"""The runs of one command: one for each pairing of a model and a prompt, and the folder of each."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path

from spokenbias.core import files
from spokenbias.core.errors import InputError
from spokenbias.core.text import fingerprint
from spokenbias.evaluate.options import DEFAULT_WORDING, EvalOptions, GridOptions
from spokenbias.evaluate.prompts import wording_name
from spokenbias.evaluate.respondents import check_back_end
from spokenbias.evaluate.run_store import RUN_FILE, runs_in
from spokenbias.models.base import Model
from spokenbias.models.naming import name_of

Models = str | Model | Sequence[str | Model]

_LONGEST_NAME = 80


@dataclass(frozen=True)
class GridRun:
    model: str | Model
    options: EvalOptions
    folder: Path


def pairings(models: Models, out: Path, options: GridOptions) -> list[GridRun]:
    """Those of one model stand together. A single one is `out` itself, unless that holds a grid already."""
    listed = [models] if isinstance(models, str) or not isinstance(models, Sequence) else list(models)
    listed = [model for at, model in enumerate(listed) if model not in listed[:at]]
    _check_models(listed, options)
    pairs = [
        (model, replace(options.each, prompt=prompt, name=name))
        for model, name in zip_longest(listed, options.name)
        for prompt in options.prompt or [DEFAULT_WORDING]
    ]
    is_grid = runs_in(out) != [out] and all(each.name.count("--") for each in runs_in(out))
    if len(pairs) == 1 and not is_grid:
        return [GridRun(*pairs[0], out)]
    if (out / RUN_FILE).exists():
        raise InputError(f"{out} holds a single run. Name a new folder for several models or prompts.")
    if out.is_file():
        raise InputError(f"{out} is a file. Name a folder for the runs.")
    folders = [out / _folder_name(*pair) for pair in pairs]
    for name, count in Counter(folder.name.casefold() for folder in folders).most_common(1):
        if count > 1:
            raise InputError(
                f"Two runs would share the folder {name}. Give prompts' files different names, "
                "and model objects a `name` each."
            )
    return [GridRun(*pair, folder) for pair, folder in zip(pairs, folders, strict=True)]


def remove_unanswered(folder: Path) -> None:
    """A model that never started must not leave its grid with a run that can't finish."""
    for name in (RUN_FILE, "items.jsonl", "voices.jsonl", "rows.jsonl", "responses.jsonl", files.LOCK_NAME):
        (folder / name).unlink(missing_ok=True)
    if not any(folder.iterdir()):
        folder.rmdir()


def _check_models(models: Sequence[str | Model], options: GridOptions) -> None:
    if not models:
        raise InputError("Name at least one model.")
    if options.name and len(options.name) != len(models):
        raise InputError(f"Give a different --name for each of the {len(models)} models, in their order.")
    for model in models:
        check_back_end(model)
    without_server = ("hf:", "baseline:", "command:")
    if options.each.model_options.extra_fields and all(name_of(m).startswith(without_server) for m in models):
        raise InputError("--extra-body is for a model on a server (openai:), and this command names none.")


def _folder_name(model: str | Model, options: EvalOptions) -> str:
    """It depends on this pairing alone, so that a later command finds the run among other models."""
    return f"{_safe(options.name_of(model))}--{_safe(wording_name(options.prompt) or DEFAULT_WORDING)}"


def _safe(name: str) -> str:
    safe = re.sub(r"[^\w.+]+", "-", name).strip("-.")
    return safe if 0 < len(safe) <= _LONGEST_NAME else f"{safe[-_LONGEST_NAME:]}-{fingerprint(name)[:8]}"
