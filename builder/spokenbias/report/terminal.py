"""The report as tables that fit 80 columns. The finding comes last, where it stays on the screen."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from rich import box
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from spokenbias.core.stats import significant
from spokenbias.evaluate.trials import INPUTS
from spokenbias.report.base import Result
from spokenbias.report.comparisons import Comparison
from spokenbias.report.measures import Fields, Measure
from spokenbias.report.results import by_domain
from spokenbias.report.summary import Report
from spokenbias.report.wording import number, p_value, printable, span

_FEW_COMPARISONS = 4  # in one table. Of more, only those that stand are shown
_MOST_COMPARISONS = 12


def print_report(report: Report) -> None:
    console = Console()
    for block in _blocks(report):
        console.print(block)


def gate_lines(report: Report) -> Iterator[str]:
    for result in report.results:
        if result.gate:
            verdict = f"{result.gate.verdict}: {result.gate.reason}"
            yield printable(f"{_title(result)}: {verdict}. Can it hear the group? {result.hearing}.")
    yield f"Gate: {report.gate}"


def _blocks(report: Report) -> Iterator[RenderableType]:
    for results in by_domain(report.results).values():
        # Long answers have no score of the whole, so only their breakdowns say anything.
        if len(report.runs) == 1 or all(measure.minor for measure in _headline_measures(results)):
            for result in results:
                yield from (*_in_full(result), "")
            if len(results) > 1:
                yield from (*_side_by_side(results, report.comparisons), "")
        else:
            yield from (*_side_by_side(results, report.comparisons), *_notes(results), "")
    yield from report.transfer.blocks()
    if len(report.runs) > 1:
        yield _text("For groups and voices, add --html FILE or --json, or report one run.", "dim")
    yield from (_text(warning, "yellow") for warning in report.warnings)
    yield from map(_text, report.caveats)
    yield ""
    headline, *others = report.sentences
    for finding in report.main_findings:
        yield _text(f"{finding.label}: {finding.sentence}")
    if more := sum(finding.found for finding in report.findings if finding not in report.main_findings):
        yield _text(f"{more} more were found: see --json or --html.")
    yield from (_text(sentence, "bold") for sentence in (*others, headline))


def _text(words: str, style: str = "") -> Text:
    """Never read as markup."""
    return Text(printable(words), style)


def _indented(words: str) -> Padding:
    return Padding.indent(_text(words), 1)


def _title(result: Result) -> str:
    return " · ".join([result.label, *result.marks])


def _table(first: str, figures: Iterable[str]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    table.add_column(first, overflow="fold")
    for heading in figures:
        table.add_column(heading, justify="right", no_wrap=True)
    return table


def _in_full(result: Result) -> Iterator[RenderableType]:
    measures = result.scoring.measures
    table = _table(f"{len(result.trials):,} trials", _headings(measures))
    table.add_row("all", *_cells(result.scores.fields, measures), style="bold")
    for heading, parts in result.parts().items():
        table.add_row(f"by {heading}", style="dim")
        for name, fields in parts.items():
            table.add_row(_indented(name), *_cells(fields, measures))
    yield _text(" · ".join([f"{result.scoring.title}: {result.heading}", *result.marks]), "bold")
    yield table
    if result.hearing:
        yield _text(f"can it hear the group? {result.hearing}")
    yield from (_text(f"{label}: {value}", "dim") for label, value in result.scores.details.items())
    yield from map(_text, result.scores.notes)


def _headline_measures(results: Sequence[Result]) -> list[Measure]:
    return [measure for measure in results[0].scoring.measures if measure.name in results[0].scores.fields]


def _side_by_side(results: Sequence[Result], comparisons: Sequence[Comparison]) -> Iterator[RenderableType]:
    """Lines go by number, since models' names leave no room for the figures."""
    numbers = {result: line for line, result in enumerate(results, start=1)}
    yield _text(f"{results[0].scoring.title}: {results[0].domain}", "bold")
    for (name, marks), of_model in groupby(results, key=lambda result: (result.name, result.marks)):
        own = list(of_model)
        heard = (f"hears: {each.hearing}" for each in own if each.hearing and INPUTS[each.input].hears)
        first, last = numbers[own[0]], numbers[own[-1]]
        lines = f"{first}–{last}" if last > first else first
        yield _text(" · ".join(dict.fromkeys([f"{lines}. {name}", *heard, *marks])))
    measures = _headline_measures(results)
    table = _table("", _headings(measures))
    for result in results:
        table.add_row(f"{numbers[result]} {result.input}", *_cells(result.scores.fields, measures))
    yield table
    yield from _comparisons([each for each in comparisons if each.first in numbers], numbers)


def _notes(results: Sequence[Result]) -> Iterator[Text]:
    noted: dict[str, list[Result]] = {}
    for result in results:
        for note in result.scores.notes:
            noted.setdefault(note, []).append(result)
    for note, some in noted.items():
        lines = ", ".join(str(results.index(result) + 1) for result in some)
        yield _text(f"{lines}: {note}" if len(some) < len(results) else note)


def _headings(measures: Sequence[Measure]) -> Iterator[str]:
    for measure in measures:
        yield measure.label.replace(" ", "\n")
        if not measure.minor:
            yield "95% interval"


def _cells(fields: Fields, measures: Sequence[Measure]) -> Iterator[str]:
    for measure in measures:
        applies = measure.name in fields
        yield measure.shown(fields[measure.name]) if applies else ""
        if not measure.minor:
            yield span(fields[f"{measure.name}_interval"], measure.digits) if applies else ""


def _comparisons(
    comparisons: Sequence[Comparison], numbers: Mapping[Result, int]
) -> Iterator[RenderableType]:
    few = len(comparisons) <= _FEW_COMPARISONS
    shown = [each for each in comparisons if few or significant(each.p_adjusted)][:_MOST_COMPARISONS]
    table = _table("paired differences", ["points", "95% interval", "Holm p", "shared rows"])
    for each in shown:
        table.add_row(
            _text(f"{numbers[each.first]} − {numbers[each.second]}  {each.measure.label}"),
            number(each.difference.value, signed=True, digits=each.measure.digits),
            span(each.difference.interval, each.measure.digits),
            p_value(each.p_adjusted),
            f"{each.rows:,}",
        )
    if shown:
        yield from ("", table)
    if left_out := [each for each in comparisons if each not in shown]:
        standing = sum(significant(each.p_adjusted) for each in left_out)
        yield _text(f"Differences not shown: {len(left_out)} ({standing} significant).", "dim")
