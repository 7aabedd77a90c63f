"""A table, as the page, CSV files and LaTeX all get it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ..base.tables import format_table
from ..scoring.intervals import Estimate
from ..scoring.results import ORACLE, marks_of

ORACLE_NOTE = "The oracle is the best static weight for each condition, chosen on the test data."
PARTIAL_MARK = "Not all splits"
LABEL_COLUMNS = ("noise", "snr", "video")
_METHOD_COLUMNS = ("method", "against", "method_a", "method_b", "method A", "method B")


class Cell(NamedTuple):
    """One cell of a table. aside: set small after the text, as an interval is. strong: it is bold."""

    text: str
    aside: str = ""
    strong: bool = False


@dataclass(frozen=True)
class Table:
    """A caption, a header and rows of text, which can be shown in any format.

    labels: how many columns name the row. data: the CSV's header and rows, where it holds more than the
    page.
    """

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell | str]]
    labels: int = 1
    data: Sequence[Sequence[object]] | None = None

    @property
    def cells(self) -> list[list[Cell]]:
        """The rows, with each plain string made into a `Cell`."""
        return [[Cell(cell) if isinstance(cell, str) else cell for cell in row] for row in self.rows]

    def marked(self, marks: Sequence[str] = ()) -> "Table":
        """Give a copy whose caption ends with the marks, and explains the oracle if the table shows one."""
        has_oracle = any(_shows_oracle(self.header, row) for row in self.rows)
        notes = [ORACLE_NOTE] * has_oracle + [f"{mark}." for mark in marks]
        return replace(self, caption=" ".join([self.caption, *notes]))

    def csv(self, marks: Sequence[str] = ()) -> str:
        """Give the table as CSV. A last column is added for the marks, unless `data` has its own."""
        shown = ([cell.text.replace("−", "-") for cell in row] for row in self.cells)
        header, *rows = self.data or [self.header, *shown]
        if header[-1] != "marks":
            rows = [[*row, marks_of(ORACLE * _shows_oracle(header, row), marks)] for row in rows]
            header = [*header, "marks"]
        return format_table([header, *rows])


def _shows_oracle(header: Sequence[object], row: Sequence[object]) -> bool:
    return ORACLE in header or (
        ORACLE in row and any(c == ORACLE for n, c in zip(header, row, strict=True) if n in _METHOD_COLUMNS)
    )


def number(value: float, digits: int = 1, signed: bool = False) -> str:
    """Write a number with so many decimals and a true minus sign. signed: a plus sign shows too."""
    return f"{round(value, digits) + 0:{'+' * signed}.{digits}f}".replace("-", "−")


def with_margin(estimate: Estimate, at: tuple[int, ...], strong: bool = False, signed: bool = False) -> Cell:
    """Make the cell of one value of an estimate, with its margin beside it, as in "92.1 ±0.8"."""
    margin = margin_text(estimate.margin[at], 1)
    return Cell(number(estimate.value[at], signed=signed), f"±{margin}", bool(strong))


def margin_text(margin: Any, decimals: int = 2) -> str:
    """Write the half width of an interval, never rounded down to zero."""
    return f"{max(margin, 10**-decimals):.{decimals}f}"


def p_text(p: float) -> str:
    """Write a p-value for a reader, with three decimals or as "<0.001"."""
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def p_number(p: Any) -> str:
    """Write a p-value for a CSV file. It is never zero, even where the test's arithmetic can no longer
    tell.
    """
    return f"{max(p, 1e-99):.2e}" if p < 0.001 else f"{p:.4f}"


def counted(count: int, noun: str) -> str:
    """Write a count with its noun, as in "1 word" or "1,200 words"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"
