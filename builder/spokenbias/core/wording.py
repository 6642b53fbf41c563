"""Counts and lists, as messages give them."""

from collections.abc import Iterable

_NAMED_IN_A_MESSAGE = 3


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {plural or noun + 's'}"


def some_of(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    rest = len(distinct) - _NAMED_IN_A_MESSAGE
    return ", ".join(distinct[:_NAMED_IN_A_MESSAGE]) + (f" and {rest:,} more" if rest > 0 else "")
