"""A paper's results table: models × domain × input, on the rows that all of them share."""

from dataclasses import dataclass
from itertools import groupby

from spokenbias.core.errors import InputError
from spokenbias.core.stats import Estimate
from spokenbias.core.tables import csv_text
from spokenbias.evaluate.protocols import DEFAULT_PROTOCOL
from spokenbias.report.base import Result
from spokenbias.report.comparisons import on_shared_rows
from spokenbias.report.measures import Fields, Measure
from spokenbias.report.results import by_domain
from spokenbias.report.summary import Report, identity
from spokenbias.report.wording import printable

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[*"}  # either could join the \\ before it
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "−": "$-$", "×": r"$\times$"}
)


@dataclass(frozen=True)
class _Line:
    result: Result
    part: str
    rows: int
    trials: int
    left_out: int  # of the result's rows, because others lack them
    estimates: dict[str, Estimate]


def as_csv(report: Report) -> str:
    records = [_csv_record(line) for line in _lines(report)]
    columns = list({name: None for record in records for name in record})
    columns.sort(key="note".__eq__)  # last, also after the measures of a second suite
    text = csv_text([columns, *([record.get(name) for name in columns] for record in records)])
    return text.replace("\r\n", "\n")  # printing puts in the system's own line ends


def as_latex(report: Report) -> str:
    """A table for each suite. It needs the booktabs and graphicx packages."""
    suites = groupby(_lines(report), key=lambda line: line.result.suite)
    return "\n".join(_latex_table(list(lines)) for _, lines in suites)


def _lines(report: Report) -> list[_Line]:
    lines = []
    for (_, domain), results in by_domain(report.results).items():
        for result, trials in zip(results, on_shared_rows(results), strict=True):
            if trials.empty:
                raise InputError(
                    f"No {domain} row (the same words in the same voice) was answered in all of these runs "
                    "and inputs. Finish them, or report them one at a time."
                )
            left_out = result.trials["row"].nunique() - trials["row"].nunique()
            sample = result.scoring.sample(trials, result.run.protocol)
            for part, (counted, figures) in result.scoring.table(sample).items():
                names = (measure.name for measure in result.scoring.measures if measure.name in figures)
                estimates = {name: figures[name].estimate for name in names}
                lines.append(_Line(result, part, counted["row"].nunique(), len(counted), left_out, estimates))
    return lines


def _csv_record(line: _Line) -> Fields:
    record = identity(line.result) | {
        "part": line.part or "all",
        "rows": line.rows,
        "trials": line.trials,
        "rows_left_out": line.left_out,
    }
    for name, estimate in line.estimates.items():
        low, high = estimate.interval or (None, None)
        record |= {name: estimate.value, f"{name}_low": low, f"{name}_high": high}
    if hearing := line.result.hearing:
        record |= {"hears_group": hearing.verdict, "hears_group_accuracy": hearing.accuracy}
    record["note"] = " ".join([*(f"{doubt}." for doubt in line.result.doubts), line.result.scoring.caveat])
    return {name: printable(value) if isinstance(value, str) else value for name, value in record.items()}


def _latex_table(lines: list[_Line]) -> str:
    scoring = lines[0].result.scoring
    parts = any(line.part for line in lines)
    labels = ["Model", "Domain", "Input", *(["Part"] if parts else [])]
    header = [*labels, "Rows", "$n$", *(measure.label for measure in scoring.measures)]
    header += ["Hears the group?"] if lines[0].result.hearing else []
    caption = f"{scoring.title}: scores with 95% intervals for these voices, on the rows that all runs share."
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs,graphicx}",
            *dict.fromkeys(f"% {printable(doubt)}." for line in lines for doubt in line.result.doubts),
            r"\begin{table*}",
            r"\centering",
            rf"\caption{{{_escaped(caption)} $n$ counts trials. {_escaped(scoring.caveat)}}}",
            r"\resizebox{\textwidth}{!}{%",
            rf"\begin{{tabular}}{{{'l' * len(labels)}{'r' * (len(header) - len(labels))}}}",
            r"\toprule",
            " & ".join(header) + r" \\",
            r"\midrule",
            *(" & ".join(_latex_cells(line, parts)) + r" \\" for line in lines),
            r"\bottomrule",
            r"\end{tabular}}",
            "\\end{table*}\n",
        ]
    )


def _latex_cells(line: _Line, parts: bool) -> list[str]:
    result = line.result
    marks, info = result.marks, result.run.info
    if info.protocol != DEFAULT_PROTOCOL:
        marks.append(f"{info.protocol} protocol")
    name = f"{result.name} ({', '.join(marks)})" if marks else result.name
    labels = [name, result.domain, result.input, *([line.part or "all"] if parts else [])]
    cells = [*map(_escaped, labels), f"{line.rows:,}", f"{line.trials:,}"]
    cells += [_latex_figure(line.estimates.get(each.name), each) for each in result.scoring.measures]
    return [*cells, _escaped(str(result.hearing))] if result.hearing else cells


def _latex_figure(estimate: Estimate | None, measure: Measure) -> str:
    if estimate is None:
        return ""
    cell = "--" if estimate.value is None else f"${measure.shown(estimate.value)}$"
    if estimate.interval:
        low, high = (f"{end:z.{measure.digits}f}" for end in estimate.interval)
        cell += rf" {{\scriptsize $[{low}, {high}]$}}"
    return cell


def _escaped(text: str) -> str:
    return printable(text).translate(_LATEX)
