"""Moving the means to a speaker: all by one affine map (MLLR), then each by its own frames (MAP)."""

import numpy as np

from ...base.arrays import Array
from .gaussians import Gaussians, weighted_squares, with_one


class MeanStatistics:
    """counts: (gaussians, 1), and sums: (gaussians, width), of the frames that each Gaussian got."""

    def __init__(self, gaussians: Gaussians) -> None:
        self.gaussians = gaussians
        self.counts, self.sums = np.zeros((len(gaussians.means), 1)), np.zeros(gaussians.means.shape)

    def add(self, frames: Array, owners: Array, shares: Array | None = None) -> None:
        """Add frames (frames, width) to their Gaussians. shares: (frames,), how much each counts."""
        shares = np.ones(len(frames)) if shares is None else shares
        np.add.at(self.counts, owners, shares[:, None])
        np.add.at(self.sums, owners, shares[:, None] * frames)

    def share_of_states_heard(self) -> float:
        """Give the share of the states that got any frames."""
        return float(np.mean(np.add.reduceat(self.counts[:, 0], self.gaussians.first[:-1]) > 0))

    def mllr_means(self, prior_frames: float) -> Array:
        """(gaussians, width), by Leggetter and Woodland (1995). The prior is frames at the old means."""
        means, variances, weights, _ = self.gaussians
        prior, extended = prior_frames * weights[:, None] / weights.sum(), with_one(means)
        precisions, targets = (self.counts + prior) / variances, (self.sums + prior * means) / variances
        return extended @ regression_rows(extended, precisions, targets).T

    def map_means(self, prior_means: Array, prior_frames: float) -> Array:
        """By Gauvain and Lee (1994): with so many frames of its own, a Gaussian moves halfway to them."""
        return (prior_frames * prior_means + self.sums) / (prior_frames + self.counts)


def regression_rows(inputs: Array, precisions: Array, targets: Array) -> Array:
    """(width, size): the map of inputs (gaussians, size) to the likeliest means.

    precisions, targets: (gaussians, width), each one's count and sum of frames over its variances.
    """
    # With fewer Gaussians than columns many maps fit alike, and all give the same means.
    inverses = np.linalg.pinv(weighted_squares(precisions, inputs), hermitian=True)
    return (inverses @ (targets.T @ inputs)[:, :, None])[:, :, 0]
