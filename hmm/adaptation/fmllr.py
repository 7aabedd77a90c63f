"""Feature-space MLLR (Gales, 1998): the affine map under which a speaker's frames are likeliest."""

import numpy as np

from ...base.arrays import Array
from ...base.linear import likeliest_rows
from .gaussians import Gaussians, weighted_squares, with_one


class FmllrStatistics:
    """For each column i, sums over the frames x, extended by a one, with their Gaussians' m and v.

    squares: (width, width + 1, width + 1), of x x' / v[i]. products: (width, width + 1), of x m[i] / v[i].
    """

    def __init__(self, gaussians: Gaussians, prior_frames: float) -> None:
        """The prior is so many frames of the models' own, for which the best map changes nothing."""
        self.gaussians, self.frames = gaussians, prior_frames
        shares = prior_frames * gaussians.weights / gaussians.weights.sum()
        precisions, means = shares[:, None] / gaussians.variances, with_one(gaussians.means)
        self.squares = weighted_squares(precisions, means)
        diagonal = np.arange(gaussians.means.shape[1])
        self.squares[:, diagonal, diagonal] += precisions.T @ gaussians.variances
        self.products = (precisions * gaussians.means).T @ means

    def add(self, frames: Array, owners: Array, shares: Array | None = None) -> None:
        """Add frames (frames, width), as they are before any map.

        owners: (frames,), their Gaussians. shares: (frames,), how much each counts, if not fully.
        """
        shares = np.ones(len(frames)) if shares is None else shares
        precisions, extended = shares[:, None] / self.gaussians.variances[owners], with_one(frames)
        self.squares += weighted_squares(precisions, extended)
        self.products += (precisions * self.gaussians.means[owners]).T @ extended
        self.frames += shares.sum()

    def transform(self) -> Array:
        """(width, width + 1)."""
        return likeliest_rows(self.squares, self.products, self.frames)
