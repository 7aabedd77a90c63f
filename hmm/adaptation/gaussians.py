"""One stream's Gaussians as arrays, and the frames that an alignment gives to each."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ..model.emission import Emissions
from ..model.parameters import Gaussian, Mixture, Parameter


class Gaussians(NamedTuple):
    """All Gaussians of one stream, as arrays.

    means, variances: (gaussians, width). weights: (gaussians,). State k has rows first[k] to first[k + 1].
    """

    means: Array
    variances: Array
    weights: Array
    first: Array

    @classmethod
    def of(cls, emissions: Emissions) -> "Gaussians":
        """Copy the Gaussians of one stream of a state table."""
        return cls(
            np.array([gaussian.mean.values for gaussian in emissions.gaussians], float),
            np.array([gaussian.variance.values for gaussian in emissions.gaussians], float),
            np.concatenate([mixture.weights for mixture in emissions.mixtures]),
            emissions.first,
        )

    def mixtures(self) -> list[Mixture]:
        """Make a new mixture for each state from the arrays."""
        each = [Gaussian(Parameter(m), Parameter(v)) for m, v in zip(self.means, self.variances, strict=True)]
        return [Mixture(self.weights[start:end], each[start:end]) for start, end in pairwise(self.first)]

    def likeliest(self, frames: Array, states: Array) -> Array:
        """Find for each frame the best-fitting Gaussian of its state. states and the result are (frames,)."""
        largest = np.diff(self.first).max()
        rows = np.minimum(self.first[states, None] + np.arange(largest), self.first[states + 1, None] - 1)
        if largest == 1:
            return rows[:, 0]
        distances = (frames[:, None] - self.means[rows]) ** 2 / self.variances[rows] + np.log(
            self.variances[rows]
        )
        scores = np.log(self.weights[rows] + 1e-30) - 0.5 * distances.sum(axis=2)
        return rows[np.arange(len(rows)), scores.argmax(axis=1)]


def with_one(vectors: Array) -> Array:
    """Append a 1 to each of (vectors, width), so that one matrix both scales and shifts them."""
    return np.column_stack([vectors, np.ones(len(vectors))])


def weighted_squares(weights: Array, vectors: Array) -> Array:
    """Sum the outer squares of vectors (count, size), once for each column of weights (count, width).

    Returns (width, size, size).
    """
    return (weights.T[:, None, :] * vectors.T) @ vectors
