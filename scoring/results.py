"""The rows of results.csv: writing them, and reading them back."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from ..base.conditions import Label
from ..base.errors import AvfuseError, place
from ..base.tables import Row, format_table, read_table

MEAN = "mean"
ORACLE = "oracle"
TEST_SET = "test_set"
ORACLE_MARK = "Oracle: chosen on the test data"
PHONES_MARK = "Phones, not words"
COLUMNS = ("variant", "method", "noise", "snr", "video", "split", "N", "H", "S", "D", "I", "accuracy")


class Key(NamedTuple):
    """The cells that identify a row of results.csv. split: a split's name, or "mean"."""

    variant: str
    method: str
    condition: Label
    split: str


class ResultRow(NamedTuple):
    """One row of results.csv.

    counts: the hits, substitutions, deletions and insertions. test_set: a digest of the tested ids and their
    transcripts. marks: what must be said with the figure.
    """

    key: Key
    counts: tuple[int, ...]
    accuracy: float
    test_set: str
    marks: str


def marks_of(method: str, marks: Sequence[str]) -> str:
    """Join an experiment's marks into one cell. The oracle's rows also say that it saw the test data."""
    return "; ".join([*marks, ORACLE_MARK] if method == ORACLE else marks)


def unit_of(*marks: Sequence[str]) -> str:
    """Name what is counted in the results that have these marks: "word", "phone", or "word or phone"."""
    return " or ".join(sorted({"phone" if PHONES_MARK in own else "word" for own in marks}, reverse=True))


def format_results(results: Iterable[ResultRow]) -> str:
    """Give the text of results.csv."""
    rows = (
        [*key[:2], *key.condition, key.split, sum(counts[:3]), *counts, f"{accuracy:.2f}", test_set, marks]
        for key, counts, accuracy, test_set, marks in results
    )
    return format_table([(*COLUMNS, TEST_SET, "marks"), *rows])


def read_accuracies(path: Path) -> dict[Key, float]:
    """Read the accuracy of every row of a results.csv."""
    rows = read_keyed(path, COLUMNS[:6], ["accuracy"])
    return {Key(key[0], key[1], Label(*key[2:5]), key[5]): accuracy for key, (accuracy,) in rows.items()}


def read_keyed(path: Path, keys: Sequence[str], numbers: Sequence[str]) -> dict[tuple[str, ...], list[float]]:
    """Read some columns of numbers from a table, by the cells in its columns `keys`.

    The table may be a copy that a spreadsheet has saved, or one that keeps only some rows and these columns.
    """
    rows = keyed_cells(path, keys, numbers).items()
    return {key: [_number(cells[name], path, line) for name in numbers] for key, (line, cells, _) in rows}


def keyed_cells(path: Path, keys: Sequence[str], others: Sequence[str] = ()) -> dict[tuple[str, ...], Row]:
    """Read a table's rows as text, by the cells in its columns `keys`. It must have the `others` too."""
    needed = {*keys, *others}
    rows: dict[tuple[str, ...], Row] = {}
    for line, cells, surplus in read_table(path, needed.issubset, ", ".join([*keys, *others]))[1]:
        if surplus or not needed <= cells.keys():
            raise AvfuseError(f"{place(path, line)}: the row's cells do not match the header.\nCorrect it.")
        cells["snr"] = cells["snr"] and f"{_number(cells['snr'], path, line) + 0:g}"
        key = tuple(cells[name].lower() if name == "split" else as_typed(cells[name]) for name in keys)
        if key in rows:
            raise AvfuseError(f"{place(path, line)}: this row is in the table twice.\nRemove one.")
        rows[key] = Row(line, cells, surplus)
    return rows


def as_typed(cell: str) -> str:
    """Remove the apostrophe that keeps a spreadsheet from running a cell as a formula."""
    return cell[1:] if cell.startswith(("'=", "'+", "'-", "'@")) else cell


def _number(cell: str, path: Path, line: int) -> float:
    try:
        number = float(cell.replace(",", "."))
        round(number)  # Refuses NaN and infinity.
    except (ValueError, OverflowError):
        raise AvfuseError(f'{place(path, line)}: "{cell}" is not a number.\nCorrect it.') from None
    return number
