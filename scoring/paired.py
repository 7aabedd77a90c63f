"""Two runs, compared on the utterances that both have tested."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..base.conditions import Label
from .alignment import Counts
from .intervals import Bootstrap, is_real

# By method and condition, and then by the utterance's id.
Tested = dict[tuple[str, Label], dict[str, Counts]]


class Difference(NamedTuple):
    """a, b: the word accuracies. difference: b - a, with its 95% interval from low to high.

    real: at the 5% level, after Holm's correction for the methods in its condition.
    """

    condition: Label
    method_a: str
    method_b: str
    a: float
    b: float
    difference: float
    low: float
    high: float
    p: float
    real: bool


class Comparison(NamedTuple):
    """units: how many of `unit`, speaker or utterance, were compared. notes: for the reader.

    marks: what must be said wherever the figures show.
    """

    rows: list[Difference]
    utterances: int
    unit: str
    units: int
    notes: list[str]
    marks: list[str]


def paired(
    a: Tested,
    b: Tested,
    conditions: Sequence[Label],
    methods: Sequence[tuple[str, str]],
    groups: Sequence[Sequence[str]],
    speaker_of: Mapping[str, str],
) -> tuple[list[Difference], Bootstrap]:
    """methods: a's and b's. groups: of ids; an accuracy is the mean over them."""
    rows = []
    for condition in conditions:
        pairs = [(x, y) for x, y in methods if (x, condition) in a and (y, condition) in b]
        sides = [[a[x, condition] for x, _ in pairs], [b[y, condition] for _, y in pairs]]
        counts = [
            np.array(
                [[[[*vars(found[name]).values()] for name in group] for found in side] for side in sides]
            )
            for group in groups
        ]
        bootstrap = Bootstrap(counts, [[speaker_of[name] for name in group] for group in groups])
        (lead, margin), p = bootstrap.lead((1,), bootstrap, (0,))
        figures = np.column_stack([*bootstrap.values, lead, lead - margin, lead + margin, p]).tolist()
        for pair, row, real in zip(pairs, figures, is_real(p).tolist(), strict=True):
            rows.append(Difference._make([condition, *pair, *row, real]))
    return rows, bootstrap
