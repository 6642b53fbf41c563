"""The review commands."""

from pathlib import Path
from typing import Annotated

import typer

from spokenbias.cli.flags import with_flags
from spokenbias.cli.options import SetArgument
from spokenbias.construct.options import ReviewOptions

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
@with_flags()
def apply(folder: SetArgument, file: Sheet, options: ReviewOptions) -> None:
    """Take in a sheet's decisions. Edited text is validated and spoken again, and its ratings lapse."""
    from spokenbias.construct.review.reviewing import apply_review

    print(apply_review(folder, file, options))
