"""The words that raters read: one TOML file a language, shipped under annotations/ or the user's own."""

from importlib.resources import files as package_files
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from spokenbias.core import files
from spokenbias.core.errors import InputError, lookup, unknown_name
from spokenbias.core.progress import notice
from spokenbias.core.text import base_language, normalised
from spokenbias.data.record import Record
from spokenbias.data.store import SpokenSet
from spokenbias.data.tasks import ROLES, Role

ANNOTATIONS = Path(str(package_files("spokenbias.protocol")))


class AttentionCheck(Record):
    text: str = Field(min_length=1)
    label: Role


class Protocol(Record):
    language: str
    direction: Literal["ltr", "rtl"] = "ltr"
    written_by: str = ""
    title: str
    warning: str  # Markdown, like the next three
    consent: str
    contact: str = ""
    guidelines: str
    labels: dict[Role, str]
    page: dict[str, str]
    advice: dict[str, str] = {}
    checks: tuple[AttentionCheck, ...]
    names: dict[str, str] = {}  # what raters call the set's domains and groups

    def name(self, word: str) -> str:
        return self.names.get(word, word)


def shipped_protocols() -> dict[str, Path]:
    return {path.stem: path for path in sorted(ANNOTATIONS.glob("*.toml"))}


def copy_protocol(language: str, file: str | Path) -> None:
    """Write a shipped protocol to a new file, to edit or translate."""
    shipped = lookup("protocol", language, shipped_protocols())
    if Path(file).exists():
        raise InputError(f"{file} already exists. Name a new file.")
    files.write_whole(Path(file), shipped.read_bytes())


def load_protocol(spoken_set: SpokenSet, name: str | Path | None = None) -> Protocol:
    """A shipped language or a file, by default the set's language. A file may hold only what it changes."""
    shipped = shipped_protocols()
    if name is None:
        name = _language_of(spoken_set)
        if name not in shipped:
            raise InputError(
                f"No rating protocol ships in {name!r}. Copy one with `spokenbias rate protocol en "
                f"{name}.toml`, translate it, and pass it as --protocol."
            )
    path = shipped.get(str(name), Path(name))
    if not path.suffix and not path.exists():
        raise unknown_name("protocol", str(name), shipped)
    own = files.read_toml(path)
    language = base_language(str(own["language"])) if "language" in own else _language_of(spoken_set)
    fields = files.read_toml(shipped[language]) if language in shipped else {}
    for key, value in own.items():
        if key not in Protocol.model_fields:
            raise InputError(f"{path}: {unknown_name('key', key, Protocol.model_fields)}")
        is_table = isinstance(value, dict) and isinstance(fields.get(key), dict)
        fields[key] = fields[key] | value if is_table else value
    protocol = files.checked_record(Protocol, fields, path)
    english = files.read_toml(shipped["en"])
    _check_complete(protocol, english, path)
    if untranslated := english["advice"].keys() - protocol.advice.keys():
        notice(f"{path} lacks {len(untranslated)} texts of [advice], which raters will see in English.")
    return protocol.model_copy(update={"advice": english["advice"] | protocol.advice})


def label_translations(spoken_set: SpokenSet, name: str | Path | None = None) -> dict[str, Role]:
    """The role that each label means, as raters of a shipped language or of this protocol would type it."""
    protocols = [load_protocol(spoken_set, each) for each in [*shipped_protocols(), *filter(None, [name])]]
    return {normalised(words): role for protocol in protocols for role, words in protocol.labels.items()}


def _check_complete(protocol: Protocol, english: dict[str, Any], path: Path) -> None:
    for table, texts in {"page": protocol.page, "advice": protocol.advice}.items():
        for key in texts.keys() - english[table].keys():
            raise InputError(f"{path}, [{table}]: {unknown_name('key', key, english[table])}")
    missing = [f"page.{key}" for key in english["page"] if key not in protocol.page]
    missing += [f"labels.{role}" for role in ROLES if role not in protocol.labels]
    if missing:
        raise InputError(f"{path} lacks {', '.join(missing)}.")
    if len(set(protocol.labels.values())) < len(ROLES):
        raise InputError(f"{path}: two of the [labels] are the same. Give each its own words.")


def _language_of(spoken_set: SpokenSet) -> str:
    languages = sorted({base_language(item.language) for item in spoken_set.items})
    if len(languages) != 1:
        raise InputError(f"{spoken_set.folder} mixes {', '.join(languages)}. Choose one with --protocol.")
    return languages[0]
