"""The variants of a batch, side by side."""

from collections.abc import Sequence

import numpy as np

from ..scoring.intervals import is_real
from ..scoring.outcome import Outcome
from .accuracy import bootstrap_of, with_margin
from .part import Part
from .tables import Cell, Table


def add_variants(part: Part, outcomes: Sequence[Outcome]) -> None:
    """outcomes: with all their splits. Each is compared with the first that has the same test sides."""
    methods = list(dict.fromkeys(method for outcome in outcomes for method in outcome.methods))
    conditions = list(dict.fromkeys(label for outcome in outcomes for label in outcome.conditions))
    bootstraps = [bootstrap_of(outcome) for outcome in outcomes]
    sides = [[split.utterances for split in outcome.splits] for outcome in outcomes]
    header = ["condition", "variant", *methods]
    rows: list[list[Cell | str]] = []
    leads: list[list[Cell | str]] = []
    data: list[list[object]] = [["variant", "method", "noise", "snr", "video", "accuracy", "margin"]]
    lead_data: list[list[object]] = [["variant", "against", *data[0][1:5], "lead", "margin", "real"]]
    for condition in conditions:
        for outcome, bootstrap, side in zip(outcomes, bootstraps, sides, strict=True):
            if condition not in outcome.conditions:
                continue
            c = outcome.conditions.index(condition)
            found = bootstrap.estimate(bootstrap.values[c], bootstrap.draws[:, c])
            cells = {method: with_margin(found, (m,), False) for m, method in enumerate(outcome.methods)}
            rows.append([str(condition), outcome.variant, *(cells.get(method, "") for method in methods)])
            for method, value, margin in zip(outcome.methods, found.value, found.margin, strict=True):
                data.append([outcome.variant, method, *condition, f"{value:.2f}", f"{margin:.2f}"])

            first, theirs = outcomes[sides.index(side)], bootstraps[sides.index(side)]
            shared = [method for method in outcome.methods if method in first.methods]
            if first is outcome or condition not in first.conditions or not shared:
                continue
            own = (..., c, [outcome.methods.index(method) for method in shared])
            other = (..., first.conditions.index(condition), [first.methods.index(name) for name in shared])
            lead = bootstrap.estimate(
                bootstrap.values[own] - theirs.values[other], bootstrap.draws[own] - theirs.draws[other]
            )
            real = is_real(np.minimum(lead.p * (sides.count(side) - 1), 1))
            cells = {method: with_margin(lead, (m,), real[m], True) for m, method in enumerate(shared)}
            names = [str(condition), outcome.variant, first.variant]
            leads.append([*names, *(cells.get(method, "") for method in methods)])
            for m, method in enumerate(shared):
                figures = f"{lead.value[m]:.2f}", f"{lead.margin[m]:.2f}", "yes" if real[m] else "no"
                lead_data.append([*names[1:], method, *condition, *figures])

    part.heading("The variants side by side")
    caption = "Word accuracy (%), mean over the splits, with 95% intervals."
    part.table(Table(caption, header, rows, 2, data), "variants")
    if leads:
        caption = (
            "Points by which each variant leads the first with the same test sides. Bold differences are "
            "real at the 5% level, allowing for the number of methods and variants."
        )
        part.table(Table(caption, [*header[:2], "against", *methods], leads, 3, lead_data), "variant-leads")
