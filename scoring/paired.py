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
    """The difference in word accuracy between a method of run a and one of run b, in one condition.

    a, b: the two accuracies. difference: b - a, with its 95% interval from low to high.
    real: it is significant at the 5% level, after Holm's correction for the methods in its condition.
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
    """The result of comparing two runs on the utterances that both have tested.

    unit: what was resampled, "speaker" or "utterance". units: how many of those there were.
    notes: remarks for the reader. marks: what must be said wherever the figures show.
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
    """Compare two runs utterance by utterance, for each condition and each pair of methods.

    methods: pairs of one method of a and one of b. groups: lists of ids, such as the splits' test sides; an
    accuracy is the mean over them. Also returns the last bootstrap, which says what its units were.
    """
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
