"""How far accuracies would move with other speakers, and which differences between them are real."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..base.arrays import Array
from ..base.seeds import generator
from .sign_flips import sign_flip_p

CONFIDENCE = 0.95
RESAMPLES = 2000
RESAMPLES_AT_ONCE = 100
# Picks figures out of `Bootstrap.values`.
Index = tuple[Any, ...]


class Estimate(NamedTuple):
    """Some figures with their 95% confidence intervals. margin: half of each interval's width."""

    value: Array
    margin: Array


class Bootstrap:
    """Resamples a run's test speakers, to give confidence intervals of its accuracies and their differences.

    Where there is only one speaker, the utterances are resampled. The same test sides always give the same
    resamples, so two bootstraps of them are paired.
    counts: for each split, (..., utterances, 4). speakers: for each split, the speaker of each utterance.
    """

    def __init__(self, counts: Sequence[Array], speakers: Sequence[Sequence[str]]) -> None:
        names, units = np.unique(np.concatenate(speakers), return_inverse=True)
        self.unit = "speaker" if len(names) > 1 else "utterance"
        self._unit_of = units if len(names) > 1 else np.arange(len(units))
        self.units = int(self._unit_of.max()) + 1

        # Each split's words count one in all, so that the ratio is the mean over the splits.
        shape = counts[0].shape[:-2]
        flat = [part.reshape(-1, *part.shape[-2:]) for part in counts]
        words = np.array([part[0, :, :3].sum() for part in flat])
        parts = list(zip(flat, np.maximum(words, 1), strict=True))
        gains = np.concatenate([(part[..., 0] - part[..., 3]) / n for part, n in parts], axis=1)
        said = self._by_unit(np.concatenate([part[0, :, :3].sum(axis=1) / n for part, n in parts]))
        gained = self._by_unit(gains)
        # As many words of equal weight would give the mean over the splits its variance.
        self._words = np.count_nonzero(words) ** 2 / (1 / words[words > 0]).sum()
        # The points that each utterance adds to each accuracy.
        self._points = (100 * gains / said.sum()).reshape(*shape, -1)

        random, even = generator("bootstrap"), np.full(self.units, 1 / self.units)
        draws = []
        for _ in range(RESAMPLES // RESAMPLES_AT_ONCE):
            times = random.multinomial(self.units, even, RESAMPLES_AT_ONCE)
            times = times[times @ said > 0]
            draws.append(100 * (times @ gained) / (times @ said)[:, None])
        self.values = (100 * gained.sum(axis=0) / said.sum()).reshape(shape)
        self._draws = np.concatenate(draws).reshape(-1, *shape)

    def accuracies(self) -> Estimate:
        """Give every accuracy with its confidence interval.

        The deviation is at least that of independent words, with two more right and two more wrong.
        """
        words = self._words + 4
        right = (np.clip(self.values / 100, 0, 1) * self._words + 2) / words
        return self._estimate(self.values, self._draws, 100 * np.sqrt(right * (1 - right) / words))

    def lead(self, own: Index, other: "Bootstrap", theirs: Index) -> tuple[Estimate, Array]:
        """Give the paired differences between some accuracies and others, with intervals, and their p-values.

        own, theirs: indices into the `values` of this bootstrap, and of another of the same test sides.
        The deviation is at least that of the words on which the two differ, with one more for either (Agresti
        and Min).
        """
        points = self._points[own] - other._points[theirs]
        differing = np.abs(points).sum(axis=-1) * self._words / 100
        draws = self._draws[(slice(None), *own)] - other._draws[(slice(None), *theirs)]
        leads = self.values[own] - other.values[theirs]
        scatter = differing - (leads * self._words / 100) ** 2 / (self._words + 2)
        found = self._estimate(leads, draws, 100 * np.sqrt(scatter.clip(0) + 2) / (self._words + 2))
        by_unit = self._by_unit(points.reshape(-1, points.shape[-1]))
        return found, np.reshape([sign_flip_p(column) for column in by_unit.T], found.value.shape)

    def _by_unit(self, values: Array) -> Array:
        """Sum (utterances,) or (figures, utterances) over each unit, to (units,) or (units, figures)."""
        sums = np.zeros((self.units, *values.shape[:-1]))
        np.add.at(sums, self._unit_of, values.T)
        return sums

    def _estimate(self, values: Array, draws: Array, least: Array) -> Estimate:
        """Make intervals by Student's t. Few units may agree by chance, so the deviation has a floor."""
        from scipy.special import stdtrit  # Slow to import, and every command that plans comes by here.

        freedom = self.units - 1
        if not freedom:
            return Estimate(values, np.full(np.shape(values), np.inf))
        deviation = np.maximum(draws.std(axis=0) * np.sqrt(self.units / freedom), least)
        return Estimate(values, stdtrit(freedom, (1 + CONFIDENCE) / 2) * deviation)


def interval(found: Estimate) -> tuple[Array, Array]:
    """Give the lower and upper ends of accuracies' intervals. The upper end cannot pass 100."""
    return found.value - found.margin, np.minimum(found.value + found.margin, 100)


def units_needed(comparisons: int) -> int:
    """Give the fewest speakers or utterances with which one of so many comparisons can be significant."""
    return math.ceil(math.log2(2 * comparisons / (1 - CONFIDENCE)))


def is_real(p: Array) -> Array:
    """Tell which p-values are significant at the 5% level, after Holm's correction along the last axis."""
    order = np.argsort(p, axis=-1, kind="stable")
    small = np.take_along_axis(p, order, axis=-1) * np.arange(p.shape[-1], 0, -1) <= 1 - CONFIDENCE
    return np.take_along_axis(np.logical_and.accumulate(small, axis=-1), np.argsort(order, axis=-1), axis=-1)
