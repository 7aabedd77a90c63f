"""A neural study's Tables 1 and 2 beside those of Talle, Krone and Palm, and its Figure 2."""

from collections.abc import Sequence

import numpy as np

from ..base.conditions import Label
from ..scoring.intervals import Estimate
from ..scoring.networks import NetworkRow
from .noise_curves import add_noise_curves
from .section import ReportSection
from .tables import Cell, Table

# The paper's weights; training and test rates, each with its deviation; and word rate.
_PAPER = {
    "A": (7600, 94.51, 1.11, 85.86, 1.66, 90.04),
    "V": (3400, 61.76, 3.40, 54.46, 2.80, None),
    "AV-O": (12800, 98.84, 0.25, 90.27, 1.39, 93.23),
    "AV-H": (11000, 94.76, 1.22, 86.96, 2.34, None),
    "AV-I": (19800, 76.77, 8.56, 73.49, 6.88, None),
    "AV-I-thin": (11000, 94.60, 1.70, 85.41, 2.03, None),
    "A-full": (5700, 94.62, 1.58, 85.67, 1.57, None),
    "A-frame": (1380, 96.84, 0.43, 86.92, 1.47, None),
    "A-frequency": (1280, 96.25, 0.42, 86.46, 1.23, None),
    "A-random": (1380, 96.86, 0.41, 86.62, 0.99, None),
}
_HEADER = ("network", "weights", "train", "test", "by class", "words")
_PAPER_HEADER = ("paper: weights", "paper: train", "paper: test", "paper: words")
_UNITS = "Segments classified correctly (%), with the deviation over folds and repeats, and words recognised."


def add_networks(section: ReportSection, rows: Sequence[NetworkRow]) -> None:
    """Add a neural study's tables of rates beside the paper's, and its curves in noise."""
    clean = [row for row in rows if not row.condition.snr]
    section.heading("The networks")
    section.text(
        "The paper's figures are from other data: 1,255 German letters of one speaker, in 30 classes. "
        "Compare the order of the networks, not their levels. Weights are counted without biases."
    )
    for name, title, chosen in (
        (
            "fusion-networks",
            "Fusion architectures, as in the paper's Table 1.",
            [r for r in clean if r.network in list(_PAPER)[:6]],
        ),
        (
            "modular-networks",
            "Modular sound networks, as in the paper's Table 2.",
            [r for r in clean if r.network in list(_PAPER)[6:]],
        ),
    ):
        if chosen:
            cells = [[*_ours(row), *_theirs(row.network)] for row in chosen]
            section.table(Table(f"{title} {_UNITS}", [*_HEADER, *_PAPER_HEADER], cells), name)
    if beyond := [_ours(row) for row in clean if row.network not in _PAPER]:
        section.table(Table(f"Networks beyond the paper. {_UNITS}", _HEADER, beyond), "networks-beyond")

    if noisy := {(row.condition, row.network): row for row in rows if row.condition.snr}:
        conditions: list[Label] = list(dict.fromkeys(condition for condition, _ in noisy))
        names = list(dict.fromkeys(name for _, name in noisy))
        caption = (
            "As in the paper's Figure 2, each network goes on training from its clean weights, on data with "
            "the noise that it is tested in. The fusions have the sound side of A-frame. The bars are one "
            "deviation over folds and repeats."
        )
        rates = np.array([[(noisy[c, n].test, noisy[c, n].test_sd) for n in names] for c in conditions])
        found = Estimate(rates[..., 0], rates[..., 1])
        add_noise_curves(section, "segment-rate", caption, conditions, names, found, "segment rate (%)")
        cells = [[str(row.condition), *_ours(row)] for row in noisy.values()]
        with section.folded("The same as a table"):
            section.table(Table(_UNITS, ["condition", *_HEADER], cells, 2), "networks-noise")


def _ours(row: NetworkRow) -> list[Cell | str]:
    rates = _rate(row.train, row.train_sd), _rate(row.test, row.test_sd)
    return [row.network, str(row.weights), *rates, f"{row.class_rate:.2f}", f"{row.word:.2f}"]


def _theirs(network: str) -> list[Cell | str]:
    weights, train, train_sd, test, test_sd, word = _PAPER[network]
    return [str(weights), _rate(train, train_sd), _rate(test, test_sd), f"{word:.2f}" if word else ""]


def _rate(mean: float, deviation: float) -> Cell:
    return Cell(f"{mean:.2f}", f"({deviation:.2f})")
