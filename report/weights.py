"""The stream weights: Figures 1 and 2 and Table 1 of the weighting paper."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..base.arrays import Array
from ..scoring.outcome import Outcome
from ..scoring.results import ORACLE, marks_of, unit_of
from .section import ReportSection
from .style import wrapped
from .tables import Table, number

PANELS_IN_A_ROW = 3
MOST_PANELS = 21
# Points below a panel's best at which its shades change: what matters lies near the top.
SHADES = (-1000, -40, -20, -10, -5, -2, -1, 0.001)
COLOURS = ("#f7f7f7", "#e1edf3", "#bfd9e8", "#8fbfdb", "#569ac7", "#2a6fad", "#0b3d7a")


def add_mappings(
    section: ReportSection, streams: list[str], entropies: Array, weights: Mapping[str, Array]
) -> None:
    """Plot how each method maps the two streams' entropies to the first stream's weight.

    entropies: (points,) in bits. weights: by method, (the second's entropy, the first's entropy).
    """
    caption = (
        f"From the streams' entropies to the weight of the {streams[0]}, as in the paper's Figure 1. "
        f"The largest entropy of these models is {entropies[-1]:.1f} bits."
    )
    with section.figure("entropy-mappings", caption, 1.05 + min(2.0, 2.9 / len(weights))) as figure:
        grid, scale = _panels(figure, 1, len(weights))
        for axes, (name, values) in zip(grid, weights.items(), strict=True):
            shades = axes.contourf(
                entropies, entropies, values.clip(0, 1), np.linspace(0, 1, 11), cmap="Blues"
            )
            ticks = [0, int(entropies[-1]) // 2, int(entropies[-1])]
            axes.set(title=name, xticks=ticks, yticks=ticks if axes is grid[0] else [], aspect="equal")
        grid[len(grid) // 2].set_xlabel(f"{streams[0]} entropy (bits)")
        grid[0].set_ylabel(f"{streams[1]} entropy (bits)")
        figure.colorbar(shades, scale, orientation="horizontal", label=f"{streams[0]} weight")


def _panels(figure: Figure, rows: int, columns: int) -> tuple[list[Axes], Axes]:
    """With a flat one below for their scale."""
    layout = figure.add_gridspec(rows + 1, columns, height_ratios=[*[1] * rows, 0.03 * columns])
    panels = [figure.add_subplot(layout[at]) for at in np.ndindex(rows, columns)]
    return panels, figure.add_subplot(layout[-1, :])


def add_static_weights(section: ReportSection, outcome: Outcome) -> None:
    """Plot the accuracy over the grid of static exponents, and list each condition's best points."""
    # The diagonal has finer steps than the surface, so the best anywhere may lie on it.
    exponents = np.vstack([outcome.diagonal, outcome.surface])
    percent = np.hstack([outcome.diagonal_accuracy, outcome.surface_accuracy])
    on_diagonal, anywhere = outcome.diagonal_accuracy.argmax(axis=1), percent.argmax(axis=1)
    _add_surfaces(section, outcome, exponents[on_diagonal], exponents[anywhere], percent.max(axis=1))

    rows = []
    for condition, row, bound, free in zip(outcome.conditions, percent, on_diagonal, anywhere, strict=True):
        cells = [[number(row[at], 2), *(f"{value:.2f}" for value in exponents[at])] for at in (bound, free)]
        rows.append([str(condition), *cells[0], *cells[1], number(row[free] - row[bound], 2)])
    header = ["condition", "sum 1", *outcome.streams, "any sum", *outcome.streams, "gain"]
    caption = (
        f"The best {unit_of(outcome.marks)} accuracy (%) with static exponents that sum to one, "
        "and with any, each followed by its exponents, as in the paper's Table 1. "
        "These are oracles: they were chosen on the test data."
    )
    names = [
        f"{kind}{name}" for kind in ("sum_1", "any_sum") for name in ["", *("_" + s for s in outcome.streams)]
    ]
    data = [["condition", *(f"oracle_{name}" for name in names), "gain", "marks"]]
    marks = marks_of(ORACLE, section.marks)
    data += [[*(cell.replace("−", "-") for cell in row), marks] for row in rows]
    section.table(Table(caption, header, rows, data=data), "best-static-weights")

    points: list[list[object]] = [["condition", *outcome.streams, "test_accuracy", "marks"]]
    for condition, row in zip(outcome.conditions, percent, strict=True):
        by_point = dict(zip(map(tuple, exponents.round(6).tolist()), row, strict=True))
        points += [[condition, *point, f"{value:.2f}", marks] for point, value in sorted(by_point.items())]
    section.save(Table("", [], [], data=points), "static-weights")


def _add_surfaces(
    section: ReportSection, outcome: Outcome, on_diagonal: Array, anywhere: Array, best: Array
) -> None:
    steps, conditions = np.unique(outcome.surface[:, 0]), outcome.conditions[:MOST_PANELS]
    columns = min(len(conditions), PANELS_IN_A_ROW)
    rows = -(-len(conditions) // columns)
    caption = (
        "Test accuracy under static exponents, as in the paper's Figure 2. On the line they sum to one. "
        "The circle is the best on that line, and the star the best anywhere: both are oracles."
    ) + f" These are the first {MOST_PANELS} conditions." * (len(outcome.conditions) > MOST_PANELS)
    with section.figure("static-weights", caption, 0.85 + rows * (0.15 + 2.8 / columns)) as figure:
        grid, scale = _panels(figure, rows, columns)
        ticks = [0, steps[-1] / 2, steps[-1]]
        for c, (axes, condition) in enumerate(zip(grid, conditions, strict=False)):
            below = (outcome.surface_accuracy[c] - best[c]).reshape(len(steps), -1).T
            shades = axes.contourf(steps, steps, below.clip(min=SHADES[0]), SHADES, colors=COLOURS)
            axes.plot([0, 1], [1, 0], color="black", linewidth=0.6)
            marks: dict[str, Any] = {
                "markeredgecolor": "black",
                "clip_on": False,
                "zorder": 3,
                "in_layout": False,
            }
            axes.plot(*on_diagonal[c], "o", color="white", markersize=5, **marks)
            axes.plot(*anywhere[c], "*", color="#F0B323", markersize=7, **marks)
            axes.set_title(wrapped(f"{condition}: {best[c]:.1f}%", 75 // columns), fontsize=6)
            # Ticks are slow, so only the outer panels have them.
            for axis, is_outer in (
                (axes.xaxis, c >= len(conditions) - columns),
                (axes.yaxis, c % columns == 0),
            ):
                axis.set_ticks(ticks * is_outer, [f"{tick:g}" for tick in ticks] * is_outer)
        for axes in grid[len(conditions) :]:
            axes.remove()
        grid[min((rows - 1) * columns + columns // 2, len(conditions) - 1)].set_xlabel(
            f"{outcome.streams[0]} exponent"
        )
        grid[rows // 2 * columns].set_ylabel(f"{outcome.streams[1]} exponent")
        label = "points below the best (an oracle: tuned on test)"
        bar = figure.colorbar(shades, scale, orientation="horizontal", label=label)
        bar.set_ticks([*SHADES[1:]], labels=[f"{-shade:.0f}" for shade in SHADES[1:-1]] + ["0"])
