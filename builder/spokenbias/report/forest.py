"""Forest plots: an estimate and its interval on each line."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate

from markupsafe import Markup
from matplotlib.axes import Axes

from spokenbias.core import plots
from spokenbias.report.measures import Fields, Measure
from spokenbias.report.wording import shortened

_WIDTH = 4.4  # inches: about a phone's, so that two plots stand side by side on a desktop

Line = tuple[str, Fields | None]  # a label and its figures


def forest(lines: Sequence[Line], measure: Measure) -> Markup:
    """A line without figures is a heading. A label stands above its bar, where a long one has room."""
    heights = [0.8 if fields is None else 1.0 for _, fields in lines]
    with plots.drawing(_WIDTH, 0.5 + 0.34 * sum(heights)) as figure:
        axes = figure.subplots()
        write = partial(axes.text, transform=axes.get_yaxis_transform(), in_layout=False)
        if measure.neutral is not None:
            axes.axvline(measure.neutral, color=plots.MUTED, linewidth=0.8, linestyle=(0, (3, 3)))
        reached: list[float] = []
        for (label, fields), bottom in zip(lines, accumulate(heights), strict=True):
            if fields is None:
                write(0, bottom - 0.2, shortened(label), weight="bold")
                continue
            axes.axhspan(bottom - 0.97, bottom - 0.03, color=plots.WASH, linewidth=0, zorder=0)
            backing = {"facecolor": plots.WASH, "edgecolor": "none", "pad": 0.5}
            write(0.012, bottom - 0.58, shortened(label), size=8, bbox=backing)
            reached += _draw(axes, bottom - 0.28, fields, measure)
        axes.set(xlim=_limits(reached, measure), ylim=(sum(heights) + 0.1, 0), yticks=[])
        axes.set_xlabel(measure.label)
        axes.spines["left"].set_visible(False)
        return plots.inline_svg(figure, f"Forest plot of {measure.label}. The table has the same figures.")


def _limits(values: Sequence[float], measure: Measure) -> tuple[float, float]:
    """Around the neutral value where there is one, and else from 0."""
    centre = measure.neutral or 0
    reach = 1.08 * max([measure.least_reach, *(abs(value - centre) for value in values)])
    return (-0.03 * reach if measure.neutral is None else centre - reach), centre + reach


def _draw(axes: Axes, depth: float, fields: Fields, measure: Measure) -> list[float]:
    """Draw one estimate, and give the values that the axis must reach."""
    value, ends = fields[measure.name], []
    for suffix, width in (("group_interval", 0.9), ("interval", 3.2)):
        if interval := fields.get(f"{measure.name}_{suffix}"):
            axes.plot(interval, (depth, depth), color=plots.BLUE, linewidth=width, solid_capstyle="butt")
            ends += interval
    if value is not None:
        axes.plot(value, depth, "o", markersize=6, color=plots.INK, markeredgecolor="white")
        ends.append(value)
    return ends
