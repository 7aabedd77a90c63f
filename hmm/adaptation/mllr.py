"""Moving the means to a speaker: all by one affine map (MLLR), then each by its own frames (MAP)."""

import numpy as np

from ...base.arrays import Array
from .gaussians import Gaussians, with_one


class MeanStatistics:
    """counts: (gaussians, 1), and sums: (gaussians, width), of the frames that each Gaussian got."""

    def __init__(self, gaussians: Gaussians) -> None:
        self.gaussians = gaussians
        self.counts, self.sums = np.zeros((len(gaussians.means), 1)), np.zeros(gaussians.means.shape)

    def add(self, frames: Array, owners: Array) -> None:
        np.add.at(self.counts, owners, 1)
        np.add.at(self.sums, owners, frames)

    def mllr_means(self, prior_frames: float) -> Array:
        """(gaussians, width), by Leggetter and Woodland (1995). The prior is frames at the old means."""
        means, variances, weights, _ = self.gaussians
        prior, extended = prior_frames * weights[:, None] / weights.sum(), with_one(means)
        precisions, targets = (self.counts + prior) / variances, (self.sums + prior * means) / variances
        squares = (precisions.T[:, None, :] * extended.T) @ extended
        # With fewer Gaussians than columns many maps fit alike, and all give the same means.
        rows = np.linalg.pinv(squares, hermitian=True) @ (targets.T @ extended)[:, :, None]
        return extended @ rows[:, :, 0].T

    def map_means(self, prior_means: Array, prior_frames: float) -> Array:
        """By Gauvain and Lee (1994): with so many frames of its own, a Gaussian moves halfway to them."""
        return (prior_frames * prior_means + self.sums) / (prior_frames + self.counts)
