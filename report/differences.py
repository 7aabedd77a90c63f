"""Which differences between the methods of one experiment are real."""

import numpy as np

from ..scoring.intervals import Bootstrap, Estimate, is_real
from ..scoring.outcome import Outcome
from .section import ReportSection
from .significance import describe_test
from .tables import LABEL_COLUMNS, Cell, Table, margin_text, p_number, p_text, with_margin


def add_differences(section: ReportSection, outcome: Outcome, bootstrap: Bootstrap) -> None:
    """Add the last method's leads over the others, with a test of each. The other methods' tables are
    folded.
    """
    methods, conditions = outcome.methods, list(enumerate(outcome.conditions))
    first, second = np.triu_indices(len(methods), 1)
    # A condition at a time, since each lead holds a number for every utterance.
    leads = [bootstrap.lead((c, second), bootstrap, (c, first)) for c, _ in conditions]
    found = Estimate(*map(np.array, zip(*(lead for lead, _ in leads), strict=True)))
    p = np.array([p for _, p in leads])
    real = is_real(p)
    test = describe_test(bootstrap.unit, bootstrap.units, len(first), "pairs of methods in a condition")

    def cells(m: int, c: int) -> dict[str, tuple[Cell, str]]:
        """Against each other method: the lead, and its p."""
        lead = found._replace(value=np.where(second == m, 1, -1) * found.value)
        pairs = np.flatnonzero((first == m) | (second == m)).tolist()
        return {
            methods[first[at] + second[at] - m]: (
                with_margin(lead, (c, at), real[c, at], True),
                p_text(p[c, at]),
            )
            for at in pairs
        }

    def caption(m: int) -> str:
        points = f"Points of {section.unit} accuracy"
        return f"{points} by which {methods[m]} leads each other method, with 95% intervals."

    def against(m: int, more: str) -> Table:
        rows: list[list[Cell | str]] = [
            [str(condition), *(lead for lead, _ in cells(m, c).values())] for c, condition in conditions
        ]
        return Table(f"{caption(m)} {more}", ["condition", *methods[:m], *methods[m + 1 :]], rows, data=data)

    data: list[list[object]] = [["method", "against", *LABEL_COLUMNS, "lead", "margin", "p", "real"]]
    for c, pair in np.ndindex(real.shape):
        names = methods[second[pair]], methods[first[pair]], *outcome.conditions[c]
        figures = f"{found.value[c, pair]:.2f}", margin_text(found.margin[c, pair]), p_number(p[c, pair])
        data.append([*names, *figures, "yes" if real[c, pair] else "no"])

    last = len(outcome.decoded) - 1
    section.heading("Which differences are real")
    section.table(against(last, f"Bold: {test}"), "comparisons")
    with section.folded("The same with p-values"):
        rows: list[list[Cell | str]] = [
            [str(condition), other, *row]
            for c, condition in conditions
            for other, row in cells(last, c).items()
        ]
        header = ["condition", "against", "lead", "p"]
        section.table(Table(f"{caption(last)} Bold: {test}", header, rows, 2), "p-values")
    if len(methods) > 2:
        with section.folded("The same for the other methods"):
            for m in (m for m in range(len(methods)) if m != last):
                section.table(against(m, "Real differences are bold."))
