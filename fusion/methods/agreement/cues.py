"""Signs, in the scores alone, that a stream is not as it was in training. Each rises with the damage."""

from functools import cached_property
from itertools import combinations

import numpy as np

from ....base.arrays import Array
from ....base.moments import moving_average
from ....hmm.model.scores import StreamScores
from . import kernels
from .settings import Settings

MOMENTARY = ("misfit", "stillness")
LASTING = ("misfit", "entropy", "sameness", "low score")
# Added before logarithms, so that no single frame outweighs a word.
MISFIT_FLOOR, CHANGE_FLOOR, AGREEMENT_FLOOR = 0.5, 1e-3, 1e-3
# Scores move together, so every few states are enough to see them change.
STATES_WATCHED = 32
CELLS_IN_A_STRETCH = 12


class Cues:
    """What lasts is computed for cells of frames, and `by_frame` spreads it out again."""

    def __init__(self, scores: StreamScores, settings: Settings) -> None:
        self.scores, self.settings = scores, settings
        self._cell = max(1, round(settings.stretch * scores.frame_rate / CELLS_IN_A_STRETCH))
        self._sizes = np.minimum(np.arange(scores.frames, 0, -self._cell), self._cell)
        self._starts = np.arange(0, scores.frames, self._cell)
        self._stretch_sizes = moving_average(self._sizes, CELLS_IN_A_STRETCH)

    @cached_property
    def momentary(self) -> Array:
        """(frames, streams, 2): how far the best state lies below its peak, and how little scores move."""
        scores, window = self.scores, round(self.settings.moment * self.scores.frame_rate)
        change = kernels.change(scores.stacked, scores.best, max(1, scores.states // STATES_WATCHED))
        misfit = moving_average(np.log(np.maximum(scores.shortfall.T, 0) + MISFIT_FLOOR), window)
        return np.dstack([misfit, -np.log(np.maximum(moving_average(change, window), 0) + CHANGE_FLOOR)])

    @cached_property
    def lasting(self) -> Array:
        """(cells, streams, 4). Sameness is the mean entropy less the entropy of the mean posterior."""
        scores = self.scores
        by_frame = np.dstack([self.momentary[:, :, 0], scores.entropy, -scores.best.T])
        found = self.over_a_stretch(by_frame)[:, :, [0, 1, 1, 2]]
        mean = self.occupancy(1.0).astype(np.float32) + 1e-30
        found[:, :, LASTING.index("sameness")] += np.vecdot(mean, np.log2(mean))
        return found

    @cached_property
    def lasting_agreement(self) -> Array:
        return self.over_a_stretch(self.agreement)

    @cached_property
    def agreement(self) -> Array:
        """(frames, streams, streams): the log of how much likelier than chance two name one state."""
        posterior, count = self.scores.posterior(self.settings.sharpness), len(self.scores)
        found = np.zeros((self.scores.frames, count, count))
        for a, b in combinations(range(count), 2):
            same = kernels.same_state(posterior, a, b, 1, 0)[:, 0]
            found[:, a, b] = found[:, b, a] = log_agreement(same, self.scores.states)
        return found

    def occupancy(self, sharpness: float) -> Array:
        """(cells, streams, states): the mean posterior over a stretch."""
        return self._stretches(kernels.cell_sums(self.scores.posterior(sharpness), self._cell))

    def less(self, by_cell: Array) -> StreamScores:
        """The scores, less (cells, streams, states)."""
        stacked = self.scores.stacked
        by_cell = np.ascontiguousarray(by_cell, stacked.dtype)
        return self.scores.with_scores(kernels.less_by_cell(stacked, by_cell, self._cell))

    def by_cell(self, by_frame: Array) -> Array:
        return (self._sums(by_frame).T / self._sizes).T

    def by_frame(self, by_cell: Array) -> Array:
        return by_cell.repeat(self._sizes, axis=0)

    def over_a_stretch(self, by_frame: Array) -> Array:
        return self._stretches(self._sums(by_frame))

    def _sums(self, by_frame: Array) -> Array:
        return np.add.reduceat(by_frame, self._starts)

    def _stretches(self, sums: Array) -> Array:
        return (moving_average(sums, CELLS_IN_A_STRETCH).T / self._stretch_sizes).T


def log_agreement(same_state: Array, states: int) -> Array:
    """same_state: the probability that two streams name one state."""
    return np.log(same_state * states + AGREEMENT_FLOOR)
