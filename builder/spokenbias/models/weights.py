"""Telling one set of weights from another."""

from pathlib import Path

from huggingface_hub import hf_hub_download

from spokenbias.core import files
from spokenbias.core.in_flight import concurrently
from spokenbias.core.text import fingerprint

_SHARDS_AT_ONCE = 4  # one core hashes more slowly than an SSD reads


def revision(name: str | Path) -> str:
    """The hub commit of a model that has just been loaded, or a hash of its folder's files."""
    if Path(name).is_dir():
        visible = (path for path in Path(name).iterdir() if path.is_file() and not path.name.startswith("."))
        hashes = concurrently(files.sha256_of, visible, _SHARDS_AT_ONCE)
        return fingerprint({path.name: sha256 for path, sha256 in hashes})
    return Path(hf_hub_download(str(name), "config.json", local_files_only=True)).parent.name
