"""Plots in one style, as wide as a paper's column: inline SVG for a page, and PDF and PNG for print."""

import io
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from spokenbias.core import files
from spokenbias.core.progress import notice

if TYPE_CHECKING:
    from matplotlib.figure import Figure

INK, MUTED, LINE, WASH = "#1c2430", "#5a6574", "#dde2e8", "#f4f6f9"
BLUE, RED, GREEN = "#1f62a8", "#b8431b", "#20704a"
COLUMN = 3.25  # inches

_NO_GLYPH = "Glyph .* missing from|Matplotlib currently does not support"
_OTHER_SCRIPTS = re.compile(
    r"Noto Sans( CJK \w+| Devanagari| Thai)|Microsoft YaHei|Arial Unicode MS|WenQuanYi.*"
)
_STYLE: Any = {
    "text.parse_math": False,  # a name with two dollar signs is not a formula
    "text.usetex": False,
    "svg.fonttype": "none",  # the browser draws the text, so any script shows
    "svg.hashsalt": "spokenbias",  # equal plots give equal bytes
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "font.size": 7.5,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": LINE,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "legend.frameon": False,
    "savefig.dpi": 300,
}


@dataclass(frozen=True)
class Plot:
    name: str
    height: float  # in inches
    draw: Callable[["Figure"], None]

    def svg(self) -> Markup:
        with drawing(COLUMN, self.height) as figure:
            self.draw(figure)
            return inline_svg(figure, f"{self.name}. The tables have the same figures.")

    def save(self, folder: Path, stem: str) -> None:
        with drawing(COLUMN, self.height) as figure, warnings.catch_warnings(record=True) as caught:
            warnings.filterwarnings("always", _NO_GLYPH)
            self.draw(figure)
            for suffix, metadata in (("pdf", {"CreationDate": None}), ("png", {})):
                content = io.BytesIO()
                figure.savefig(content, format=suffix, metadata=metadata)
                files.write_whole(folder / f"{stem}.{suffix}", content.getvalue())
                figure.set_layout_engine("none")  # the second format needn't work it out again
        if any(re.match(_NO_GLYPH, str(each.message)) for each in caught):
            notice(f"{stem}: no installed font has all of its letters. Install Noto Sans for that script.")


@contextmanager
def drawing(width: float, height: float) -> Iterator["Figure"]:
    """A figure of this size in inches. Draw on it, and save it, within the block."""
    import matplotlib  # slow to load, and most reports have no use for it
    from matplotlib.figure import Figure
    from matplotlib.font_manager import fontManager

    fonts = ["DejaVu Sans", *sorted(filter(_OTHER_SCRIPTS.fullmatch, fontManager.get_font_names()))]
    with matplotlib.rc_context(_STYLE | {"font.family": [*fonts, "sans-serif"]}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", _NO_GLYPH)
        yield Figure(figsize=(width, height), layout="constrained")


def inline_svg(figure: "Figure", description: str) -> Markup:
    """The figure as an <svg> element for a page. `description` is what a screen reader says."""
    document = io.StringIO()
    figure.savefig(document, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    svg = document.getvalue().partition("<svg")[2]
    # An inline style sheet would reach the whole page.
    svg = re.sub(r"<style.*?</style>", "", svg, count=1, flags=re.DOTALL)
    return Markup('<svg role="img" aria-label="{}"').format(description) + Markup(svg)
