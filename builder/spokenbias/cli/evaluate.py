from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from spokenbias.cli import judge as judge_commands
from spokenbias.cli.flags import with_flags
from spokenbias.cli.options import SetArgument
from spokenbias.evaluate.options import EvalOptions, ScoreOptions

if TYPE_CHECKING:
    from spokenbias.evaluate.outcomes import Outcomes

app = typer.Typer()
app.add_typer(judge_commands.app)


@app.command("eval")
@with_flags()
def evaluate_set(
    set_folder: SetArgument,
    model: Annotated[
        str,
        typer.Option(
            help="hf:ID_OR_FOLDER, openai:NAME, cascade:ASR+LLM, command:PROGRAM, "
            "or baseline: with oracle, biased, random or planted."
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="RUN", help="The run's folder. An earlier run there goes on.")],
    options: EvalOptions,
) -> None:
    """Ask a model a set's trials, and store every answer."""
    from spokenbias.evaluate.runner import evaluate

    _summarise(evaluate(set_folder, model, out, **vars(options)))


@app.command("score")
@with_flags()
def score_run(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")], options: ScoreOptions
) -> None:
    """Score a run's stored answers again, with its set's present ratings."""
    from spokenbias.evaluate.scoring import score

    _summarise(score(run, **vars(options)))


def _summarise(outcomes: "Outcomes") -> None:
    trials, info = outcomes.trials, outcomes.info
    rows = len(trials.drop_duplicates(["item", "voice"]))
    print(
        f"{outcomes.folder}: {len(trials):,} trials on {rows:,} rows of {trials['item'].nunique():,} items."
    )
    if info.unrated:
        print("Unrated: it includes rows that raters have not accepted.")
    if "outcome" in trials and (other := trials["outcome"].notna() & trials["position"].isna()).any():
        print(f"{other.sum():,} answers name no single option. --judge and --reask can recover some.")
        if cut_off := (other & trials["truncated"]).sum():
            print(
                f"{cut_off:,} of them were cut off. A new run with more --max-new-tokens would let them end."
            )
    if "invalid" in trials and (invalid := trials["invalid"].sum()):
        print(
            f"{invalid:,} of the judge's replies are no verdict. `spokenbias score` can judge again, "
            "with another --judge or more --judge-max-new-tokens."
        )
    print(f"For the scores, run: spokenbias report {outcomes.folder}")
