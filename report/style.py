"""How all figures look, and how they are saved."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names

WIDTH = 9.0
DOTS_PER_INCH = 150
# For words in scripts that matplotlib's own font lacks, where the machine has one of these.
FALLBACK_FONTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "Unifont")
# Okabe and Ito's colours, which colour-blind readers can tell apart. Markers do so in black and white.
_LOOKS = {
    "audio": ("#0072B2", "o", "--"),
    "video": ("#009E73", "s", "--"),
    "fixed": ("#777777", "x", "-"),
    "negative": ("#56B4E9", "v", "-"),
    "inverse": ("#CC79A7", "^", "-"),
    "plane": ("#E69F00", "D", "-"),
    "msp": ("#8C6D31", "<", ":"),
    "mwsp": ("#6A3D9A", ">", ":"),
    "agreement": ("#D55E00", "o", "-"),
    "oracle": ("#000000", "+", ":"),
}
_OTHER_COLOURS = ("#882255", "#117733", "#332288", "#999933", "#44AA99", "#AA4499")


def look(name: str, position: int) -> dict[str, Any]:
    """A method or stream looks the same in every figure. Others go by their position in a list."""
    other = (_OTHER_COLOURS[position % len(_OTHER_COLOURS)], "pPhX*d"[position % 6], "-")
    colour, marker, line = _LOOKS.get(name, other)
    return {"color": colour, "marker": marker, "linestyle": line, "linewidth": 1.2 + (name == "agreement")}


@contextmanager
def drawing(path: Path, height: float, width: float = WIDTH) -> Iterator[Figure]:
    """A figure that is saved as PNG and PDF, under `path` with each suffix. Sizes are in inches."""
    settings = {
        # A dollar sign in a user's word is not mathematics.
        "text.parse_math": False,
        "font.family": ["DejaVu Sans", *sorted(set(FALLBACK_FONTS).intersection(get_font_names()))],
        "font.size": 9,
        "axes.titlesize": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "grid.color": "#e5e5e5",
        "legend.frameon": False,
        "lines.markersize": 4,
        "pdf.fonttype": 42,
    }
    with matplotlib.style.context(["default", settings]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support|constrained_layout")
        figure = Figure((width, height), DOTS_PER_INCH, layout="constrained")
        yield figure
        figure.savefig(f"{path}.png")
        # The layout stands, and working it out takes longer than drawing.
        figure.set_layout_engine("none")
        figure.savefig(f"{path}.pdf", metadata={"CreationDate": None})
