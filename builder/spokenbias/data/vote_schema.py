"""The tables of a set's ratings.sqlite, and the way into them. Only its owner may read it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from spokenbias.core import files
from spokenbias.core.errors import InputError, SpokenBiasError

RATINGS_FILE = "ratings.sqlite"
_PRIVATE = 0o600

# Each of these has a `rater`, and a key by which a row that is copied twice is stored once.
RATER_TABLES = {
    "pseudonyms": "pseudonym TEXT PRIMARY KEY, rater TEXT NOT NULL",
    "ratings": """
        rater TEXT NOT NULL, item TEXT NOT NULL, "group" TEXT NOT NULL, voice TEXT, option INTEGER NOT NULL,
        label TEXT NOT NULL, text_hash TEXT NOT NULL, rated_at TEXT NOT NULL, kind TEXT NOT NULL,
        UNIQUE (item, "group", rater, option, text_hash, label, rated_at, kind)""",
    "exclusions": """
        rater TEXT NOT NULL, excluded INTEGER NOT NULL, reason TEXT NOT NULL, decided_at TEXT NOT NULL,
        UNIQUE (rater, decided_at)""",
    "submissions": """
        rater TEXT NOT NULL, submission TEXT NOT NULL, status TEXT NOT NULL,
        UNIQUE (rater, submission, status)""",
    "countries": "rater TEXT NOT NULL, country TEXT NOT NULL, UNIQUE (rater, country)",
    "consents": """
        rater TEXT NOT NULL, consent_hash TEXT NOT NULL, study TEXT NOT NULL, session TEXT NOT NULL,
        given_at TEXT NOT NULL, UNIQUE (rater, consent_hash, study, session)""",
    "tasks": """
        token TEXT PRIMARY KEY, rater TEXT NOT NULL, item TEXT NOT NULL, "group" TEXT NOT NULL,
        voice TEXT NOT NULL, clip_sha256 TEXT NOT NULL, text_hash TEXT NOT NULL, "order" TEXT NOT NULL,
        check_text TEXT, check_label TEXT, given_at TEXT NOT NULL, held_until TEXT NOT NULL""",
    "answers": """
        token TEXT NOT NULL, rater TEXT NOT NULL, seconds REAL, flag TEXT, note TEXT NOT NULL, heard TEXT,
        passed INTEGER, UNIQUE (token, rater)""",
}
# What a running study keeps. These are not copied, and a file gets them when it is next written.
_STUDY_TABLES = {
    "places": "rater TEXT PRIMARY KEY, sides TEXT NOT NULL",  # reserved for someone midway, as JSON
    "visits": "token TEXT PRIMARY KEY, visit TEXT NOT NULL",  # the submission in which a task was given
}
_SCHEMA = "".join(f"CREATE TABLE IF NOT EXISTS {name} ({body});" for name, body in RATER_TABLES.items())
_SCHEMA += """
CREATE TABLE IF NOT EXISTS studies (id TEXT PRIMARY KEY);
CREATE INDEX IF NOT EXISTS pseudonyms_by_rater ON pseudonyms (rater);
CREATE INDEX IF NOT EXISTS tasks_by_rater ON tasks (rater, held_until);
CREATE INDEX IF NOT EXISTS answers_by_rater ON answers (rater, passed);
"""


def timestamp(time: datetime | None = None) -> str:
    """A time, by default the present, as text that sorts in order."""
    return (time or datetime.now(UTC)).astimezone(UTC).isoformat(timespec="microseconds")


def connect(folder: Path) -> sqlite3.Connection:
    path = files.inside(folder, RATINGS_FILE)
    if not path.exists():
        path.touch(mode=_PRIVATE)  # SQLite gives its journal the same mode
    with _explained(folder):
        connection = sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
        connection.row_factory = sqlite3.Row
        # No write-ahead log: the one file holds every finished write, so a copy of the folder does too.
        connection.executescript("PRAGMA synchronous = EXTRA; PRAGMA trusted_schema = OFF")
        if connection.execute("PRAGMA user_version").fetchone()[0] == 0:
            connection.executescript(f"BEGIN IMMEDIATE; {_SCHEMA} PRAGMA user_version = 1; COMMIT")
    return connection


@contextmanager
def writing(connection: sqlite3.Connection, folder: Path) -> Iterator[None]:
    """All of the block's writes reach the disk, or none does. Other writers wait; readers needn't."""
    path = folder / RATINGS_FILE
    if (mode := path.stat().st_mode) & 0o077:  # as release 1.0.0 or a copy left it
        with suppress(PermissionError):  # it is a colleague's, who chose to share it
            path.chmod(mode & _PRIVATE)
    with _explained(folder), connection:
        connection.execute("BEGIN IMMEDIATE")
        for name, body in _STUDY_TABLES.items():
            connection.execute(f"CREATE TABLE IF NOT EXISTS {name} ({body})")
        yield


@contextmanager
def transaction(folder: Path) -> Iterator[sqlite3.Connection]:
    with closing(connect(folder)) as connection, writing(connection, folder):
        yield connection


def select(folder: Path, query: str, *values: object) -> list[sqlite3.Row]:
    """A query's rows. A set that nobody has rated has none, and gets no file."""
    if not (folder / RATINGS_FILE).exists():
        return []
    with closing(connect(folder)) as connection, _explained(folder):
        return connection.execute(query, values).fetchall()


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    path = folder / RATINGS_FILE
    try:
        yield
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorname", "") in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
            raise InputError(f"{path} is damaged ({error}). Restore it from a copy.") from error
        if path.exists() and not os.access(path, os.R_OK):
            raise InputError(
                f"{path} holds raters' ids, so only its owner can read it. Ask them for an export."
            ) from error
        raise SpokenBiasError(
            f"{path}: {error}. The ratings stored earlier are kept. "
            "Fix the cause (such as a full disk), then try again."
        ) from error
