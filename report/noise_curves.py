"""Accuracy in each condition: against the signal-to-noise ratio, as in Figure 3 of the weighting paper."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ..base.conditions import CLEAN, Label
from ..scoring.intervals import Estimate
from .plots import ACCURACY, add_curves, add_dots
from .section import ReportSection

MOST_ROWS_OF_DOTS = 10


def add_noise_curves(
    section: ReportSection,
    name: str,
    bars: str,
    conditions: Sequence[Label],
    methods: Sequence[str],
    found: Estimate,
    measure: str = ACCURACY,
) -> None:
    """found: (conditions, methods). bars: what its margins are.

    A noise at several levels gets a figure of curves. All other conditions share one of dots.
    """
    levels: dict[Label, list[int]] = defaultdict(list)
    for c, condition in enumerate(conditions):
        if condition.snr:
            levels[condition._replace(snr="")].append(c)
    curves = {kind: shown for kind, shown in levels.items() if len(shown) > 1}
    drawn: set[int] = set()
    for kind, shown in curves.items():
        shown = sorted(shown, key=lambda c: float(conditions[c].snr))
        places, ticks = [float(conditions[c].snr) for c in shown], [conditions[c].snr for c in shown]
        if (quiet := kind._replace(noise=CLEAN)) in conditions:
            shown, ticks = [*shown, conditions.index(quiet)], [*ticks, CLEAN]
            places.append(places[-1] + max(np.diff(places)))
        drawn.update(shown)
        add_curves(
            section,
            f"{name}-{kind.noise}" + f"-{kind.video}" * (kind.video != CLEAN),
            f"The {measure} against the SNR: {kind}. {bars}",
            [tick.replace("-", "−") for tick in ticks],
            np.array(places),
            methods,
            Estimate(found.value[shown], found.margin[shown]),
            (f"SNR (dB): {kind}", measure),
        )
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
