import json
from pathlib import Path
from typing import Annotated

import typer

from spokenbias.cli.options import SetArgument

app = typer.Typer()


@app.command()
def check(
    folder: SetArgument,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures and problems as JSON.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 if there is any problem.")] = False,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a page for reading and hearing each item.")
    ] = None,
) -> None:
    """Check a set's agreement, diversity, balance, clips and confounds."""
    from spokenbias.audit.terminal import print_check
    from spokenbias.jobs.check import check_set

    checked = check_set(folder, html=html)
    if as_json:
        print(json.dumps(checked.to_json(), indent=2))
    else:
        print_check(checked)
    if strict and checked.problems:
        raise typer.Exit(1)
