"""The secrets in a study's links. They are never in the set's folder, which gets zipped and shared."""

import hmac
import os
import secrets
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from spokenbias.core import files
from spokenbias.data.vote_schema import transaction


@dataclass(frozen=True)
class Secrets:
    study: str
    owner: str


def study_secrets(folder: Path, renew: bool = False) -> Secrets:
    """Made from the user's own key and the study's id, so they outlast a restart or a move of the set."""
    with transaction(folder) as connection:
        row = connection.execute("SELECT id FROM studies ORDER BY rowid DESC").fetchone()
        study_id = secrets.token_hex(16) if renew or row is None else row["id"]
        connection.execute("INSERT OR IGNORE INTO studies VALUES (?)", (study_id,))
        key = _users_key()
    return Secrets(
        *(hmac.digest(key, f"{role} {study_id}".encode(), "sha256").hex()[:32] for role in ("study", "owner"))
    )


def _users_key() -> bytes:
    folder = Path(os.environ.get("SPOKENBIAS_SECRETS") or platformdirs.user_config_dir("spokenbias"))
    path = folder / "rating-links.key"
    if not path.is_file() or not path.stat().st_size:
        with files.replacing(path) as scratch:
            scratch.touch(mode=0o600)
            scratch.write_text(secrets.token_hex(32))
    return path.read_bytes()
