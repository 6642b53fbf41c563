from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to fill.")] = Path("outputs/demo"),
) -> None:
    """Build a small set, and score a real model and two controls on it."""
    from spokenbias.jobs.demo import REPORT_FILE, run_demo
    from spokenbias.report.terminal import print_report

    print_report(run_demo(out), brief=True)
    print(f"Report: {out / REPORT_FILE}")
