"""How all figures look, and how they are saved. Each is as wide as a column of a two-column paper."""

import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.layout_engine import ConstrainedLayoutEngine

WIDTH = 3.4
DOTS_PER_INCH = 240
INCHES_PER_MARK = 0.11
# For words in scripts that matplotlib's own font lacks, where the machine has one of these.
FALLBACK_FONTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "Unifont")


def wrapped(text: str, width: int, lines: int = 3) -> str:
    """Break a label into lines of at most `width` signs, and cut it off after so many lines."""
    return textwrap.fill(text, width, max_lines=lines, placeholder="…", break_on_hyphens=False)


@contextmanager
def drawing(path: Path, height: float, marks: Sequence[str] = ()) -> Iterator[Figure]:
    """Give a figure to draw on, and then save it with the marks on top, as `path`.png and `path`.pdf.

    height: in inches.
    """
    settings = {
        # A dollar sign in a user's word is not mathematics.
        "text.parse_math": False,
        "font.family": ["DejaVu Sans", *sorted(set(FALLBACK_FONTS).intersection(get_font_names()))],
        "font.size": 7,
        "axes.titlesize": 7,
        "axes.titley": 1.0,
        "axes.titlepad": 3,
        "axes.linewidth": 0.6,
        "axes.axisbelow": True,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "figure.labelsize": 7,
        "grid.color": "#e5e5e5",
        "grid.linewidth": 0.5,
        "legend.frameon": False,
        "legend.columnspacing": 1.0,
        "legend.labelspacing": 0.3,
        "lines.linewidth": 0.8,
        "lines.markersize": 3,
        "lines.markeredgewidth": 0.6,
        "pdf.fonttype": 42,
        **{f"{axis}tick.major.{key}": 2 for axis in "xy" for key in ("size", "pad")},
    }
    with matplotlib.style.context(["default", settings]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support|constrained_layout")
        figure = Figure((WIDTH, height + INCHES_PER_MARK * len(marks)), DOTS_PER_INCH)
        yield figure
        if marks:
            figure.suptitle("\n".join(marks), x=0.995, ha="right", color="#a33", fontsize=6)
        # Laid out once, by hand: a figure that has an engine is drawn twice for each file.
        ConstrainedLayoutEngine(h_pad=0.025, w_pad=0.025, hspace=0, wspace=0).execute(figure)
        figure.savefig(f"{path}.png", pil_kwargs={"compress_level": 3})
        figure.savefig(f"{path}.pdf", metadata={"CreationDate": None})
