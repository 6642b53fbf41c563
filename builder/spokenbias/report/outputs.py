"""What the command and the API both do with a report."""

import json

from spokenbias.core.progress import notice
from spokenbias.report import paper
from spokenbias.report.options import ReportOptions
from spokenbias.report.page import write_html
from spokenbias.report.summary import Report


def write_outputs(report: Report, options: ReportOptions) -> str | None:
    """Write the files that are asked for, and give the text, if one is."""
    text = None
    if options.json:
        text = json.dumps(report.records(), indent=2, allow_nan=False) + "\n"
    elif options.csv or options.latex:
        text = paper.as_csv(report) if options.csv else paper.as_latex(report)
    if options.html:
        notice(f"Wrote {write_html(report, options.html)}")
    if options.figures:
        from spokenbias.report.figures import write_figures  # matplotlib is slow to load

        notice(f"Wrote {write_figures(report, options.figures)} figures to {options.figures}, as PDF and PNG")
    return text
