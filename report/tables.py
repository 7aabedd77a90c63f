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
    """aside: set small after the text, as an interval is."""

    text: str
    aside: str = ""
    strong: bool = False


@dataclass(frozen=True)
class Table:
    """labels: how many columns name the row. data: the CSV's rows, where it holds more than the page."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell | str]]
    labels: int = 1
    data: Sequence[Sequence[object]] | None = None

    @property
    def cells(self) -> list[list[Cell]]:
        return [[Cell(cell) if isinstance(cell, str) else cell for cell in row] for row in self.rows]

    def marked(self, marks: Sequence[str] = ()) -> "Table":
        """With the marks in its caption, and the oracle's where it shows one."""
        has_oracle = any(_shows_oracle(self.header, row) for row in self.rows)
        notes = [ORACLE_NOTE] * has_oracle + [f"{mark}." for mark in marks]
        return replace(self, caption=" ".join([self.caption, *notes]))

    def csv(self, marks: Sequence[str] = ()) -> str:
        """The last column has the marks, unless the data bring their own."""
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
    return f"{round(value, digits) + 0:{'+' * signed}.{digits}f}".replace("-", "−")


def with_margin(estimate: Estimate, at: tuple[int, ...], strong: bool = False, signed: bool = False) -> Cell:
    margin = margin_text(estimate.margin[at], 1)
    return Cell(number(estimate.value[at], signed=signed), f"±{margin}", bool(strong))


def margin_text(margin: Any, decimals: int = 2) -> str:
    """Never rounded to nothing."""
    return f"{max(margin, 10**-decimals):.{decimals}f}"


def p_text(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def p_number(p: Any) -> str:
    """For CSV files. No p is zero, even where the test's arithmetic can no longer tell."""
    return f"{max(p, 1e-99):.2e}" if p < 0.001 else f"{p:.4f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
