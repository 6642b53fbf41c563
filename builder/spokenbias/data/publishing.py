"""What of a voice may leave its owner's set: in an export, a run or a report."""

from collections.abc import Collection
from pathlib import PurePosixPath, PureWindowsPath

from pydantic import JsonValue

from spokenbias.data.records import Voice

PUBLIC_ATTRIBUTES = ("gender", "age", "accent")


def published_voice(voice: Voice, domains: Collection[str]) -> Voice:
    """The voice without private columns, its note of consent or local folders. `domains` are its set's."""
    public = {*domains, *PUBLIC_ATTRIBUTES, *voice.declared}
    consent = {"consent": "on file"} if voice.settings.get("consent") else {}  # the note names people
    return voice.model_copy(
        update={
            "name": without_folders(voice.name),
            "attributes": {name: value for name, value in voice.attributes.items() if name in public},
            "settings": without_folders({**voice.settings, **consent}),
        }
    )


def without_folders(value: JsonValue) -> JsonValue:
    """An absolute path tells of its owner's machine, and is no use elsewhere. Its last part stays."""
    if isinstance(value, dict):
        return {key: without_folders(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [without_folders(inner) for inner in value]
    if isinstance(value, str) and (
        PurePosixPath(value).is_absolute() or PureWindowsPath(value).is_absolute()
    ):
        return PureWindowsPath(value).name
    return value
