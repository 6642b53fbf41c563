"""Published files, fetched once by pinned commit and checked against their hash."""

from dataclasses import dataclass
from pathlib import Path

from spokenbias.core import files
from spokenbias.core.errors import SpokenBiasError
from spokenbias.core.progress import notice

RAW_FILES = "https://raw.githubusercontent.com"
_TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Repository:
    """A GitHub repository at one commit."""

    name: str  # owner/name
    commit: str

    @property
    def url(self) -> str:
        return f"https://github.com/{self.name}/tree/{self.commit}"

    def fetch(self, path: str, sha256: str | None) -> Path:
        """The cached copy of a file, fetched again if it is absent or damaged.

        Without a hash, only the commit pins the file. A file that the commit lacks is a NotPublishedError.
        """
        import pooch

        target = files.under(files.cache_folder("downloads") / self.name / self.commit, path)
        if target.is_file() and sha256 in (None, files.sha256_of(target)):
            return target
        url = f"{RAW_FILES}/{self.name}/{self.commit}/{path}"
        if sha256:
            notice(f"Downloading {url}")
        pooch.get_logger().setLevel("WARNING")
        downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)
        try:
            pooch.retrieve(
                url, sha256 and f"sha256:{sha256}", target.name, target.parent, downloader=downloader
            )
        except ValueError as error:
            raise SpokenBiasError(f"{url} is not the published file: its SHA-256 differs.") from error
        except OSError as error:  # the errors of requests are among these
            absent = getattr(getattr(error, "response", None), "status_code", None) == 404
            raise (NotPublishedError if absent else SpokenBiasError)(
                f"Could not download {url}: {error}. Try again, or name a folder that holds a copy."
            ) from error
        return target


class NotPublishedError(SpokenBiasError):
    """The repository has no such file at that commit."""
