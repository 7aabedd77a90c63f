"""The accuracies with their intervals, the differences between methods, and their parts."""

from typing import Any

import numpy as np

from ..base.arrays import Array
from ..scoring.intervals import Bootstrap, Estimate, is_real, units_needed
from ..scoring.outcome import Outcome, accuracy
from ..scoring.results import ORACLE
from .section import ReportSection
from .tables import Cell, Table, number
from .terminal import ORACLE_NOTE

LABEL_COLUMNS = ("noise", "snr", "video")


def bootstrap_of(outcome: Outcome) -> Bootstrap:
    """Its values are (conditions, methods)."""
    return Bootstrap(outcome.counts, [split.speakers for split in outcome.splits])


def with_margin(estimate: Estimate, at: tuple[int, ...], strong: bool, signed: bool = False) -> Cell:
    margin = margin_text(estimate.margin[at], 1)
    return Cell(number(estimate.value[at], signed=signed), f"±{margin}", bool(strong))


def margin_text(margin: Any, decimals: int = 2) -> str:
    """Never rounded to nothing."""
    return f"{max(margin, 10**-decimals):.{decimals}f}"


def too_few(bootstrap: Bootstrap, comparisons: int) -> str:
    """A sentence to add where no difference could be bold."""
    if bootstrap.units >= (needed := units_needed(comparisons)):
        return ""
    return f" No difference can be shown to be real with fewer than {needed} {bootstrap.unit}s."


def add_accuracies(section: ReportSection, outcome: Outcome, bootstrap: Bootstrap) -> None:
    found = bootstrap.accuracies()
    rounded = found.value.round(1)
    best = rounded == rounded[:, : len(outcome.decoded)].max(axis=1, keepdims=True)
    best[:, len(outcome.decoded) :] = False
    rows: list[list[Cell | str]] = [
        [str(condition), *(with_margin(found, (c, m), best[c, m]) for m in range(len(outcome.methods)))]
        for c, condition in enumerate(outcome.conditions)
    ]
    low, high = found.value - found.margin, np.minimum(found.value + found.margin, 100)
    data: list[list[object]] = [["method", *LABEL_COLUMNS, "accuracy", "low", "high"]]
    for c, m in np.ndindex(low.shape):
        values = (f"{column[c, m]:.2f}" for column in (found.value, low, high))
        data.append([outcome.methods[m], *outcome.conditions[c], *values])
    caption = (
        f"Word accuracy (%), mean over {len(outcome.splits)} splits, with 95% intervals from a bootstrap "
        f"over {bootstrap.units:,} {bootstrap.unit}s. The best in each row is bold."
    )
    caption += f" {ORACLE_NOTE}" * (ORACLE in outcome.methods)
    section.table(Table(caption, ["condition", *outcome.methods], rows, data=data), "accuracy")


def add_comparisons(section: ReportSection, outcome: Outcome, bootstrap: Bootstrap) -> None:
    """The last method against each of the others; the others' tables are folded."""
    methods = outcome.methods
    first, second = np.triu_indices(len(methods), 1)
    # A condition at a time, since each lead holds a number for every utterance.
    leads = [bootstrap.lead((c, second), bootstrap, (c, first)) for c in range(len(outcome.conditions))]
    found = Estimate(*map(np.array, zip(*(lead for lead, _ in leads), strict=True)))
    p = np.array([p for _, p in leads])
    real = is_real(p)

    def against(m: int) -> Table:
        pairs = np.flatnonzero((first == m) | (second == m)).tolist()
        lead = found._replace(value=np.where(second == m, 1, -1) * found.value)
        rows: list[list[Cell | str]] = [
            [str(condition), *(with_margin(lead, (c, pair), real[c, pair], True) for pair in pairs)]
            for c, condition in enumerate(outcome.conditions)
        ]
        caption = f"Points by which {methods[m]} leads each other method. Real differences are bold."
        return Table(caption, ["condition", *methods[:m], *methods[m + 1 :]], rows, data=data)

    data: list[list[object]] = [["method", "against", *LABEL_COLUMNS, "lead", "margin", "p", "real"]]
    for c, pair in np.ndindex(real.shape):
        names = methods[second[pair]], methods[first[pair]], *outcome.conditions[c]
        figures = (
            f"{found.value[c, pair]:.2f}",
            margin_text(found.margin[c, pair]),
            f"{max(p[c, pair], 1e-4):.4f}",
        )
        data.append([*names, *figures, "yes" if real[c, pair] else "no"])

    section.heading("Which differences are real")
    section.text(
        f"Methods are compared {bootstrap.unit} by {bootstrap.unit}, with a sign-flip permutation test. "
        f"A difference counts as real at the 5% level, after Holm's correction for the {len(first)} pairs of "
        "methods in its condition. The margins are 95% intervals for one comparison alone."
        + too_few(bootstrap, len(first))
    )
    last = len(outcome.decoded) - 1
    section.table(against(last), "comparisons")
    if len(methods) > 2:
        with section.folded("The same for the other methods"):
            for m in (m for m in range(len(methods)) if m != last):
                section.table(against(m))


def add_by_split(section: ReportSection, outcome: Outcome) -> None:
    _add_breakdown(section, outcome, "split", [split.name for split in outcome.splits], outcome.totals)


def add_by_speaker(section: ReportSection, outcome: Outcome) -> None:
    names, speaker = np.unique(np.concatenate([s.speakers for s in outcome.splits]), return_inverse=True)
    totals = np.zeros((len(names), *outcome.totals.shape[1:]), np.int64)
    np.add.at(totals, speaker, np.moveaxis(np.concatenate(outcome.counts, axis=2), 2, 0))
    _add_breakdown(section, outcome, "speaker", names.tolist(), totals)


def _add_breakdown(
    section: ReportSection, outcome: Outcome, unit: str, names: list[str], totals: Array
) -> None:
    """totals: (names, conditions, methods, 4). A speaker who says nothing has no accuracy."""
    percent, words = accuracy(totals), totals[:, 0, 0, :3].sum(axis=1)
    header = [unit, "words", *outcome.methods]

    def rows(c: int) -> list[list[str]]:
        return [
            [name, str(words[n]), *(number(value) if words[n] else "" for value in percent[n, c])]
            for n, name in enumerate(names)
        ]

    def table(c: int) -> Table:
        return Table(f"Word accuracy (%) by {unit}: {outcome.conditions[c]}.", header, rows(c))

    everything = [[str(label), *row] for c, label in enumerate(outcome.conditions) for row in rows(c)]
    section.save(Table(f"Word accuracy (%) by {unit}.", ["condition", *header], everything, 2), f"by-{unit}")
    section.table(table(0))
    if len(outcome.conditions) > 1:
        with section.folded(f"By {unit}, in the other conditions"):
            for c in range(1, len(outcome.conditions)):
                section.table(table(c))
