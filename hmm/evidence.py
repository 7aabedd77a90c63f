"""What each stream says about the states, frame by frame.

Kernels are imported late, as planning a run needs this module and must not load them.
"""

import math
from functools import cached_property
from itertools import combinations

import numpy as np

from ..base.arrays import Array

MOST_GRID_POINTS = 300


class Evidence:
    """What several methods need is computed once.

    scores: (streams, frames, states) log densities. peaks: (streams, states), the highest that they can be.
    """

    def __init__(self, scores: Array, peaks: Array) -> None:
        self.scores, self.peaks = np.ascontiguousarray(scores), peaks.astype(scores.dtype)
        self.streams, self.frames, self.states = scores.shape
        self.max_entropy = math.log2(self.states)
        self._by_sharpness: dict[float, tuple[Array, Array]] = {}

    @cached_property
    def _best_and_peak(self) -> tuple[Array, Array]:
        from .posteriors import best_scores

        return best_scores(self.scores, self.peaks)

    @property
    def best(self) -> Array:
        """(streams, frames): the score of the best state."""
        return self._best_and_peak[0]

    @property
    def shortfall(self) -> Array:
        """(streams, frames): how far that score lies below its state's peak."""
        return self._best_and_peak[1] - self.best

    def _softmax(self, sharpness: float) -> tuple[Array, Array]:
        from .posteriors import softmax

        if sharpness not in self._by_sharpness:
            self._by_sharpness[sharpness] = softmax(self.scores, self.best, sharpness)
        return self._by_sharpness[sharpness]

    def posterior(self, sharpness: float = 1.0) -> Array:
        """(streams, frames, states), of the scores times `sharpness`, with a uniform prior."""
        return self._softmax(sharpness)[0]

    @cached_property
    def entropy(self) -> Array:
        """(frames, streams), in bits."""
        return np.clip(self._softmax(1.0)[1].T / math.log(2), 0, self.max_entropy)

    def weighted(self, exponents: Array) -> Array:
        """(frames, states) scores, under exponents (frames, streams) or (streams,)."""
        from .posteriors import weighted

        return weighted(self.scores, np.array(exponents, np.float64, order="C", ndmin=2))


def weight_grid(streams: int, steps: int) -> Array:
    """(points, streams): all weights that sum to one in so many steps, or fewer where streams are many."""
    while steps > 1 and math.comb(steps + streams - 1, steps) > MOST_GRID_POINTS:
        steps -= 1
    bars = np.array(
        [(-1, *cut, steps + streams - 1) for cut in combinations(range(steps + streams - 1), streams - 1)]
    )
    return (np.diff(bars, axis=1) - 1) / steps
