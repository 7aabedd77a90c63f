"""The rows of networks.csv: a neural study's rates over all folds and repeats."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..base.conditions import Label
from ..base.tables import format_table
from .results import TEST_SET, read_keyed

COLUMNS = (
    "variant",
    "network",
    "noise",
    "snr",
    "weights",
    "train",
    "train_sd",
    "test",
    "test_sd",
    "class_rate",
    "word",
)
GATED = ("test", "class_rate", "word")


class NetworkRow(NamedTuple):
    """One row of networks.csv: how well one architecture does in one condition, over all folds and repeats.

    weights: its number of connections. The rates are in percent, and count segments, except for `word`.
    """

    variant: str
    network: str
    condition: Label
    weights: int
    train: float
    train_sd: float
    test: float
    test_sd: float
    class_rate: float
    word: float

    @classmethod
    def of(
        cls, variant: str, network: str, condition: Label, folds: Sequence[Mapping[str, Any]]
    ) -> "NetworkRow":
        """Average the folds' results into a row.

        folds: each has the number of weights, and for each rate the share that each repeat got right.
        """
        train, test, by_class, word = (
            100 * np.ravel([fold[key] for fold in folds]) for key in ("train", *GATED)
        )
        rates = train.mean(), train.std(ddof=1), test.mean(), test.std(ddof=1), by_class.mean(), word.mean()
        return cls(variant, network, condition, folds[0]["weights"], *rates)


def format_networks(rows: Iterable[NetworkRow], test_sets: Mapping[str, str]) -> str:
    """Give the text of networks.csv. test_sets: by variant, the digest of what it has tested."""
    cells = (
        [*row[:2], *row.condition[:2], row.weights, *(f"{r:.2f}" for r in row[4:]), test_sets[row.variant]]
        for row in rows
    )
    return format_table([(*COLUMNS, TEST_SET), *cells])


def read_networks(path: Path, rates: Sequence[str] = GATED) -> dict[tuple[str, ...], list[float]]:
    """Read some rates from networks.csv, by each row's variant, network, noise and SNR."""
    return read_keyed(path, COLUMNS[:4], rates)
