"""A run's results as Python values."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ..base.errors import AvfuseError
from ..scoring.results import COLUMNS, TEST_SET, keyed_cells, read_keyed


class Row(NamedTuple):
    """A row of results.csv. split: its name, or "mean". N, H, S, D, I: the words, and HResults' counts.

    test_set: a digest of the tested ids and transcripts; it is empty in the tables of older releases.
    marks: what must be said with the figure, such as that it is an oracle's, or of synthetic speech.
    """

    variant: str
    method: str
    noise: str
    snr: float | None
    video: str
    split: str
    N: int
    H: int
    S: int
    D: int
    I: int  # noqa: E741
    accuracy: float
    test_set: str = ""
    marks: str = ""


@dataclass(frozen=True)
class Results:
    """The results of one run. out: its folder. rows: those of its results.csv, or none if it tested
    nothing.
    """

    out: Path
    rows: list[Row]

    @classmethod
    def load(cls, out: str | Path) -> "Results":
        """Read the results of a finished run from its folder."""
        if not (path := Path(out) / "results.csv").is_file():
            raise AvfuseError(f"{out}: it holds no results.csv.\nGive the folder of a run that has finished.")
        rows = read_keyed(path, COLUMNS[:6], [name.lower() for name in COLUMNS[6:]])
        texts = keyed_cells(path, COLUMNS[:6])
        return cls(Path(out), [_row(key, numbers, texts[key].cells) for key, numbers in rows.items()])


def _row(key: tuple[str, ...], numbers: list[float], cells: dict[str, str]) -> Row:
    variant, method, noise, snr, video, split = key
    n, h, s, d, i = map(int, numbers[:5])
    level, test_set, marks = float(snr) if snr else None, cells.get(TEST_SET, ""), cells.get("marks", "")
    return Row(variant, method, noise, level, video, split, n, h, s, d, i, numbers[5], test_set, marks)
