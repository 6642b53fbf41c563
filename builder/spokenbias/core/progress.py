"""Progress and notices. They go to standard error, which leaves standard output to results."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

T = TypeVar("T")

# Without markup, brackets in users' text stay text.
_console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def notice(message: str) -> None:
    _console.print(message)


def track(steps: Iterable[T], description: str, total: int) -> Iterator[T]:
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=_console, disable=total == 0, redirect_stdout=False) as progress:
        yield from progress.track(steps, total=total, description=description)
