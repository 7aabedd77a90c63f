"""How far accuracies would move with other speakers, and which differences between them are real."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from ..base.arrays import Array
from ..base.seeds import generator

CONFIDENCE = 0.95
RESAMPLES = 2000
RESAMPLES_AT_ONCE = 100


class Estimate(NamedTuple):
    """margin: half the interval's width. p: the chance of a value this far from 0, were the truth 0."""

    value: Array
    margin: Array
    p: Array


class Bootstrap:
    """Accuracies with their resampled copies, over speakers, or over utterances where there is one.

    counts: for each split, (..., utterances, 4). speakers: for each split, those of its utterances.
    The same test sides always give the same resamples, so two bootstraps of them are paired.
    """

    def __init__(self, counts: Sequence[Array], speakers: Sequence[Sequence[str]]) -> None:
        names, units = np.unique(np.concatenate(speakers), return_inverse=True)
        self.unit = "speaker" if len(names) > 1 else "utterance"
        units = units if len(names) > 1 else np.arange(len(units))
        self.units = int(units.max()) + 1

        # Each split's words count one in all, so that the ratio is the mean over the splits.
        shape = counts[0].shape[:-2]
        flat = [part.reshape(-1, *part.shape[-2:]) for part in counts]
        shares = np.concatenate([part / max(part[0, :, :3].sum(), 1) for part in flat], axis=1)
        gained, said = np.zeros((self.units, len(shares))), np.zeros(self.units)
        np.add.at(gained, units, (shares[..., 0] - shares[..., 3]).T)
        np.add.at(said, units, shares[0, :, :3].sum(axis=1))

        random, even = generator("bootstrap"), np.full(self.units, 1 / self.units)
        draws = []
        for _ in range(RESAMPLES // RESAMPLES_AT_ONCE):
            times = random.multinomial(self.units, even, RESAMPLES_AT_ONCE)
            times = times[times @ said > 0]
            draws.append(100 * (times @ gained) / (times @ said)[:, None])
        self.values = (100 * gained.sum(axis=0) / said.sum()).reshape(shape)
        self.draws = np.concatenate(draws).reshape(-1, *shape)

    def estimate(self, values: Array, draws: Array) -> Estimate:
        """Of accuracies or their differences. Student's t keeps intervals honest where units are few."""
        freedom = self.units - 1
        if not freedom:
            return Estimate(values, np.full(np.shape(values), np.inf), np.ones(np.shape(values)))
        deviation = draws.std(axis=0) * np.sqrt(self.units / freedom)
        margin = stdtrit(freedom, (1 + CONFIDENCE) / 2) * deviation
        return Estimate(values, margin, 2 * stdtr(freedom, -np.abs(values) / np.maximum(deviation, 1e-6)))


def is_real(p: Array) -> Array:
    """By Holm's rule: of all the comparisons along the last axis, a false one shows 5% of the time."""
    order = np.argsort(p, axis=-1, kind="stable")
    small = np.take_along_axis(p, order, axis=-1) * np.arange(p.shape[-1], 0, -1) <= 1 - CONFIDENCE
    return np.take_along_axis(np.logical_and.accumulate(small, axis=-1), np.argsort(order, axis=-1), axis=-1)
