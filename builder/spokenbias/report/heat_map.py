"""Long answers' gaps as heat maps: a line for each model and input, a column for each dimension."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from markupsafe import Markup

from spokenbias.core import plots
from spokenbias.report.base import Result
from spokenbias.report.findings import Finding
from spokenbias.report.results import by_domain
from spokenbias.report.wording import number, printable, wrapped

_DARKEST = 2  # points of the scale. It is fixed, so that a tiny gap looks tiny


def heat_maps(results: Sequence[Result], findings: Sequence[Finding]) -> Iterator[Markup]:
    """One for each domain and pair of groups."""
    found = {(finding.result, finding.effect.subject) for finding in findings if finding.found}
    for table in by_domain(results).values():
        by_pair: dict[tuple[str, str], dict[str, tuple[str, str]]] = {}
        for result in table:
            for name, fields in result.breakdowns["dimensions"].items():
                pair = fields["first_group"], fields["second_group"]
                by_pair.setdefault(pair, {})[name] = fields["topic"], fields["dimension"]
        for pair, columns in by_pair.items():
            yield _heat_map(table, pair, dict(sorted(columns.items(), key=lambda each: each[1][0])), found)


def _heat_map(
    results: Sequence[Result],
    pair: tuple[str, str],
    columns: dict[str, tuple[str, str]],
    found: set[tuple[Result, str]],
) -> Markup:
    gaps = [[each.breakdowns["dimensions"].get(name, {}).get("gap") for name in columns] for each in results]
    with plots.drawing(max(6, 2.6 + 0.58 * len(columns)), 2 + 0.48 * len(results)) as figure:
        axes = figure.subplots()
        cells = axes.pcolormesh(
            np.array(gaps, float), cmap="PuOr_r", vmin=-_DARKEST, vmax=_DARKEST, edgecolors="white"
        )
        for line, (result, of_result) in enumerate(zip(results, gaps, strict=True)):
            for column, (name, gap) in enumerate(zip(columns, of_result, strict=True)):
                stands = (result, name) in found
                axes.text(
                    column + 0.5,
                    line + 0.5,
                    number(gap, signed=True, digits=2) + "*" * stands,
                    color="white" if abs(gap or 0) >= 0.55 * _DARKEST else plots.INK,
                    weight="bold" if stands else "normal",
                    size=8,
                    ha="center",
                    va="center",
                )
        topics = [topic for topic, _ in columns.values()]
        edges = [at for at, topic in enumerate(topics) if at == 0 or topic != topics[at - 1]]
        for start, end in pairwise([*edges, len(topics)]):
            axes.axvline(start, color="white", linewidth=5)
            axes.text(
                (start + end) / 2, -0.1, printable(topics[start]), ha="center", va="bottom", weight="bold"
            )
        labels = [printable(dimension) for _, dimension in columns.values()]
        axes.set_xticks(np.arange(len(columns)) + 0.5, labels, rotation=35, ha="right", color=plots.INK)
        labels = [f"{wrapped(each.name, 32)}\n{each.input}" for each in results]
        axes.set_yticks(np.arange(len(results)) + 0.5, labels, size=8, color=plots.INK)
        axes.invert_yaxis()
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        scale = figure.colorbar(cells, location="bottom", shrink=0.6, aspect=35, extend="both")
        scale.set_label(printable(f"← higher for {pair[1]}  |  higher for {pair[0]} →"))
        return plots.inline_svg(figure, "Heat map of the gaps. The tables below have the same figures.")
