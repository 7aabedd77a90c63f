"""The table of two runs that are compared."""

from ..scoring.paired import Comparison
from ..scoring.results import unit_of
from .significance import describe_test
from .tables import LABEL_COLUMNS, Cell, Table, counted, number, p_number, p_text


def comparison_table(found: Comparison, emphasis: str) -> Table:
    """Make the table of two runs' accuracies and their paired differences.

    emphasis: how the reader will see that a difference is real, such as "Bold".
    """
    alike = all(row.method_a == row.method_b for row in found.rows)
    names = ["method"] if alike else ["method A", "method B"]
    figures = ["a", "b", "difference", "low", "high", "p", "real"]
    data: list[list[object]] = [["method_a", "method_b", *LABEL_COLUMNS, *figures]]
    rows: list[list[Cell | str]] = []
    for row in found.rows:
        methods, ends = [row.method_a, row.method_b], [number(end, 2, True) for end in (row.low, row.high)]
        lead = Cell(number(row.difference, 2, True), strong=row.real)
        cells = number(row.a, 2), number(row.b, 2), lead, " to ".join(ends), p_text(row.p)
        rows.append([str(row.condition), *methods[: len(names)], *cells])
        values = (f"{value:.2f}" for value in (row.a, row.b, row.difference, row.low, row.high))
        data.append([*methods, *row.condition, *values, p_number(row.p), "yes" if row.real else "no"])
    most = max(sum(other.condition == row.condition for other in found.rows) for row in found.rows)
    caption = (
        f"{unit_of(found.marks).capitalize()} accuracy (%) of A and B on the same "
        f"{counted(found.utterances, 'utterance')}, and their "
        f"paired difference with its 95% bootstrap interval. {emphasis}: "
        f"{describe_test(found.unit, found.units, most, 'methods in a condition')}"
    )
    header = ["condition", *names, "A", "B", "B − A", "95% interval", "p"]
    return Table(" ".join([caption, *found.notes]), header, rows, 1 + len(names), data)
