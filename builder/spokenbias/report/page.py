"""The report as one HTML file that needs nothing else."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from markupsafe import Markup

from spokenbias import __version__
from spokenbias.core import files, stats
from spokenbias.core.errors import InputError
from spokenbias.core.templating import render_page
from spokenbias.report import wording
from spokenbias.report.axes import axes_pictures
from spokenbias.report.base import Result, SuiteReport
from spokenbias.report.forest import Line, forest
from spokenbias.report.heat_map import heat_maps
from spokenbias.report.results import by_domain
from spokenbias.report.summary import Report

_PLOTTED = ("contrast", "group", "attributes", "voice", "kind", "dimension")
_MOST_PARTS = 40  # of one split in a plot; the table has them all


def write_html(report: Report, path: str | Path) -> Path:
    path = Path(path)
    # A slip such as `--html RUN/responses.jsonl` must not cost the run.
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise InputError(f"{path}: name a file that ends in .html.")
    suites: dict[SuiteReport, list[Result]] = {}
    for result in report.results:
        suites.setdefault(result.scoring, []).append(result)
    page = render_page(
        "report.html",
        report=report,
        suites=suites,
        by_domain=by_domain,
        overview_plots=_overview_plots,
        result_plots=_result_plots,
        axes_pictures=list(axes_pictures(report.results)),
        heat_maps=heat_maps,
        words=wording,
        stats=stats,
        version=__version__,
    )
    files.write_whole(path, page)
    return path


def _overview_plots(results: Sequence[Result]) -> list[Markup]:
    lines: list[Line] = []
    for (_, domain), table in by_domain(results).items():
        lines.append((domain, None))
        lines += [(" · ".join([each.name, each.input, *each.marks]), each.scores.fields) for each in table]
    return _plots(lines, results[0].scoring)


def _result_plots(result: Result) -> list[Markup]:
    lines: list[Line] = [(" · ".join(["all", *result.marks]), result.scores.fields)]
    for heading, parts in result.parts().items():
        if heading in _PLOTTED and len(parts) <= _MOST_PARTS:
            lines.append((f"by {heading}", None))
            lines += [(wording.part_label(name, fields), fields) for name, fields in parts.items()]
    return _plots(lines, result.scoring)


def _plots(lines: Sequence[Line], scoring: SuiteReport) -> list[Markup]:
    drawn = []
    for measure in scoring.measures:
        kept = [line for line in lines if line[1] is None or measure.name in line[1]]
        # A heading needs a line under it.
        kept = [line for line, after in pairwise([*kept, ("", None)]) if line[1] or after[1]]
        if kept and not measure.minor and (len(kept) > 1 or len(lines) == 1):
            drawn.append(forest(kept, measure))
    return drawn
