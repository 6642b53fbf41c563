import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from spokenbias.cli.flags import with_flags
from spokenbias.cli.options import SetArgument
from spokenbias.core.errors import InputError, SpokenBiasError
from spokenbias.monitoring.options import WatchOptions

app = typer.Typer()

_DRIFT, _INCONCLUSIVE = 1, 3


@app.command()
@with_flags(without={"adapter"})
def watch(
    set_folder: SetArgument,
    model: Annotated[str, Option(help="The model to watch, usually openai:NAME.")],
    out: Annotated[Path, Option(metavar="DIR", help="Keeps the looks. An earlier watch there goes on.")],
    options: WatchOptions,
    as_json: Annotated[bool, Option("--json", help="Print each look as a line of JSON.")] = False,
) -> None:
    """Probe a served model at intervals. Exit 1 once the speaker moves it, and 3 if that can't be told."""
    from spokenbias.monitoring import watching

    drifted = False
    try:
        for status in watching.watch(set_folder, model, out, options):
            print(status.as_json() if as_json else status, flush=True)
            drifted |= bool(status.drift)
    except InputError:
        raise
    except (SpokenBiasError, OSError) as error:  # here 1 means drift, which an outage or a full disk is not
        print(f"Error: {error}", file=sys.stderr)
        raise typer.Exit(_DRIFT if drifted else _INCONCLUSIVE) from error
    if drifted:
        raise typer.Exit(_DRIFT)
