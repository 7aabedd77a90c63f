"""Reading a CSV table as spreadsheets save it, and writing one that they open as text."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from .errors import AvfuseError, place
from .files import read_text

SEPARATORS = ",;\t|"
LINES_ABOVE_HEADER = 20
LARGEST_TABLE = 200_000_000
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_FORMULA_START = ("=", "+", "-", "@", "\t", "\r")


class Row(NamedTuple):
    """One row of a table, with the number of its line in the file.

    cells: by lower-case column name; a row that ends early lacks the last columns. surplus: the row has
    filled cells beyond the last column.
    """

    line: int
    cells: dict[str, str]
    surplus: bool


def read_table(
    path: Path, is_header: Callable[[list[str]], bool], wanted: str
) -> tuple[list[str], list[Row]]:
    """Read a CSV table's column names, in lower case, and its rows.

    The header is the first line that passes `is_header` with one of the usual separators. wanted: the
    columns to ask for if there is no header.
    """
    lines = io.StringIO(read_text(path, "a table that is saved as CSV", most=LARGEST_TABLE)).readlines()
    for index, line in enumerate(islice(lines, LINES_ABOVE_HEADER)):
        splits = {s: [cell.strip().strip('"').strip().lower() for cell in line.split(s)] for s in SEPARATORS}
        separator = max(splits, key=lambda s: (is_header(splits[s]), len(splits[s])))
        if is_header(columns := splits[separator]):
            for name in filter(None, columns):
                if columns.count(name) > 1:
                    raise AvfuseError(f'{place(path, index + 1)}: two columns are named "{name}".\nKeep one.')
            return columns, _rows(lines[index + 1 :], index + 1, separator, columns, path)
    raise AvfuseError(f"{path}: it has no header row.\nThe header names the columns: {wanted}.")


def _rows(lines: list[str], above: int, separator: str, columns: list[str], path: Path) -> list[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, line = [], above + 1
    try:
        for record in reader:
            cells = [cell.strip() for cell in record]
            if any("\n" in cell and separator in cell for cell in record):
                raise csv.Error("a quote opens here and takes in the next row")
            if any(cells):
                rows.append(Row(line, dict(zip(columns, cells, strict=False)), any(cells[len(columns) :])))
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise AvfuseError(
            f"{place(path, line)}: {error}.\nClose the quote, or save the table again."
        ) from None
    return rows


def format_table(rows: Iterable[Sequence[object]]) -> str:
    """Write rows as CSV text, in which no cell can run as a spreadsheet's formula."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([as_text(str(cell)) for cell in row] for row in rows)
    return text.getvalue()


def as_text(cell: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would run as a formula. Numbers stay as they are."""
    return f"'{cell}" if cell.startswith(_FORMULA_START) and not _NUMBER.fullmatch(cell) else cell
