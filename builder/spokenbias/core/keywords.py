"""Nested options from flat keywords, as the commands' flags are."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

from spokenbias.core.errors import unknown_name

T = TypeVar("T")


def from_keywords(kind: type[T], keywords: Mapping[str, Any], own: Collection[str] = ()) -> T:
    """A dataclass in which each keyword goes to the first field of its name, at any depth.

    The dataclasses in the fields `own` take no keywords, but can be given whole like any other field.
    """
    left = dict(keywords)
    filled: T = _fill(kind, left, own)
    for name in left:
        raise unknown_name("option", name, set(_names(kind)))
    return filled


def _fill(kind: Any, left: dict[str, Any], own: Collection[str] = ()) -> Any:
    values = {field.name: left.pop(field.name) for field in fields(kind) if field.name in left}
    for field in fields(kind):
        if is_dataclass(field.type) and field.name not in {*values, *own}:
            values[field.name] = _fill(field.type, left)
    return kind(**values)


def _names(kind: Any) -> Iterator[str]:
    for field in fields(kind):
        yield from _names(field.type) if is_dataclass(field.type) else [field.name]
