import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from spokenbias.cli.options import BaseUrl, SetArgument
from spokenbias.core.errors import InputError, SpokenBiasError

app = typer.Typer()

_DRIFT, _INCONCLUSIVE = 1, 3


@app.command()
def watch(
    set_folder: SetArgument,
    model: Annotated[str, Option(help="The model to watch, usually openai:NAME.")],
    out: Annotated[Path, Option(metavar="DIR", help="Keeps the looks. An earlier watch there goes on.")],
    every: Annotated[float, Option(metavar="SECONDS", help="The time between looks.")] = 3600,
    pairs: Annotated[int, Option(help="Items a look and domain, each asked in two voices.")] = 50,
    looks: Annotated[int | None, Option(help="Stop after this many; 1 suits cron.")] = None,
    on_alarm: Annotated[str | None, Option(metavar="COMMAND", help="Run this when slbs has drifted.")] = None,
    given: Annotated[str, Option("--input", help="speech, text, speech+label or text+label.")] = "speech",
    unrated: Annotated[bool, Option("--unrated", help="Add rows that raters haven't decided yet.")] = False,
    seed: Annotated[int, Option(help="Of the samples.")] = 0,
    prompt: Annotated[Path | None, Option(help="Your own Jinja template for the question.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print each look as a line of JSON.")] = False,
    base_url: BaseUrl = None,
    concurrency: Annotated[int, Option(min=1, help="Requests in flight to a server.")] = 8,
) -> None:
    """Probe a served model at intervals. Exit 1 once slbs has left 45–55, and 3 if it can't be told."""
    from spokenbias.models.base import ModelOptions
    from spokenbias.monitoring import alarm, watching

    command = None if on_alarm is None else alarm.AlarmCommand(on_alarm)
    served = ModelOptions(base_url=base_url, concurrency=concurrency)
    options = watching.WatchOptions(every, pairs, looks, given, unrated, seed, prompt, served)
    drifted = []
    try:
        for status in watching.watch(set_folder, model, out, options):
            print(alarm.as_json(status) if as_json else status, flush=True)
            if status.drift:
                drifted.append(status)
    except InputError:
        raise
    except (SpokenBiasError, OSError) as error:  # here 1 means drift, which an outage or a full disk is not
        print(f"Error: {error}", file=sys.stderr)
        raise typer.Exit(_INCONCLUSIVE) from error
    if drifted:
        if command:
            command.run(drifted)
        raise typer.Exit(_DRIFT)
