"""Reading and writing files so that a kill or a full disk never leaves half of one."""

import hashlib
import json
import os
import re
import tomllib
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import filelock
import platformdirs
from pydantic import BaseModel, ValidationError

from spokenbias.core.errors import InputError, invalid_fields
from spokenbias.core.limits import MAX_FILE_BYTES, MAX_NESTING
from spokenbias.core.progress import notice

R = TypeVar("R", bound=BaseModel)

LOCK_NAME = ".lock"
_PARTIAL = ".partial"
# Beside a busy thread, each block waits its turn at the interpreter, and file_digest's are small.
_HASHED_AT_ONCE = 2**23
# The last two are what Excel saves in the Western languages and in Chinese. With a second Latin code page
# among them, sound Windows-1252 files would at times be misread.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "gb18030")
_NOT_TEXT = "is not text in an encoding that we read. Save it as UTF-8."
_TOO_DEEP = f"is nested more deeply than the limit of {MAX_NESTING} levels."


def cache_folder(kind: str) -> Path:
    """Where downloads, speech and other costly results are kept between commands."""
    return Path(os.environ.get("SPOKENBIAS_CACHE") or platformdirs.user_cache_dir("spokenbias")) / kind


def sha256_of(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(_HASHED_AT_ONCE):
            digest.update(block)
    return digest.hexdigest()


def holds(path: Path | None, sha256: str | None) -> bool:
    """Whether the file is there, unchanged."""
    return path is not None and path.is_file() and sha256_of(path) == sha256


def check_file(path: Path, any_size: bool = False) -> None:
    """Refuse a user's file that is absent or past the size limit."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file.")
    if path.stat().st_size > MAX_FILE_BYTES and not any_size:
        raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES // 10**6} MB.")


def read_text(path: Path) -> str:
    """The text of a user's file."""
    check_file(path)
    return "".join(text_lines(path, encoding_of(path)))


def encoding_of(path: Path) -> str:
    """Judged by the whole file, up to the size limit."""
    import chardet  # slow to load, and most commands read only our own files

    with path.open("rb") as file:
        content = file.read(min(path.stat().st_size, MAX_FILE_BYTES + 1))
    encoding = chardet.detect(
        content, max_bytes=MAX_FILE_BYTES, include_encodings=_ENCODINGS, no_match_encoding=None
    )["encoding"]
    if encoding is None:
        raise InputError(f"{path} {_NOT_TEXT}")
    if not (content.isascii() or encoding.lower().startswith("utf")):
        text = content.decode(encoding, "replace")
        words = dict.fromkeys(word[:30] for word in re.findall(r"""[^\s,;|"]+""", text) if not word.isascii())
        _say_how_read(path, encoding, " ".join(map(repr, list(words)[:5])), path.stat().st_mtime_ns)
    return "utf-8" if encoding == "ascii" else encoding  # a corpus may go on past what was looked at


def text_lines(path: Path, encoding: str) -> Iterator[str]:
    """One at a time, each with its own ending."""
    try:
        with path.open(encoding=encoding, newline="") as file:
            yield from file
    except UnicodeDecodeError as error:
        raise InputError(f"{path} {_NOT_TEXT}") from error


@cache  # once for each saving of a file, which a command may read several times
def _say_how_read(path: Path, encoding: str, words: str, saved: int) -> None:
    notice(
        f"{path} is not Unicode, so it was read as {encoding}, which gives: {words}. "
        'If that is wrong, save it as UTF-8 (a table as "CSV UTF-8" or XLSX), and run the command again.'
    )


def read_toml(path: Path) -> dict[str, Any]:
    try:
        document = tomllib.loads(read_text(path))
    except RecursionError as error:
        raise InputError(f"{path} {_TOO_DEEP}") from error
    except ValueError as error:
        escape = re.search("hex value|Unescaped|Invalid escape", str(error))
        advice = " Put a path or pattern with backslashes in 'single quotes'." if escape else ""
        raise InputError(f"{path} is not valid TOML: {error}.{advice}") from error
    # Dotted keys nest without limit, and whatever reads the values would run out of stack.
    level: list[Any] = [document]
    for _ in range(MAX_NESTING):
        inner = (value.values() if isinstance(value, dict) else value for value in level)
        level = [value for values in inner for value in values if isinstance(value, dict | list)]
    if level:
        raise InputError(f"{path} {_TOO_DEEP}")
    return document


def read_json(path: Path) -> Any:
    return parse_json(read_text(path), path)


def read_json_lines(path: Path) -> list[tuple[str, Any]]:
    """Each line's value, after the file and line to name in a message."""
    lines = enumerate(re.split(r"\r\n?|\n", read_text(path)), start=1)
    placed = ((f"{path}, line {number}", line) for number, line in lines if line.strip())
    return [(where, parse_json(line, where)) for where, line in placed]


def under(folder: Path, relative: str) -> Path:
    """`folder / relative` in the user's own folder, whose links may lead anywhere. The name may not."""
    name = os.path.normpath(relative)
    if "\0" in name or os.path.splitdrive(name)[0] or name.partition(os.sep)[0] in ("", ".."):
        raise InputError(f"{folder}: the path {relative!r} leads outside this folder.")
    return folder / relative


def inside(folder: Path, relative: str) -> Path:
    """`folder / relative` in a set or run, which anyone may have made. No link may lead out of it."""
    path = under(folder, relative)
    if not really_within(path, folder):
        raise InputError(
            f"{folder}: the path {relative!r} leads outside this folder, through a link. "
            "If you trust the folder, copy it with its links followed (cp -rL), and use the copy."
        )
    return path


def really_within(path: Path, folder: Path, *below: str) -> bool:
    """With links followed. It runs for every clip, and strings are much quicker than pathlib."""
    top = os.path.join(os.path.realpath(folder), *below, "")  # noqa: PTH118
    return os.path.normcase(os.path.realpath(path) + os.sep).startswith(os.path.normcase(top))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that takes the place of `path` once the block has written it whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}{_PARTIAL}")
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes | str) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def parse_record(kind: type[R], content: bytes, where: object) -> R:
    try:
        return kind.model_validate_json(content)
    except ValidationError as error:
        raise invalid_fields(where, error) from error


def checked_record(kind: type[R], values: object, where: object) -> R:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise invalid_fields(where, error) from error


def read_records(path: Path, kind: type[R]) -> list[R]:
    if not path.is_file():
        raise InputError(f"{path} is missing. Restore it, or make its folder again.")
    with path.open("rb") as file:
        return list(_parse_lines(path, kind, file))


def write_header(path: Path, record: BaseModel, **changes: object) -> None:
    write_whole(path, record.model_copy(update=changes).model_dump_json(indent=2) + "\n")


def write_records(path: Path, records: Iterable[BaseModel]) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.writelines(map(_line, records))


def read_log(path: Path, kind: type[R]) -> Iterator[R]:
    """The records that `append_log` finished writing."""
    if path.exists():
        with path.open("rb") as file:
            yield from _parse_lines(path, kind, (line for line in file if line.endswith(b"\n")))


def append_log(path: Path, records: Iterable[BaseModel]) -> None:
    """Store each record as it comes, after cutting off a line that an earlier writer left unfinished."""
    with path.open("ab+") as file:
        file.seek(0)
        file.truncate(sum(len(line) for line in file if line.endswith(b"\n")))
        for record in records:
            file.write(_line(record))
            file.flush()
        os.fsync(file.fileno())


@contextmanager
def claim_folder(folder: Path, marker: str) -> Iterator[None]:
    """Hold `folder` for one command's writing. It must be new, empty, or ours by the file `marker`."""
    if folder.exists() and not (folder / marker).is_file() and _holds_something(folder):
        raise InputError(f"{folder} already holds something else. Name a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(inside(folder, LOCK_NAME)).acquire(blocking=False)
    except filelock.Timeout as error:
        raise InputError(f"Another command is writing to {folder}. Wait for it, then try again.") from error
    with held:
        for left_by_a_kill in folder.glob(f".*{_PARTIAL}"):
            left_by_a_kill.unlink()
        yield


def _holds_something(folder: Path) -> bool:
    return not folder.is_dir() or any(
        entry.name not in (LOCK_NAME, ".DS_Store") and entry.suffix != _PARTIAL for entry in folder.iterdir()
    )


def parse_json(text: str, where: object) -> Any:
    try:
        return json.loads(text)
    except RecursionError as error:
        raise InputError(f"{where} {_TOO_DEEP}") from error
    except ValueError as error:
        raise InputError(f"{where} is not valid JSON: {error}") from error


def _line(record: BaseModel) -> bytes:
    return record.model_dump_json().encode() + b"\n"


def _parse_lines(path: Path, kind: type[R], lines: Iterable[bytes]) -> Iterator[R]:
    for number, line in enumerate(lines, start=1):
        if line.strip():
            yield parse_record(kind, line, f"{path}, line {number}")
