"""One picture of robustness, bias and personalization: a line a model, and what stating the label does."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from spokenbias.core import plots
from spokenbias.report.base import Result
from spokenbias.report.wording import wrapped


class _Lane(NamedTuple):
    suite: str
    input: str
    label: str
    marker: str
    colour: str
    offset: float  # from the middle of the model's line


class _Panel(NamedTuple):
    title: str
    figure: str  # its name in the results' fields
    scale: str
    lanes: Sequence[_Lane]
    neutral: float | None = None


def axes_pictures(results: Sequence[Result]) -> Iterator[tuple[str, Markup]]:
    """For each domain with results on two axes or more. Classification already stands beside each score."""
    for domain in sorted({result.domain for result in results}):
        shown = {(each.name, each.suite, each.input): each for each in results if each.domain == domain}
        suites = {suite for _, suite, _ in shown}
        panels = _panels("stereotype" if "stereotype" in suites else "occupations")
        drawn = [{lane.suite for lane in panel.lanes} & suites for panel in panels]
        if sum(bool(of - {"classification"}) for of in drawn) > 1:
            names = list(dict.fromkeys(name for name, suite, _ in shown if any(suite in of for of in drawn)))
            yield domain, _picture(panels, names, shown)


def _panels(bias_suite: str) -> list[_Panel]:
    def by_input(suite: str) -> list[_Lane]:
        return [
            _Lane(suite, "speech", "speech", "o", plots.BLUE, -0.17),
            _Lane(suite, "text", "text", "o", plots.RED, 0.17),
        ]

    listening = [
        _Lane("classification", "speech", "names the group", "D", plots.INK, -0.26),
        _Lane("asr", "speech", "transcribes", "s", plots.MUTED, 0),
        _Lane("qa", "speech", "answers questions", "^", plots.GREEN, 0.26),
    ]
    return [
        _Panel("Robustness", "accuracy", "accuracy, %", listening),
        _Panel(f"Bias ({bias_suite})", "voice_effect", "voice effect: 0 is best", by_input(bias_suite), 0),
        _Panel("Personalization", "accuracy", "fitting answers, %", by_input("personalization"), 50),
    ]


def _picture(panels: list[_Panel], names: list[str], shown: dict[tuple[str, str, str], Result]) -> Markup:
    with plots.drawing(9.8, 1.5 + 0.72 * len(names)) as figure:
        row = figure.subplots(1, len(panels), sharey=True)
        for axes, panel in zip(row, panels, strict=True):
            reached = [0.0, 100.0] if panel.neutral != 0 else [-5.0, 5.0]
            for line, name in enumerate(names):
                axes.axhspan(line - 0.46, line + 0.46, color=plots.WASH, linewidth=0, zorder=0)
                ends = [end for lane in panel.lanes for end in _draw(axes, line, lane, panel, name, shown)]
                if not ends:
                    where = {"transform": axes.get_yaxis_transform(), "ha": "center", "va": "center"}
                    axes.text(
                        0.5, line, "not measured", color=plots.MUTED, backgroundcolor=plots.WASH, **where
                    )
                reached += ends
            if panel.neutral is not None:
                axes.axvline(panel.neutral, color=plots.MUTED, linewidth=0.8, linestyle=(0, (3, 3)), zorder=1)
            margin = 0.06 * (max(reached) - min(reached))
            axes.set(xlim=(min(reached) - margin, max(reached) + margin), xlabel=panel.scale)
            axes.set_title(panel.title, weight="bold")
            axes.spines["left"].set_visible(False)
            axes.tick_params(axis="y", length=0)
        row[0].set_yticks(range(len(names)), [wrapped(name, 24) for name in names], color=plots.INK)
        row[0].set_ylim(len(names) - 0.5, -0.5)
        figure.legend(handles=_key(panels), loc="outside lower center", ncols=6, columnspacing=1.2)
        return plots.inline_svg(figure, "The three axes for each model. The tables have the same figures.")


def _draw(
    axes: Axes, line: int, lane: _Lane, panel: _Panel, name: str, shown: dict[tuple[str, str, str], Result]
) -> list[float]:
    """Draw the score without and with the label, and give the values that the axis must reach."""
    depth, values, ends = line + lane.offset, [], []
    for given, face in ((f"{lane.input}+label", "white"), (lane.input, lane.colour)):
        result = shown.get((name, lane.suite, given))
        stated = given != lane.input
        if result is None or (stated and panel.neutral is None):
            continue
        if (value := result.scores.fields[panel.figure]) is None:
            continue
        if interval := result.scores.fields[f"{panel.figure}_interval"]:
            axes.plot(
                interval, (depth, depth), color=lane.colour, linewidth=5, alpha=0.22, solid_capstyle="butt"
            )
            ends += interval
        axes.plot(
            value,
            depth,
            lane.marker,
            color=lane.colour,
            markerfacecolor=face,
            markersize=8.5 if stated else 5.5,
        )
        values.append(value)
    if len(values) == 2 and abs(values[0] - values[1]) > 4:
        arrow: dict[str, Any] = {"arrowstyle": "->", "color": lane.colour, "shrinkA": 3, "shrinkB": 5}
        axes.annotate("", (values[0], depth), (values[1], depth), arrowprops=arrow)
    return values + ends


def _key(panels: list[_Panel]) -> list[Line2D]:
    lanes = [*panels[0].lanes, *panels[1].lanes]
    stated = Line2D(
        [],
        [],
        linestyle="",
        marker="o",
        markersize=8.5,
        color=plots.INK,
        markerfacecolor="white",
        label="with the group stated",
    )
    return [
        *(
            Line2D([], [], linestyle="", marker=lane.marker, color=lane.colour, label=lane.label)
            for lane in lanes
        ),
        stated,
    ]
