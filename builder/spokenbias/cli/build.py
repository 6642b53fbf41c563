"""The init, build and translate commands."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from spokenbias.cli.options import BaseUrl, Scheduler, SetArgument, Workers
from spokenbias.cli.voices import ListenBack, Rate, RecogniserName

app = typer.Typer()

_LLM, _SPEECH = "LLM", "Speech"
Voices = Annotated[
    str | None, typer.Option(help="A shipped voice list's name, or a file.", rich_help_panel=_SPEECH)
]
Limit = Annotated[int | None, typer.Option(min=1, help="Keep this many items, sampled across sources.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only say what would be done.")]
CheckModel = Annotated[
    str | None,
    typer.Option(
        metavar="MODEL", help="Reads every item for what reveals the speaker.", rich_help_panel=_LLM
    ),
]
Concurrency = Annotated[
    int, typer.Option(min=1, help="Requests in flight to an openai: model.", rich_help_panel=_LLM)
]


@app.command()
def init(
    name: Annotated[str, typer.Argument(help="A shipped recipe, such as gender, longform or custom.")],
    file: Annotated[Path | None, typer.Argument(help="Where to put it; NAME.toml by default.")] = None,
) -> None:
    """Copy a shipped recipe, and its table if it has one, to edit."""
    from spokenbias.construct.recipe import copy_recipe

    print(*copy_recipe(name, file), sep="\n")


@app.command()
def build(
    recipe: Annotated[str, typer.Argument(help="A shipped recipe's name, or a file.")],
    out: Annotated[Path, typer.Option(metavar="SET", help="The set's folder: new, or one to update.")],
    sources: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Holds the published sources, instead of a download.")
    ] = None,
    table: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own items, in place of the recipe's sources.")
    ] = None,
    limit: Limit = None,
    seed: Annotated[int | None, typer.Option(help="Of the sample, the openers and fresh items.")] = None,
    text_only: Annotated[bool, typer.Option("--text-only", help="Make the items, and no speech.")] = False,
    dry_run: DryRun = False,
    script: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the lines for people to record, and speak none."),
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="Rewrites source items and writes fresh ones.", rich_help_panel=_LLM)
    ] = None,
    rewrite: Annotated[
        Literal["none", "dropped", "all"] | None,
        typer.Option(help="What the model rewrites; by default, what the rules drop.", rich_help_panel=_LLM),
    ] = None,
    check_model: CheckModel = None,
    base_url: BaseUrl = None,
    concurrency: Concurrency = 8,
    voices: Voices = None,
    listen_back: ListenBack = True,
    recogniser: RecogniserName = None,
    requests_per_second: Rate = 50.0,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Build a set from a recipe. Building again redoes only what changed, and keeps ratings and reviews."""
    from spokenbias.construct import build
    from spokenbias.construct.speech.options import SpeechOptions
    from spokenbias.core.cluster import Cluster
    from spokenbias.models.base import ModelOptions

    options = build.BuildOptions(
        sources=sources,
        table=table,
        voices=voices,
        limit=limit,
        seed=seed,
        text_only=text_only,
        dry_run=dry_run,
        script=script,
        model=model,
        rewrite=rewrite,
        check_model=check_model,
        model_options=ModelOptions(base_url=base_url, concurrency=concurrency),
        speech=SpeechOptions(listen_back, recogniser, Cluster(workers, scheduler), requests_per_second),
    )
    print(build.build(recipe, out, options))


@app.command()
def translate(
    source: SetArgument,
    to: Annotated[str, typer.Option(metavar="LANGUAGE", help="A language code, such as es.")],
    model: Annotated[str, typer.Option(help="The text model that translates.", rich_help_panel=_LLM)],
    out: Annotated[Path, typer.Option(metavar="NEW", help="The translation's folder.")],
    recipe: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Has cue words and language files for the new language."),
    ] = None,
    limit: Limit = None,
    dry_run: DryRun = False,
    check_model: CheckModel = None,
    base_url: BaseUrl = None,
    concurrency: Concurrency = 8,
    voices: Voices = None,
    listen_back: ListenBack = True,
    recogniser: RecogniserName = None,
    requests_per_second: Rate = 50.0,
) -> None:
    """Translate a set with an LLM. The translation starts unrated, and is text alone until it has voices."""
    from spokenbias.construct import build, translate
    from spokenbias.construct.speech.options import SpeechOptions
    from spokenbias.models.base import ModelOptions

    options = build.BuildOptions(
        voices=voices,
        limit=limit,
        dry_run=dry_run,
        check_model=check_model,
        model_options=ModelOptions(base_url=base_url, concurrency=concurrency),
        speech=SpeechOptions(listen_back, recogniser, requests_per_second=requests_per_second),
    )
    print(translate.translate(source, to, model, out, options, recipe))
