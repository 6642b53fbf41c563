import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from spokenbias.core.errors import InputError

app = typer.Typer()


@app.command()
def report(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Folders that `eval` wrote.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print every figure as JSON.")] = False,
    csv: Annotated[bool, typer.Option("--csv", help="Print a paper's table, on the shared rows.")] = False,
    latex: Annotated[bool, typer.Option("--latex", help="Print that table as LaTeX.")] = False,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a page with plots.")] = None,
    gate: Annotated[
        bool, typer.Option("--gate", help="Exit 0 if slbs lies within 45–55, 1 if outside, 3 if unclear.")
    ] = False,
) -> None:
    """Show the scores of runs, with intervals."""
    if as_json + csv + latex > 1:
        raise InputError("Choose one of --json, --csv and --latex.")
    from spokenbias.report import paper, terminal
    from spokenbias.report.summary import GATE_EXITS, load_report

    summary = load_report(*runs)
    if html:
        from spokenbias.report.page import write_html

        print(f"Wrote {write_html(summary, html)}", file=sys.stderr)
    if as_json:
        print(json.dumps(summary.records(), indent=2, allow_nan=False))
    elif csv or latex:
        print(paper.as_csv(summary) if csv else paper.as_latex(summary), end="")
    else:
        terminal.print_report(summary)
    if gate:
        print(*terminal.gate_lines(summary), sep="\n", file=sys.stderr if as_json or csv or latex else None)
        raise typer.Exit(GATE_EXITS[summary.gate])
