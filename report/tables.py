"""A table for the page, and the same table as CSV and LaTeX."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..base.tables import format_table

_LATEX = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "#$%&_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # At the start of a row, these would be read as options of the line break before.
        "[": "{[}",
        "*": "{*}",
        "±": r"$\pm$",
        "−": "$-$",
        "\n": " ",
    }
)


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

    def csv(self) -> str:
        shown = ([cell.text.replace("−", "-") for cell in row] for row in self.cells)
        return format_table(self.data or [self.header, *shown])

    def latex(self) -> str:
        columns = "l" * self.labels + "r" * (len(self.header) - self.labels)
        header, *rows = (
            " & ".join(map(_latex, row)) + r" \\" for row in [list(map(Cell, self.header)), *self.cells]
        )
        return "\n".join(
            [
                r"\begin{table}",
                r"\centering",
                rf"\caption{{{self.caption.translate(_LATEX)}}}",
                rf"\begin{{tabular}}{{{columns}}}",
                *(r"\hline", header, r"\hline", *rows, r"\hline"),
                r"\end{tabular}",
                "\\end{table}\n",
            ]
        )


def number(value: float, digits: int = 1, signed: bool = False) -> str:
    return f"{round(value, digits) + 0:{'+' * signed}.{digits}f}".replace("-", "−")


def _latex(cell: Cell) -> str:
    text = cell.text.translate(_LATEX)
    text = rf"\textbf{{{text}}}" if cell.strong else text
    return rf"{text} {{\scriptsize {cell.aside.translate(_LATEX)}}}" if cell.aside else text
