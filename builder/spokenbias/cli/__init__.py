"""The spokenbias command. Commands import their work when called, so that --help is quick."""

import io
import sys

import typer

from spokenbias import __version__
from spokenbias.cli import build, check, demo, evaluate, exchange, rate, report, review, tune, voices, watch
from spokenbias.cli.flags import refuse_repeats
from spokenbias.core.errors import SpokenBiasError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for _commands in (demo, build, voices, review, rate, check, exchange, evaluate, report, tune, watch):
    app.add_typer(_commands.app)


@app.callback(invoke_without_command=True)
def _spokenbias(version: bool = typer.Option(False, "--version", help="Print the version.")) -> None:
    """Learn whether a speech model answers differently because of who is speaking."""
    if version:
        print(__version__)
        raise typer.Exit


def main(arguments: list[str] | None = None) -> None:
    # Redirected output on Windows would be in a code page that lacks most of the world's letters.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        command = typer.main.get_command(app)
        refuse_repeats(command, sys.argv[1:] if arguments is None else arguments)
        command(arguments, prog_name="spokenbias")
    except SpokenBiasError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
    except OSError as error:
        print(
            f"Error: {error}\nWhat was finished is kept. Fix the cause (such as a full disk), "
            "then run the same command again.",
            file=sys.stderr,
        )
        sys.exit(1)
