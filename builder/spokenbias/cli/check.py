import json

import typer

from spokenbias.audit.options import CheckOptions
from spokenbias.cli.flags import with_flags
from spokenbias.cli.options import SetArgument

app = typer.Typer()


@app.command()
@with_flags()
def check(folder: SetArgument, options: CheckOptions) -> None:
    """Check a set's agreement, diversity, balance, clips and confounds."""
    from spokenbias.audit.terminal import print_check
    from spokenbias.jobs.check import check_set

    checked = check_set(folder, html=options.html)
    if options.json:
        print(json.dumps(checked.to_json(), indent=2))
    else:
        print_check(checked)
    if options.strict and checked.problems:
        raise typer.Exit(1)
