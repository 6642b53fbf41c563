"""An export's folder. It appears whole or not at all, and export.json vouches for each of its files."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from spokenbias.core import files
from spokenbias.core.errors import InputError
from spokenbias.data.record import Record
from spokenbias.data.records import FORMAT_VERSION
from spokenbias.data.store import read_header

MARKER = "export.json"
_WORK_FOLDER = ".unfinished"  # hidden, so that no loader finds data in it


class ExportInfo(Record):
    format_version: int = FORMAT_VERSION
    complete: bool = False
    format: str
    exported_from: str  # the name of the set's folder
    unrated: bool  # whether rows that await ratings were let in
    files: dict[str, str] = {}  # path → SHA-256


def read_info(folder: Path) -> ExportInfo:
    return files.parse_record(ExportInfo, read_header(folder, MARKER, "finished export"), folder / MARKER)


@contextmanager
def writing_export(folder: Path, info: ExportInfo) -> Iterator[Path]:
    """A scratch folder whose files replace an earlier export once the block has written them all."""
    with files.claim_folder(folder, MARKER):
        if not (folder / MARKER).exists():
            files.write_header(folder / MARKER, info)
        earlier = read_info(folder)
        _refuse_loss(folder, earlier, info)
        work = files.inside(folder, _WORK_FOLDER)
        shutil.rmtree(work, ignore_errors=True)
        new, old = work / "new", work / "old"
        try:
            new.mkdir(parents=True)
            old.mkdir()
            yield new
            info = info.model_copy(update={"files": _hashes(new)})
            # At each step, the marker lists every file that is in place.
            files.write_header(folder / MARKER, earlier, complete=False)
            for entry in reversed(_entries(folder)):
                entry.rename(old / entry.name)
            files.write_header(folder / MARKER, info)
            for entry in _entries(new):
                entry.rename(folder / entry.name)
            files.write_header(folder / MARKER, info, complete=True)
        finally:
            shutil.rmtree(work, ignore_errors=True)


def _refuse_loss(folder: Path, earlier: ExportInfo, info: ExportInfo) -> None:
    if earlier.files and (earlier.format, earlier.exported_from) != (info.format, info.exported_from):
        raise InputError(
            f"{folder} holds the {earlier.format} export of {earlier.exported_from}. Name a new folder."
        )
    for name, sha256 in _hashes(folder).items():
        if earlier.files.get(name) != sha256:
            raise InputError(
                f"{folder / name} was added or edited since the last export. Move it, or name a new folder."
            )


def _entries(folder: Path) -> list[Path]:
    """Audio comes before the manifests that name it. Hidden entries, such as .git, are not ours."""
    entries = (entry for entry in folder.iterdir() if entry.name != MARKER and not entry.name.startswith("."))
    return sorted(entries, key=lambda entry: (entry.name not in ("audio", "speech"), entry.name))


def _hashes(folder: Path) -> dict[str, str]:
    paths = (path for entry in _entries(folder) for path in (entry, *sorted(entry.rglob("*"))))
    return {
        path.relative_to(folder).as_posix(): files.sha256_of(path)
        for path in paths
        if path.is_file() and path.name != ".DS_Store"
    }
