"""A check as text."""

import regex
import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from spokenbias.audit.domains import SetCheck
from spokenbias.audit.tables import Table, domain_tables, overview
from spokenbias.core.wording import counted

_LONGEST_LIST = 10
_NOTES_OF_A_PROBLEM = 3


def print_check(checked: SetCheck) -> None:
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = 120
    _print_table(console, overview(checked))
    for domain in checked.domains:
        for table in domain_tables(domain, _LONGEST_LIST):
            _print_table(console, table, f"{domain.name}: ")
    console.print(f"{counted(len(checked.problems), 'problem')} found.", style="bold")
    for problem in checked.problems:
        console.print(_plain(f"- [{problem.kind}] {problem.message}"), soft_wrap=True)
        for item, note in list(problem.notes.items())[:_NOTES_OF_A_PROBLEM]:
            console.print(_plain(f"    {item}: {note}"), soft_wrap=True)


def _print_table(console: Console, table: Table, prefix: str = "") -> None:
    grid = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for number, column in enumerate(table.columns):
        grid.add_column(
            _plain(column), justify="left" if number < table.text_columns else "right", overflow="fold"
        )
    for row in table.rows:
        grid.add_row(*map(_plain, row))
    console.print(_plain(prefix + table.title), style="bold")
    console.print(grid)
    if table.note:
        console.print(_plain(table.note))
    console.print()


def _plain(text: str) -> Text:
    """Neither rich's markup nor a terminal's control codes act in it."""
    return Text(regex.sub(r"\p{Cc}", " ", text))
