"""The review commands."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from spokenbias.cli.options import SetArgument
from spokenbias.cli.voices import ListenBack, Rate, RecogniserName

app = typer.Typer()
review = typer.Typer(no_args_is_help=True, help="Edit, reject or rescue items in a spreadsheet.")
app.add_typer(review, name="review")

Sheet = Annotated[Path, typer.Argument(metavar="FILE", help="The sheet: .xlsx, .csv, .tsv or .jsonl.")]


@review.command()
def export(folder: SetArgument, file: Sheet) -> None:
    """Write a sheet with a row for each item and each drop."""
    from spokenbias.construct.review.reviewing import export_review

    rows = export_review(folder, file)
    print(f"{file}: {rows:,} rows. Edit the texts, or write keep or reject under `decision`.")


@review.command()
def apply(
    folder: SetArgument,
    file: Sheet,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would change.")] = False,
    yes: Annotated[
        bool, typer.Option("--yes", help="At a terminal, don't ask before ratings lapse.")
    ] = False,
    voices: Annotated[str | None, typer.Option(help="The set's voice list, if that names files.")] = None,
    listen_back: ListenBack = True,
    recogniser: RecogniserName = None,
    requests_per_second: Rate = 50.0,
) -> None:
    """Take in a sheet's decisions. Edited text is validated and spoken again, and its ratings lapse."""
    from spokenbias.construct.review.reviewing import ReviewOptions, apply_review
    from spokenbias.construct.speech.options import SpeechOptions

    def confirm() -> None:
        if not yes and sys.stdin.isatty():
            typer.confirm("Go on?", abort=True, err=True)

    speech = SpeechOptions(listen_back, recogniser, requests_per_second=requests_per_second)
    print(apply_review(folder, file, ReviewOptions(dry_run, voices, speech, confirm)))
