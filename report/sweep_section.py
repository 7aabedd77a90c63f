"""The section of the report that compares the variants of a batch."""

import numpy as np

from ..base.conditions import Label
from ..scoring.intervals import Estimate
from .plots import add_curves, add_dots
from .section import ReportSection
from .sweep import Sweep
from .tables import PARTIAL_MARK

MOST_CONDITIONS_DRAWN = 20
MOST_VARIANTS_DRAWN = 24
# Values of one key that together have more signs than this do not fit under an axis.
SIGNS_ALONG_AN_AXIS = 44


def add_sweep(section: ReportSection, sweep: Sweep) -> None:
    """Add the table of a batch's variants, a plot for each condition, and the variants' leads."""
    section.heading("The variants side by side")
    section.table(sweep.table(), "sweep")
    # A figure cannot say which variant a mark is for.
    own = dict.fromkeys(m for outcome in sweep.outcomes for m in outcome.marks if m not in sweep.marks)
    partial = [PARTIAL_MARK] * sweep.is_partial
    section.marks = [*sweep.marks, *(f"{mark}, in some variants" for mark in own), *partial]
    first, *others = sweep.conditions[:MOST_CONDITIONS_DRAWN]
    _add_plot(section, sweep, first)
    if others:
        with section.folded("The plots of the other conditions"):
            for condition in others:
                _add_plot(section, sweep, condition)
    section.marks = sweep.marks
    section.text(
        "To pick the best of these is to tune on the test data, unless the recipe has splits.within."
    )
    if (leads := sweep.leads()).rows:
        section.table(leads, "variant-leads")


def _add_plot(section: ReportSection, sweep: Sweep, condition: Label) -> None:
    variants, every = sweep.having(condition)[:MOST_VARIANTS_DRAWN], sweep.accuracies(condition)
    ran = np.flatnonzero(~np.isnan(every.value[: len(variants)]).all(axis=0))
    found = Estimate(*(column[: len(variants), ran] for column in every))
    names = [", ".join(filter(None, sweep.values(v))) for v in variants]
    methods, name, keys = [sweep.methods[m] for m in ran], f"sweep-{condition}", ", ".join(sweep.keys)
    measure = f"{sweep.unit} accuracy (%)"
    caption = f"{sweep.unit.capitalize()} accuracy by {keys}: {condition}; {sweep.basis}."
    caption += f" These are the first {len(variants)} variants." * (len(every.value) > len(variants))
    are_numbers = all(text.lstrip("-").replace(".", "", 1).isdecimal() for text in names)
    if are_numbers and len(names) * (1 + max(map(len, names))) <= SIGNS_ALONG_AN_AXIS:
        order = np.argsort(list(map(float, names)), kind="stable")
        ticks, found = [names[at] for at in order], Estimate(*(column[order] for column in found))
        add_curves(
            section,
            name,
            caption,
            ticks,
            np.arange(len(ticks)),
            methods,
            found,
            (f"{keys} ({condition})", measure),
        )
    else:
        rows = [_row_name(sweep, v) for v in variants]
        add_dots(section, name, caption, rows, methods, found, f"{measure}: {condition}")


def _row_name(sweep: Sweep, v: int) -> str:
    """Each key goes by its last part, unless another ends alike."""
    ends = [key.rpartition(".")[2] for key in sweep.keys]
    keys = ends if len({*ends}) == len(ends) else sweep.keys
    return ", ".join(f"{key}={value}" for key, value in zip(keys, sweep.values(v), strict=True) if value)
