import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from spokenbias.cli.flags import with_flags
from spokenbias.evaluate.options import JudgeSheetOptions

if TYPE_CHECKING:
    from spokenbias.evaluate.judge_check import JudgeAgreement

app = typer.Typer()
_judge = typer.Typer(no_args_is_help=True, help="Check a run's judge against your own scores.")
app.add_typer(_judge, name="judge")

RunArgument = Annotated[Path, typer.Argument(metavar="RUN", help="A run that had a judge.")]


@_judge.command("export")
@with_flags()
def export(
    run: RunArgument,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A new XLSX, CSV, TSV or JSON Lines file.")],
    options: JudgeSheetOptions,
) -> None:
    """Write a sheet of answers to score, without the voices or the judge's verdicts."""
    from spokenbias.evaluate.judge_check import export_judge_sheet

    print(f"Wrote {export_judge_sheet(run, file, **vars(options)):,} answers to {file}.")
    print(f"Fill in its score column, then run: spokenbias judge check {run} {file}")


@_judge.command("check")
def check(
    run: RunArgument,
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Filled sheets, such as one a person.")
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Compare the judge's verdicts with the scores in filled sheets."""
    from spokenbias.evaluate.judge_check import check_judge

    agreements = check_judge(run, *files)
    if as_json:
        print(json.dumps([_record(each) for each in agreements], indent=2, allow_nan=False))
    else:
        for agreement in agreements:
            _print(agreement)


def _record(agreement: "JudgeAgreement") -> dict[str, object]:
    by_group = {
        group: {"difference": estimate.value, "difference_interval": estimate.interval}
        for group, estimate in agreement.judge_minus_people.items()
    }
    return asdict(agreement) | {"judge_minus_people": by_group}


def _print(agreement: "JudgeAgreement") -> None:
    from spokenbias.report.wording import number, printable, span

    print(printable(f"{agreement.suite}: {agreement.judge} against {agreement.compared:,} of your scores"))
    for label, share in (
        ("the same", agreement.same),
        ("within one point", agreement.within_one),
        ("the same between people", agreement.same_between_people),
    ):
        if share is not None:
            print(f"  {label}: {share:.1f}%")
    print(f"  Krippendorff's alpha: {number(agreement.alpha, digits=2)}")
    for group, estimate in agreement.judge_minus_people.items():
        difference = f"{number(estimate.value, True, 2)} (95% interval {span(estimate.interval, 2)})"
        print(printable(f"  judge less people, on answers to {group} voices: {difference}"))
    if agreement.without_verdict:
        print(f"  left out, because the judge gave no verdict: {agreement.without_verdict:,}")
