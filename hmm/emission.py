"""Log densities of one stream's Gaussian mixtures, as a matrix product."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from ..base.arrays import Array
from .model import Mixture

# The product's terms cancel. Up to this size of term, float32 keeps a score within about 0.002.
LARGEST_FLOAT32_TERM = 3e4
LOG_ZERO = -1e30


class Selection(NamedTuple):
    """Some states' components: state k has rows first[k] to first[k + 1] of `components`."""

    components: Array
    first: Array


class Scored(NamedTuple):
    """expanded: (frames, 2 * width + 1). by_component, by_state: (frames, count) log densities."""

    expanded: Array
    by_component: Array
    by_state: Array


class Emissions:
    """One stream of every state. A Gaussian that several states share has a row for each."""

    def __init__(self, mixtures: Sequence[Mixture]) -> None:
        self.mixtures = mixtures
        self.gaussians = [gaussian for mixture in mixtures for gaussian in mixture.gaussians]
        self.first = np.cumsum([0, *(len(mixture.gaussians) for mixture in mixtures)])

        means = np.array([gaussian.mean.values for gaussian in self.gaussians], dtype=np.float64)
        variances = np.array([gaussian.variance.values for gaussian in self.gaussians], dtype=np.float64)
        weights = np.concatenate([mixture.weights for mixture in mixtures])
        self.centre = means.mean(axis=0)
        means -= self.centre

        distances = (means * means / variances).sum(axis=1)
        log_weights = np.log(weights, out=np.full(len(weights), LOG_ZERO), where=weights > 0)
        heights = log_weights - 0.5 * np.log(2 * np.pi * variances).sum(axis=1)
        # No frame scores higher in a state than this, which has all its components' means at once.
        self.peaks = np.logaddexp.reduceat(heights, self.first[:-1])
        constants = heights - 0.5 * distances
        coefficients = np.column_stack([-0.5 / variances, means / variances, constants])
        self.coefficients = coefficients.astype(
            np.float32 if distances.max() < LARGEST_FLOAT32_TERM else np.float64
        )

    def select(self, states: Array) -> Selection:
        sizes = self.first[states + 1] - self.first[states]
        first = np.concatenate([[0], sizes.cumsum()])
        return Selection(np.repeat(self.first[states] - first[:-1], sizes) + np.arange(first[-1]), first)

    def score(self, frames: Array, selection: Selection | None = None) -> Scored:
        """Score (frames, width) against the selected states, or against all."""
        width = len(self.centre)
        expanded = np.empty((len(frames), 2 * width + 1), self.coefficients.dtype)
        centred = np.subtract(frames, self.centre, out=expanded[:, width:-1])
        np.square(centred, out=expanded[:, :width])
        expanded[:, -1] = 1

        coefficients = self.coefficients if selection is None else self.coefficients[selection.components]
        first = self.first if selection is None else selection.first
        by_component = expanded @ coefficients.T
        if len(coefficients) == len(first) - 1:
            return Scored(expanded, by_component, by_component)
        return Scored(expanded, by_component, _sum_components(by_component, first))


@njit(cache=True)
def _sum_components(by_component: Array, first: Array) -> Array:
    by_state = np.empty((len(by_component), len(first) - 1), by_component.dtype)
    for frame in range(len(by_component)):
        row = by_component[frame]
        for state in range(len(first) - 1):
            best = row[first[state]]
            for component in range(first[state] + 1, first[state + 1]):
                best = max(best, row[component])
            total = 0.0
            for component in range(first[state], first[state + 1]):
                gap = row[component] - best
                if gap == 0:
                    total += 1.0
                elif gap > -25:
                    total += math.exp(gap)
            by_state[frame, state] = best if total == 1.0 else best + math.log(total)
    return by_state
