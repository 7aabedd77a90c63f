"""What each stream says about the states, frame by frame."""

import math
from functools import cached_property
from itertools import combinations

import numpy as np

from ..base.arrays import Array

# Below this, exp gives denormal float32 numbers, which are slow and make no difference.
LEAST_EXPONENT = -60.0
MOST_GRID_POINTS = 300


class Evidence:
    """What several methods need is computed once.

    scores: (streams, frames, states) log densities. peaks: (streams, states), the highest that they can be.
    """

    def __init__(self, scores: Array, peaks: Array) -> None:
        self.scores, self.peaks = scores, peaks
        self.streams, self.frames, self.states = scores.shape
        self.max_entropy = math.log2(self.states)

    @cached_property
    def best_state(self) -> Array:
        return self.scores.argmax(axis=2)

    @cached_property
    def best(self) -> Array:
        """(streams, frames): the score of the best state."""
        return np.take_along_axis(self.scores, self.best_state[:, :, None], axis=2)[:, :, 0]

    @cached_property
    def relative(self) -> Array:
        """The scores, less the best of their stream and frame."""
        return self.scores - self.best[:, :, None]

    @cached_property
    def posterior(self) -> Array:
        """(streams, frames, states), with a uniform prior."""
        return softmax(self.relative)

    @cached_property
    def entropy(self) -> Array:
        """(frames, streams), in bits."""
        # The best state's posterior is 1 over the normaliser.
        nats = -np.log(self.posterior.max(axis=2)) - np.einsum("stk,stk->st", self.posterior, self.relative)
        return np.clip(nats.T.astype(np.float64) / math.log(2), 0, self.max_entropy)

    def weighted(self, exponents: Array) -> Array:
        """(frames, states) scores, under exponents (frames, streams) or (streams,)."""
        columns = np.broadcast_to(exponents, (self.frames, self.streams)).astype(self.scores.dtype)
        return np.einsum("ts,stk->tk", columns, self.scores)


def softmax(relative: Array) -> Array:
    """Over the last axis, whose largest value is 0."""
    odds = np.maximum(relative, LEAST_EXPONENT)
    np.exp(odds, out=odds)
    odds /= odds.sum(axis=-1, keepdims=True)
    return odds


def log_posterior(scores: Array) -> Array:
    relative = scores - scores.max(axis=-1, keepdims=True)
    return relative - np.log(np.exp(np.maximum(relative, LEAST_EXPONENT)).sum(axis=-1, keepdims=True))


def moving_average(values: Array, frames: int) -> Array:
    """Along the first axis, over a window centred on each frame. Near an end the window stays inside."""
    frames = min(max(frames, 1), len(values))
    if frames == 1:
        return values
    totals = np.concatenate([np.zeros_like(values[:1]), np.cumsum(values, axis=0, dtype=np.float64)])
    first = np.clip(np.arange(len(values)) - frames // 2, 0, len(values) - frames)
    return (totals[first + frames] - totals[first]) / frames


def weight_grid(streams: int, steps: int) -> Array:
    """(points, streams): all weights that sum to one in so many steps, or fewer where streams are many."""
    while steps > 1 and math.comb(steps + streams - 1, steps) > MOST_GRID_POINTS:
        steps -= 1
    bars = np.array(
        [(-1, *cut, steps + streams - 1) for cut in combinations(range(steps + streams - 1), streams - 1)]
    )
    return (np.diff(bars, axis=1) - 1) / steps


def shares(streams: int, first: float | None) -> Array:
    """(streams,) weights that sum to one: equal, or `first` for the first and the rest alike."""
    if first is None or streams == 1:
        return np.full(streams, 1 / streams)
    return np.array([first, *[(1 - first) / (streams - 1)] * (streams - 1)])
