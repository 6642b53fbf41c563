"""Where a model's files are, and which version of them."""

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import huggingface_hub
from huggingface_hub import errors as hub_errors

from spokenbias.core.errors import InputError, unknown_name
from spokenbias.core.files import check_file
from spokenbias.models.weights import revision

# Offered when a name is not found.
_WELL_KNOWN = (
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "Qwen/Qwen2-Audio-7B-Instruct",
    "Qwen/Qwen2.5-Omni-7B",
    "Qwen/Qwen3-Omni-30B-A3B-Instruct",
    "google/gemma-3n-E4B-it",
    "ibm-granite/granite-speech-3.3-8b",
    "microsoft/Phi-4-multimodal-instruct@refs/pr/70",
    "mistralai/Voxtral-Mini-3B-2507",
    "nvidia/audio-flamingo-3-hf",
)


@dataclass(frozen=True)
class ModelFiles:
    location: str  # a folder, or an id on the Hugging Face Hub
    commit: str | None = None  # on the Hub
    model_type: str = ""

    def revision(self, subfolder: str | None = None) -> str:
        """The commit, or a hash of the folder's files and those of a subfolder which the model uses."""
        if self.commit:
            return self.commit
        return self._hash + (f"+{revision(Path(self.location, subfolder))}" if subfolder else "")

    @contextmanager
    def hashed_meanwhile(self) -> Iterator[None]:
        """Loading transformers and the weights leaves the other cores idle."""
        with ThreadPoolExecutor(1) as pool:
            pool.submit(self.revision)
            yield

    @cached_property
    def _hash(self) -> str:
        return revision(Path(self.location))


def find_model_files(name: str) -> ModelFiles:
    """A folder, or a Hub id with an optional @revision, fixed to one commit."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        if (folder / "config.json").is_file():
            return ModelFiles(str(folder), model_type=_model_type(folder / "config.json"))
        advice = " An adapter goes with its base model: hf:BASE --adapter FOLDER."
        is_adapter = (folder / "adapter_config.json").is_file()
        raise InputError(f"{folder} holds no model: it has no config.json.{advice if is_adapter else ''}")
    repository, _, branch = name.partition("@")
    try:
        config = huggingface_hub.hf_hub_download(repository, "config.json", revision=branch or None)
    except hub_errors.HFValidationError as error:
        raise InputError(f"{name}: there is no such folder, and it is no Hugging Face model id.") from error
    except (OSError, hub_errors.EntryNotFoundError) as error:
        raise _not_found(name, error) from error
    return ModelFiles(repository, Path(config).parent.name, _model_type(Path(config)))


def _model_type(config: Path) -> str:
    check_file(config)
    try:
        return str(json.loads(config.read_bytes())["model_type"])
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{config} is no transformers configuration with a model_type.") from error


def _not_found(name: str, error: Exception) -> InputError:
    opening = f"Can't get {name}." if name in _WELL_KNOWN else unknown_name("model", name, _WELL_KNOWN)
    return InputError(
        f"{opening}\nIt is no folder here, and Hugging Face did not supply it: {str(error).splitlines()[0]}\n"
        "Check the name and the network. A gated or private model needs `hf auth login`."
    )
