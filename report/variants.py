"""The variants of a batch, side by side."""

from collections.abc import Sequence

import numpy as np

from ..scoring.intervals import Estimate, is_real
from ..scoring.outcome import Outcome
from .accuracy import bootstrap_of, margin_text, too_few, with_margin
from .section import ReportSection
from .tables import Cell, Table


def add_variants(section: ReportSection, outcomes: Sequence[Outcome]) -> None:
    """outcomes: with all their splits. Each is compared with the first that has the same test sides."""
    methods = list(dict.fromkeys(method for outcome in outcomes for method in outcome.methods))
    conditions = list(dict.fromkeys(label for outcome in outcomes for label in outcome.conditions))
    bootstraps = [bootstrap_of(outcome) for outcome in outcomes]
    estimates = [bootstrap.accuracies() for bootstrap in bootstraps]
    sides = [[(split.utterances, split.speakers) for split in outcome.splits] for outcome in outcomes]
    header = ["condition", "variant", *methods]
    rows: list[list[Cell | str]] = []
    leads: list[list[Cell | str]] = []
    data: list[list[object]] = [["variant", "method", "noise", "snr", "video", "accuracy", "margin"]]
    lead_data: list[list[object]] = [["variant", "against", *data[0][1:5], "lead", "margin", "real"]]
    caveats: dict[str, None] = {}
    for condition in conditions:
        for outcome, bootstrap, estimate, side in zip(outcomes, bootstraps, estimates, sides, strict=True):
            if condition not in outcome.conditions:
                continue
            c = outcome.conditions.index(condition)
            found = Estimate(*(column[c] for column in estimate))
            cells = {method: with_margin(found, (m,), False) for m, method in enumerate(outcome.methods)}
            rows.append([str(condition), outcome.variant, *(cells.get(method, "") for method in methods)])
            for method, value, margin in zip(outcome.methods, found.value, found.margin, strict=True):
                data.append([outcome.variant, method, *condition, f"{value:.2f}", margin_text(margin)])

            first, theirs = outcomes[sides.index(side)], bootstraps[sides.index(side)]
            shared = [method for method in outcome.methods if method in first.methods]
            if first is outcome or condition not in first.conditions or not shared:
                continue
            own = (c, [outcome.methods.index(method) for method in shared])
            other = (first.conditions.index(condition), [first.methods.index(name) for name in shared])
            lead, p = bootstrap.lead(own, theirs, other)
            real = is_real(np.minimum(p * (sides.count(side) - 1), 1))
            caveats[too_few(bootstrap, len(shared) * (sides.count(side) - 1))] = None
            cells = {method: with_margin(lead, (m,), real[m], True) for m, method in enumerate(shared)}
            names = [str(condition), outcome.variant, first.variant]
            leads.append([*names, *(cells.get(method, "") for method in methods)])
            for m, method in enumerate(shared):
                figures = f"{lead.value[m]:.2f}", margin_text(lead.margin[m]), "yes" if real[m] else "no"
                lead_data.append([*names[1:], method, *condition, *figures])

    section.heading("The variants side by side")
    caption = "Word accuracy (%), mean over the splits, with 95% intervals."
    section.table(Table(caption, header, rows, 2, data), "variants")
    if leads:
        caption = (
            "Points by which each variant leads the first with the same test sides. Bold differences are "
            "real at the 5% level, allowing for the number of methods and variants."
        ) + "".join(caveats)
        section.table(
            Table(caption, [*header[:2], "against", *methods], leads, 3, lead_data), "variant-leads"
        )
