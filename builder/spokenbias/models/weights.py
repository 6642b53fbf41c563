"""Telling one set of weights from another."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from huggingface_hub import hf_hub_download

from spokenbias.core import files
from spokenbias.core.text import fingerprint

_SHARDS_AT_ONCE = 4  # one core hashes more slowly than an SSD reads


def revision(name: str | Path) -> str:
    """The hub commit of a model that has just been loaded, or a hash of its folder's files."""
    if Path(name).is_dir():
        visible = [path for path in Path(name).iterdir() if path.is_file() and not path.name.startswith(".")]
        with ThreadPoolExecutor(_SHARDS_AT_ONCE) as pool:
            hashes = pool.map(files.sha256_of, visible)
            return fingerprint(dict(zip((path.name for path in visible), hashes, strict=True)))
    return Path(hf_hub_download(str(name), "config.json", local_files_only=True)).parent.name
