"""Accuracy against the signal-to-noise ratio: Figure 3 of the weighting paper."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ..base.arrays import Array
from ..base.conditions import CLEAN, Label
from ..scoring.results import ORACLE
from .section import ReportSection
from .style import WIDTH, look

PANELS_IN_A_ROW = 3


def add_noise_curves(
    section: ReportSection,
    name: str,
    caption: str,
    conditions: Sequence[Label],
    methods: Sequence[str],
    percent: Array,
    measure: str = "word accuracy (%)",
) -> None:
    """percent: (conditions, methods). Each kind of noise has a panel; with none, bars show the conditions."""
    panels: dict[Label, list[int]] = defaultdict(list)
    for c, condition in enumerate(conditions):
        if condition.snr:
            panels[condition._replace(snr="")].append(c)
    # A noise at one level only is no curve.
    panels = {kind: found for kind, found in panels.items() if len(found) > 1} or panels
    if not panels:
        _add_bars(section, conditions, methods, percent, measure)
        return
    columns = min(len(panels), PANELS_IN_A_ROW)
    rows = -(-len(panels) // columns)
    with section.figure(name, caption, 3.8 * rows, min(WIDTH, 2 + 4.2 * columns)) as figure:
        grid = figure.subplots(rows, columns, sharey=True, squeeze=False)
        for axes, (kind, found) in zip(grid.flat, panels.items(), strict=False):
            found = sorted(found, key=lambda c: float(conditions[c].snr))
            places, ticks = [float(conditions[c].snr) for c in found], [conditions[c].snr for c in found]
            if (quiet := kind._replace(noise=CLEAN)) in conditions:
                step = max(np.diff(places), default=10)
                found, ticks = [*found, conditions.index(quiet)], [*ticks, CLEAN]
                places.append(places[-1] + step)
            lines = [
                axes.plot(places, percent[found, m], **look(method, m))[0] for m, method in enumerate(methods)
            ]
            axes.set_xticks(places, ticks)
            axes.set(title=str(kind), xlabel="SNR (dB)")
            axes.grid()
        for axes in grid.flat[len(panels) :]:
            axes.remove()
        for axes in grid[:, 0]:
            axes.set_ylabel(measure)
        figure.legend(lines, list(map(_legend, methods)), loc="outside right center")


def _add_bars(
    section: ReportSection, conditions: Sequence[Label], methods: Sequence[str], percent: Array, measure: str
) -> None:
    width = min(WIDTH, 3.5 + 0.3 * percent.size)
    with section.figure("accuracy", f"The {measure} of each method.", 3.2, width) as figure:
        axes, step = figure.subplots(), 0.8 / len(methods)
        places = np.arange(len(conditions))
        bars = [
            axes.bar(places + m * step, percent[:, m], 0.9 * step, color=look(method, m)["color"])[0]
            for m, method in enumerate(methods)
        ]
        axes.set_xticks(places + (0.8 - step) / 2, list(map(str, conditions)))
        axes.set(ylabel=measure, axisbelow=True)
        axes.grid(axis="y")
        figure.legend(bars, list(map(_legend, methods)), loc="outside right center")


def _legend(method: str) -> str:
    return "oracle (chosen\non test data)" if method == ORACLE else method
