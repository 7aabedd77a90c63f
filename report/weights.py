"""The stream weights: Figures 1 and 2 and Table 1 of the weighting paper."""

from collections.abc import Mapping

import numpy as np

from ..base.arrays import Array
from ..scoring.outcome import Outcome
from .section import ReportSection
from .style import WIDTH
from .tables import Table, number

PANELS_IN_A_ROW = 5
# Points below a panel's best at which its shades change: what matters lies near the top.
SHADES = (-1000, -40, -20, -10, -5, -2, -1, 0.001)
COLOURS = ("#f7f7f7", "#e1edf3", "#bfd9e8", "#8fbfdb", "#569ac7", "#2a6fad", "#0b3d7a")


def add_mappings(
    section: ReportSection, streams: list[str], entropies: Array, weights: Mapping[str, Array]
) -> None:
    """entropies: (points,) in bits. weights: the first stream's, (second's entropy, first's entropy)."""
    caption = (
        f"Figure 1. The three mappings from the streams' entropies to the weight of the {streams[0]}. "
        f"The largest entropy of these models is {entropies[-1]:.1f} bits."
    )
    with section.figure("figure1-mappings", caption, 3.0) as figure:
        grid = figure.subplots(1, len(weights), sharey=True)
        for axes, (name, values) in zip(grid, weights.items(), strict=True):
            shades = axes.contourf(
                entropies, entropies, values.clip(0, 1), np.linspace(0, 1, 11), cmap="PuOr"
            )
            axes.set(title=name, xlabel=f"{streams[0]} entropy (bits)", aspect="equal")
        grid[0].set_ylabel(f"{streams[1]} entropy (bits)")
        figure.colorbar(shades, ax=grid, label=f"{streams[0]} weight", shrink=0.85)


def add_static_weights(section: ReportSection, outcome: Outcome) -> None:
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
        "Table 1. The best word accuracy (%) with static exponents that sum to one, and with any, each "
        "followed by its exponents. These are oracles: they were chosen on the test data."
    )
    names = [
        f"{kind}{name}" for kind in ("sum_1", "any_sum") for name in ["", *("_" + s for s in outcome.streams)]
    ]
    data = [["condition", *(f"oracle_{name}" for name in names), "gain"]]
    data += [[cell.replace("−", "-") for cell in row] for row in rows]
    section.table(Table(caption, header, rows, data=data), "table1-static-weights")

    points: list[list[object]] = [["condition", *outcome.streams, "test_accuracy"]]
    for condition, row in zip(outcome.conditions, percent, strict=True):
        by_point = dict(zip(map(tuple, exponents.round(6).tolist()), row, strict=True))
        points += [[condition, *point, f"{value:.2f}"] for point, value in sorted(by_point.items())]
    section.save(Table("", [], [], data=points), "figure2-static-weights")


def _add_surfaces(
    section: ReportSection, outcome: Outcome, on_diagonal: Array, anywhere: Array, best: Array
) -> None:
    steps = np.unique(outcome.surface[:, 0])
    columns = min(len(outcome.conditions), PANELS_IN_A_ROW)
    rows = -(-len(outcome.conditions) // columns)
    caption = (
        "Figure 2. Test accuracy under static exponents, below each condition's best. On the line they sum "
        "to one. The circle is the best on that line, and the star the best anywhere: both are oracles."
    )
    width = min(WIDTH, 1.5 + 2.6 * columns)
    with section.figure(
        "figure2-static-weights", caption, 0.6 + rows * (width - 1.3) / columns, width
    ) as figure:
        grid = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False)
        for c, (axes, condition) in enumerate(zip(grid.flat, outcome.conditions, strict=False)):
            below = (outcome.surface_accuracy[c] - best[c]).reshape(len(steps), -1).T
            shades = axes.contourf(steps, steps, below.clip(min=SHADES[0]), SHADES, colors=COLOURS)
            axes.plot([0, 1], [1, 0], color="black", linewidth=0.7)
            marks = {"markeredgecolor": "black", "markeredgewidth": 0.6, "clip_on": False, "zorder": 3}
            axes.plot(*on_diagonal[c], "o", color="white", markersize=6, **marks)
            axes.plot(*anywhere[c], "*", color="#F0B323", markersize=9, **marks)
            axes.set_title(f"{condition}\nbest {best[c]:.1f}%", fontsize=8)
            axes.set_xticks([0, steps[-1] / 2, steps[-1]], [f"{x:g}" for x in (0, steps[-1] / 2, steps[-1])])
        for axes in grid.flat[len(outcome.conditions) :]:
            axes.set_axis_off()
        figure.supxlabel(f"{outcome.streams[0]} exponent", fontsize=9)
        figure.supylabel(f"{outcome.streams[1]} exponent", fontsize=9)
        bar = figure.colorbar(shades, ax=grid, label="points below the best", shrink=min(1, 1.6 / rows))
        bar.set_ticks([*SHADES[1:]], labels=[f"{-shade:.0f}" for shade in SHADES[1:-1]] + ["0"])
