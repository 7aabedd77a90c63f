"""A table as LaTeX that needs no package, and fits an article's page."""

import re
import unicodedata
from collections.abc import Sequence

from .tables import Cell, Table

# In signs of \footnotesize: a column of a paper that has two, the text of a plain article, and a gap.
COLUMN, PAGE, GAP = 58, 86, 2
MOST_LINES = 44
# A column of text that has more signs, such as whole sentences, is wrapped.
WIDEST = 36
_SIGNS = {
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
    "→": r"$\rightarrow$",
    "∅": r"$\emptyset$",
}
# What pdfLaTeX's own fonts have beyond ASCII: these letters, and Latin ones with these accents.
_LETTERS = "ßæÆøØœŒłŁı"
_ACCENTED = re.compile("[A-Za-z][\u0300-\u0304\u0306-\u0308\u030a-\u030c\u0327]")


def format_latex(table: Table, label: str) -> str:
    """Give a table as LaTeX, labelled `tab:` and `label`.

    Columns that do not fit the page go on below, and rows that do not fit go on in further floats.
    """
    header, rows = list(map(Cell, table.header)), table.cells
    widths = [GAP + max(map(_width, column)) for column in zip(header, *rows, strict=True)]
    kinds = [
        "r" if at >= table.labels else "l" if width <= WIDEST else f"p{{{WIDEST // 2}em}}"
        for at, width in enumerate(widths)
    ]
    widths = [min(width, WIDEST) if at < table.labels else width for at, width in enumerate(widths)]
    blocks = _blocks(widths, table.labels)
    kind = "table" if sum(widths) <= COLUMN else "table*"
    step, floats = max(1, MOST_LINES // len(blocks) - 2), []
    for first in range(0, len(rows), step):
        titled = [rf"\caption{{{escaped(table.caption)}}}", rf"\label{{tab:{_key(label)}}}\smallskip"]
        lines = [rf"\begin{{{kind}}}", r"\centering"]
        lines += [rf"Table~\ref{{tab:{_key(label)}}}, continued\par\medskip"] if first else titled
        lines.append(r"\footnotesize\setlength{\tabcolsep}{4pt}")
        for columns in blocks:
            lines += _tabular([header, *rows[first : first + step]], columns, kinds)
        floats.append("\n".join([*lines, rf"\end{{{kind}}}", ""]))
    # LaTeX holds only so many floats that wait for a place.
    return ("\\clearpage\n" if len(floats) > 10 else "").join(floats)


def escaped(text: str) -> str:
    """Give the LaTeX that prints a text as it is, whatever its signs."""
    return "".join(map(_sign, unicodedata.normalize("NFC", text)))


def _sign(sign: str) -> str:
    if sign in _SIGNS or not sign.isprintable():
        return _SIGNS.get(sign, " ")
    is_accented = sign < "\u0180" and _ACCENTED.fullmatch(unicodedata.normalize("NFD", sign))
    if sign.isascii() or sign in _LETTERS or is_accented:
        return sign
    # XeLaTeX and LuaLaTeX print it. pdfLaTeX would stop, so it prints the sign's number.
    return rf"\ifdefined\Umathcode {sign}\else{{[}}U+{ord(sign):04X}]\fi{{}}"


def _key(label: str) -> str:
    return re.sub(r"[^A-Za-z0-9.:-]", lambda m: "-" if m[0] in ";=_ " else f"{ord(m[0]):x}", label)


def _width(cell: Cell) -> int:
    return len(cell.text) + len(cell.aside) + bool(cell.aside)


def _blocks(widths: Sequence[int], labels: int) -> list[list[int]]:
    """The columns of each tabular. All have those that name the row."""
    blocks = [list(range(labels))]
    for column in range(labels, len(widths)):
        if len(blocks[-1]) > labels and sum(widths[at] for at in (*blocks[-1], column)) > PAGE:
            blocks.append(list(range(labels)))
        blocks[-1].append(column)
    return blocks


def _tabular(rows: Sequence[Sequence[Cell]], columns: Sequence[int], kinds: Sequence[str]) -> list[str]:
    header, *body = (" & ".join(_cell(row[at]) for at in columns) + r" \\" for row in rows)
    alignment = "".join(kinds[at] for at in columns)
    rule = r"\hline"
    return [
        rf"\begin{{tabular}}{{{alignment}}}",
        rule,
        header,
        rule,
        *body,
        rule,
        r"\end{tabular}\par\medskip",
    ]


def _cell(cell: Cell) -> str:
    text = rf"\textbf{{{escaped(cell.text)}}}" if cell.strong else escaped(cell.text)
    return rf"{text} {{\scriptsize {escaped(cell.aside)}}}" if cell.aside else text
