"""Accuracies with error bars: as curves along an axis, or as dots in named rows.

Each method is set a little aside from the last, so that none hides another.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..base.arrays import Array
from ..scoring.intervals import Estimate, interval
from ..scoring.results import ORACLE
from .looks import look
from .section import ReportSection
from .style import wrapped

SIGNS_IN_A_LEGEND_ROW = 56
INCHES_PER_DOT = 0.052
MOST_IN_ONE_PANEL, MOST_JOINED = 5, 6
BAND = "#f3f3f3"


def add_curves(
    section: ReportSection,
    name: str,
    caption: str,
    ticks: Sequence[str],
    places: Array,
    methods: Sequence[str],
    found: Estimate,
    labels: tuple[str, str],
) -> None:
    """Plot accuracies with error bars along an axis, such as the SNR, with a curve for each method.

    Of many methods, the single streams get a panel of their own, which leaves the rest a finer scale.
    Where these are still many, their points are not joined, as the lines would cover each other.

    places: (ticks,) along the axis. found: (ticks, methods), NaN where one did not run. labels: of the two
    axes.
    """
    every = list(range(len(methods)))
    alone = [m for m in every if methods[m] in ("audio", "video")]
    fused = [m for m in every if m not in alone]
    last = [m for m in fused if methods[m] != ORACLE][-1:]
    panels = [[*alone, *last], fused] if alone and len(methods) > MOST_IN_ONE_PANEL else [every]
    step = min(np.diff(places), default=1)
    with section.figure(name, caption, 1.1 + 1.3 * len(panels) + _legend_height(methods)) as figure:
        grid = figure.subplots(len(panels), squeeze=False, height_ratios=[1, 2][: len(panels)])[:, 0]
        lines: dict[int, Line2D] = {}
        for axes, shown in zip(grid, panels, strict=True):
            spread = min(0.7, 0.09 * len(shown)) * step
            for m, aside in zip(shown, _asides(len(shown), spread), strict=True):
                line = _draw(axes, places + aside, found, methods, m, "y", len(shown) <= MOST_JOINED)
                lines.setdefault(m, line)
            # A band holds the points that belong to one tick.
            for place in places if len(shown) > 1 else ():
                axes.axvspan(place - spread / 2, place + spread / 2, color=BAND, linewidth=0, zorder=0)
            axes.set(xticks=[], xlim=(places[0] - 0.4 * step, places[-1] + 0.4 * step))
            axes.grid(axis="y")
        grid[-1].set_xticks(places, ticks)
        grid[-1].set_xlabel(labels[0])
        figure.supylabel(labels[1], y=0.6)
        _add_legend(figure, [lines[m] for m in every], methods)


def add_dots(
    section: ReportSection,
    name: str,
    caption: str,
    rows: Sequence[str],
    methods: Sequence[str],
    found: Estimate,
    measure: str,
) -> None:
    """Plot accuracies with error bars in named rows, with a dot for each method.

    found: (rows, methods), NaN where one did not run. measure: the label of the axis.
    """
    names, places = [wrapped(row, 20, 4) for row in rows], np.arange(len(rows))
    asides = _asides(len(methods), 0.9)
    step = max(INCHES_PER_DOT * (len(methods) + 1), *(0.12 * (name.count("\n") + 1.5) for name in names))
    # In a single row, each method has room for its name, and needs no legend.
    height = step * len(rows) + _legend_height(methods) if len(rows) > 1 else 0.15 + 0.17 * len(methods)
    with section.figure(name, caption, 0.5 + height) as figure:
        axes = figure.subplots()
        lines = [_draw(axes, places + aside, found, methods, m, "x", False) for m, aside in enumerate(asides)]
        for row in places[1::2]:
            axes.axhspan(row - 0.5, row + 0.5, color=BAND, linewidth=0, zorder=0)
        if len(rows) > 1:
            axes.set_yticks(places, names)
            _add_legend(figure, lines, methods)
        else:
            axes.set_yticks(asides, _named(methods))
            axes.set_title(wrapped(rows[0], 36, 1))
        axes.tick_params(axis="y", length=0)
        axes.set(xlabel=wrapped(measure, 36, 2), ylim=(len(rows) - 0.5, -0.5))
        axes.grid(axis="x")


def _asides(count: int, spread: float) -> Array:
    return spread * ((np.arange(count) + 0.5) / count - 0.5)


def _draw(
    axes: Axes, places: Array, found: Estimate, methods: Sequence[str], m: int, along: str, joined: bool
) -> Line2D:
    """along: the axis of the accuracies."""
    colour, marker, line, filled = look(methods[m], m)
    low, high = (end[:, m] for end in interval(found))
    # One line with gaps draws all bars, far faster than `errorbar` does.
    bars = np.repeat(places, 3), np.column_stack([low, high, np.full(len(low), np.nan)]).ravel()
    points, order = (places, found.value[:, m]), 1 if along == "y" else -1
    axes.plot(*bars[::order], color=colour, linewidth=0.6, marker="_" if along == "y" else "|")
    style: dict[str, Any] = {"marker": marker, "markerfacecolor": colour if filled else "white", "zorder": 3}
    return axes.plot(*points[::order], color=colour, linestyle=line if joined else "none", **style)[0]


def _named(methods: Sequence[str]) -> list[str]:
    return ["oracle (tuned on test)" if name == ORACLE else wrapped(name, 40, 1) for name in methods]


def _legend_columns(methods: Sequence[str]) -> int:
    def signs(columns: int) -> int:
        parts = np.array_split([len(name) + 6 for name in _named(methods)], columns)
        return sum(part.max() for part in parts)

    return max([1, *(n for n in range(1, len(methods) + 1) if signs(n) <= SIGNS_IN_A_LEGEND_ROW)])


def _legend_height(methods: Sequence[str]) -> float:
    return 0.1 + 0.13 * -(-len(methods) // _legend_columns(methods))


def _add_legend(figure: Figure, lines: list[Line2D], methods: Sequence[str]) -> None:
    figure.legend(lines, _named(methods), loc="outside lower center", ncols=_legend_columns(methods))
