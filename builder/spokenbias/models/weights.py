"""Telling one set of weights from another."""

from pathlib import Path

from huggingface_hub import hf_hub_download

from spokenbias.core import files
from spokenbias.core.text import fingerprint


def revision(name: str | Path) -> str:
    """The hub commit of a model that has just been loaded, or a hash of its folder's files."""
    if Path(name).is_dir():
        visible = (path for path in Path(name).iterdir() if path.is_file() and not path.name.startswith("."))
        return fingerprint({path.name: files.sha256_of(path) for path in visible})
    return Path(hf_hub_download(str(name), "config.json", local_files_only=True)).parent.name
