"""Comparing a run's tables with a baseline."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..base.conditions import Label
from ..base.errors import AvfuseError
from ..base.tables import read_table
from .networks import COLUMNS as NETWORK_COLUMNS
from .networks import GATED, read_networks
from .results import COLUMNS, MEAN, TEST_SET, keyed_cells, read_keyed


class Figure(NamedTuple):
    """One accuracy or rate from a table of results, with a name for its row.

    is_mean: it is over all splits. words, test_set: how many words were tested, and the digest of the
    tested ids and transcripts, where the table says.
    """

    name: str
    value: float
    is_mean: bool
    test_set: str
    words: float | None = None


class Verdict(NamedTuple):
    """The comparison of one figure of a baseline with the same figure of a run.

    found: None where the run lacks the row. tolerance: the points by which the figure may fall.
    """

    baseline: Figure
    found: Figure | None
    tolerance: float

    @property
    def name(self) -> str:
        """The name of the row that is compared."""
        return self.baseline.name

    @property
    def is_comparable(self) -> bool:
        """True where the run has the row, and has tested the same as the baseline, as far as both say."""
        before, now = self.baseline, self.found
        if now is None or before.words not in (None, now.words):
            return False
        return before.test_set == now.test_set or not (before.test_set and now.test_set)

    @property
    def failed(self) -> bool:
        """True where the figure has fallen by more than the tolerance, or cannot be compared."""
        if not (self.found and self.is_comparable):
            return True
        return round(self.baseline.value - self.found.value, 6) > self.tolerance

    def __str__(self) -> str:
        before, now = self.baseline, self.found
        if now is None:
            return f"missing; the baseline has {before.value:.2f}"
        if before.words not in (None, now.words):
            return f"another test set: {now.words or 0:.0f} words against {before.words:.0f}"
        if not self.is_comparable:
            return "another test set: its utterances, transcripts or splits differ"
        return f"{now.value:.2f} against {before.value:.2f} ({now.value - before.value:+.2f})"


# By the cells that name a row, the variant first.
Figures = dict[tuple[str, ...], Figure]


def compare(out: Path, baseline: Path, tolerance: float) -> list[Verdict]:
    """Compare the results in a run's folder with a baseline's table, as `avfuse check` does.

    Each mean of the baseline gets a verdict. A single split's row gets one only if it cannot be compared.
    """
    table, read = (
        ("networks.csv", _rates) if "network" in _columns(baseline) else ("results.csv", _accuracies)
    )
    expected = read(baseline)
    if not any(figure.is_mean for figure in expected.values()):
        raise AvfuseError(f"{baseline}: it has no mean to compare.\nGive the {table} of a complete run.")
    if not (out / table).is_file():
        raise AvfuseError(
            f"{out}: it holds no {table}.\nGive the --out folder of a run that has been scored."
        )
    if (out / table).samefile(baseline):
        raise AvfuseError(f"{baseline}: this is the run's own table.\nGive a copy from an earlier run.")
    found = read(out / table)
    # A spreadsheet may have changed a cell's case. That is forgiven where it leaves no doubt.
    spellings = Counter(map(_folded, found)) | Counter(map(_folded, expected))
    alike = {_folded(key): figure for key, figure in found.items() if spellings[_folded(key)] == 1}
    verdicts = (
        Verdict(figure, found.get(key) or alike.get(_folded(key)), tolerance)
        for key, figure in expected.items()
    )
    return [verdict for verdict in verdicts if verdict.baseline.is_mean or not verdict.is_comparable]


def _folded(key: tuple[str, ...]) -> tuple[str, ...]:
    return key[0], *(cell.casefold() for cell in key[1:])


def _columns(path: Path) -> list[str]:
    wanted = "those of results.csv or networks.csv"
    return read_table(path, lambda cells: {"variant", "snr"} <= set(cells), wanted)[0]


def _test_sets(path: Path, keys: Sequence[str]) -> dict[tuple[str, ...], str]:
    return {key: row.cells.get(TEST_SET, "").lower() for key, row in keyed_cells(path, keys).items()}


def _accuracies(path: Path) -> Figures:
    rows = read_keyed(path, COLUMNS[:6], ["accuracy", "n"] if "n" in _columns(path) else ["accuracy"])
    figures, test_sets = {}, _test_sets(path, COLUMNS[:6])
    for key, (accuracy, *words) in rows.items():
        variant, method, *condition, split = key
        name = f"{variant}, {method}, {Label(*condition)}" + f", split {split}" * (split != MEAN)
        figures[key] = Figure(name, accuracy, split == MEAN, test_sets[key], *words)
    return figures


def _rates(path: Path) -> Figures:
    test_sets = _test_sets(path, NETWORK_COLUMNS[:4])
    return {
        (*key, column): Figure(
            f"{key[0]}, {key[1]}, {Label(*key[2:])}, {column}", value, True, test_sets[key]
        )
        for key, values in read_networks(path).items()
        for column, value in zip(GATED, values, strict=True)
    }
