"""An engine's files, on the model hub or in the user's folder."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spokenbias.construct.speech import cache
from spokenbias.core import files
from spokenbias.core.errors import InputError, SpokenBiasError
from spokenbias.core.text import fingerprint


@dataclass(frozen=True)
class LocalFile:
    path: Path

    def present(self) -> Path:
        if not self.path.is_file():
            raise InputError(f"{self.path}: there is no such file.")
        return self.path

    def fetch(self) -> Path:
        return self.present()


@dataclass(frozen=True)
class HubFile:
    repository: str
    name: str

    def present(self) -> Path | None:
        """The copy on this machine. Preferring it keeps voices the same from one build to the next."""
        from huggingface_hub import try_to_load_from_cache

        path = try_to_load_from_cache(self.repository, self.name)
        return Path(path) if isinstance(path, str) else None

    def fetch(self) -> Path:
        from huggingface_hub import hf_hub_download

        return self.present() or self._download(hf_hub_download, filename=self.name)

    def fetch_all(self) -> Path:
        """The folder of the whole repository, at the revision of this file."""
        from huggingface_hub import snapshot_download

        return self._download(snapshot_download, revision=self.fetch().parent.name)

    def _download(self, download: Callable[..., Any], **which: str) -> Path:
        try:
            return Path(download(self.repository, **which))
        except OSError as error:
            raise SpokenBiasError(
                f"{self.name} can't be downloaded from {self.repository} ({type(error).__name__}). "
                "Check the connection, or download it yourself and name its folder as the voice's `folder`."
            ) from error


ModelFile = LocalFile | HubFile


def folder_files(folder: Path) -> list[LocalFile]:
    return [LocalFile(path) for path in sorted(folder.iterdir()) if path.is_file()]


def digest(file: ModelFile) -> str:
    """A file's SHA-256, with no download. Weights are large, so it is kept until they are touched."""
    if (path := file.present()) is None:
        return "not downloaded"
    status = path.stat()
    key = fingerprint(path.resolve().as_uri(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return cache.remembered(key, lambda: files.sha256_of(path))
