"""Accuracy in each condition: against the signal-to-noise ratio, as in Figure 3 of the weighting paper."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..base.conditions import CLEAN, Label
from ..scoring.intervals import Estimate
from .plots import add_curves, add_dots
from .section import ReportSection

MOST_ROWS_OF_DOTS = 10
# What else a condition has by degrees, as in "reverb@0.3". Clean speech has 0 of each.
_MEASURES = {"reverb": "reverberation time (s)", "offset": "delay of the sound (s)"}
_AMOUNT = re.compile(rf"({'|'.join(_MEASURES)})@(-?[\d.]+)")


class _Curve(NamedTuple):
    """points: in order, each one's place along the axis, its tick, and its condition's index."""

    name: str
    axis: str
    points: list[tuple[float, str, int]]


def add_noise_curves(
    section: ReportSection,
    name: str,
    bars: str,
    conditions: Sequence[Label],
    methods: Sequence[str],
    found: Estimate,
    measure: str,
) -> None:
    """Plot each method's accuracy in each condition.

    A noise, echo or delay at several levels gets a figure of curves. All other conditions share one of
    dots. found: (conditions, methods). bars: the caption's sentence on what the error bars are.
    """
    curves = [*_by_snr(conditions), *_by_amount(conditions)]
    for curve in curves:
        places, ticks, shown = map(list, zip(*curve.points, strict=True))
        add_curves(
            section,
            f"{name}-{curve.name}",
            f"The {measure} against the {curve.axis}. {bars}",
            [tick.replace("-", "−") for tick in ticks],
            np.array(places),
            methods,
            Estimate(found.value[shown], found.margin[shown]),
            (curve.axis, measure),
        )
    drawn = {c for curve in curves for *_, c in curve.points}
    others = [c for c in range(len(conditions)) if c not in drawn]
    for first in range(0, len(others), MOST_ROWS_OF_DOTS):
        shown = others[first : first + MOST_ROWS_OF_DOTS]
        add_dots(
            section,
            f"{name}-by-condition" + f"-{first // MOST_ROWS_OF_DOTS + 1}" * bool(first),
            f"The {measure} in {'the other conditions' if curves else 'each condition'}. {bars}",
            [str(conditions[c]) for c in shown],
            methods,
            Estimate(found.value[shown], found.margin[shown]),
            measure,
        )


def _by_snr(conditions: Sequence[Label]) -> Iterator[_Curve]:
    levels: dict[Label, list[tuple[float, str, int]]] = defaultdict(list)
    for c, condition in enumerate(conditions):
        if condition.snr:
            levels[condition._replace(snr="")].append((float(condition.snr), condition.snr, c))
    for kind, points in levels.items():
        if len(points) > 1:
            points.sort()
            if (quiet := kind._replace(noise=CLEAN)) in conditions:
                places = [place for place, *_ in points]
                points.append((places[-1] + max(np.diff(places)), CLEAN, conditions.index(quiet)))
            yield _Curve(kind.noise + f"-{kind.video}" * (kind.video != CLEAN), f"SNR (dB): {kind}", points)


def _by_amount(conditions: Sequence[Label]) -> Iterator[_Curve]:
    levels: dict[str, list[tuple[float, str, int]]] = defaultdict(list)
    for c, condition in enumerate(conditions):
        if found := _AMOUNT.fullmatch(str(condition)):
            levels[found[1]].append((float(found[2]), found[2], c))
    clean = [(0.0, "0", conditions.index(Label()))] if Label() in conditions else []
    for kind, points in levels.items():
        if len(points) > 1:
            yield _Curve(kind, _MEASURES[kind], sorted(points + clean))
