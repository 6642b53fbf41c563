"""Plots as inline SVG, in one style."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from markupsafe import Markup
from matplotlib.figure import Figure

INK, MUTED, LINE, WASH = "#1c2430", "#5a6574", "#dde2e8", "#f4f6f9"
BLUE, RED, GREEN = "#1f62a8", "#b8431b", "#20704a"

_STYLE: Any = {
    "text.parse_math": False,  # a name with two dollar signs is not a formula
    "text.usetex": False,
    "svg.fonttype": "none",  # the browser draws the text, so any script shows
    "svg.hashsalt": "spokenbias",  # equal plots give equal bytes
    "font.size": 9,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "grid.color": LINE,
    "legend.frameon": False,
}


@contextmanager
def drawing(width: float, height: float) -> Iterator[Figure]:
    """A figure of this size in inches. Draw on it, and call `inline_svg`, within the block."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        yield Figure(figsize=(width, height), layout="constrained")


def inline_svg(figure: Figure, description: str) -> Markup:
    """The figure as an <svg> element for a page. `description` is what a screen reader says."""
    document = io.StringIO()
    figure.savefig(document, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    svg = document.getvalue().partition("<svg")[2]
    # An inline style sheet would reach the whole page.
    svg = re.sub(r"<style.*?</style>", "", svg, count=1, flags=re.DOTALL)
    return Markup('<svg role="img" aria-label="{}"').format(description) + Markup(svg)
