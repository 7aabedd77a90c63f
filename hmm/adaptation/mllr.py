"""Moving the means to a speaker: many by one affine map (MLLR), or each by its own frames (MAP)."""

from collections.abc import Sequence

import numpy as np

from ...base.arrays import Array
from .gaussians import Gaussians, weighted_squares, with_one
from .transforms import FULL, Affine, Form


class MeanStatistics:
    """The accumulator of MLLR and MAP, for one speaker and stream.

    moments: (gaussians, 2 * width + 1), the sums of [x * x, x, 1] over each Gaussian's frames x.
    class_of: (gaussians,), each one's base class, or -1 for none. Without it, all are in class 0.
    """

    def __init__(self, gaussians: Gaussians, class_of: Array | None = None) -> None:
        self.gaussians, (count, width) = gaussians, gaussians.means.shape
        self.class_of = np.zeros(count, int) if class_of is None else class_of
        self.moments = np.zeros((count, 2 * width + 1))

    def add(self, frames: Array, owners: Array, shares: Array | None = None) -> None:
        """Add frames (frames, width) to their Gaussians. shares: (frames,), how much each counts."""
        add_moments(self.moments, frames, owners, np.ones(len(frames)) if shares is None else shares)

    def occupancy(self, classes: Sequence[int]) -> float:
        """Count the frames that these classes got."""
        return float(self.moments[np.isin(self.class_of, classes), -1].sum())

    def share_of_states_heard(self) -> float:
        """Give the share of the states that got any frames."""
        return float(np.mean(np.add.reduceat(self.moments[:, -1], self.gaussians.first[:-1]) > 0))

    def transform(self, classes: Sequence[int] = (0,), form: Form = FULL, prior_frames: float = 0) -> Array:
        """Estimate the map of the means that these classes share (Leggetter and Woodland, 1995).

        prior_frames: so many frames at the old means are added. Returns [A b], (width, width + 1).
        """
        means, variances, weights, _, sums, counts = self._of(classes)
        prior, width = prior_frames * weights[:, None] / weights.sum(), means.shape[1]
        precisions, targets = (counts + prior) / variances, (sums + prior * means) / variances
        rows = np.zeros((width, width + 1))
        for outputs, columns in form.cells(width):
            inputs = with_one(means)[:, columns]
            # With fewer Gaussians than columns many maps fit alike, and all give the same means.
            inverses = np.linalg.pinv(weighted_squares(precisions[:, outputs], inputs), hermitian=True)
            rows[np.ix_(outputs, columns)] = (inverses @ (targets[:, outputs].T @ inputs)[:, :, None])[
                :, :, 0
            ]
        return rows

    def variance_scales(self, classes: Sequence[int], mean_map: Affine) -> Affine:
        """Estimate the diagonal scaling of these classes' variances, once their means are mapped."""
        means, variances, _, squares, sums, counts = self._of(classes)
        means = mean_map(means)
        scales = ((squares - 2 * means * sums + counts * means**2) / variances).sum(axis=0) / counts.sum()
        return Affine(np.diag(scales.clip(min=1e-6)), None, (1,) * len(scales))

    def mllr_means(self, prior_frames: float) -> Array:
        """Give the means (gaussians, width) under one full map for all."""
        return with_one(self.gaussians.means) @ self.transform(prior_frames=prior_frames).T

    def _of(self, classes: Sequence[int]) -> list[Array]:
        """Their Gaussians' means, variances and weights, and the squares, sums and counts of the frames."""
        moments = np.hsplit(self.moments, [self.gaussians.means.shape[1], -1])
        return [values[np.isin(self.class_of, classes)] for values in (*self.gaussians[:3], *moments)]


def add_moments(moments: Array, frames: Array, owners: Array, shares: Array) -> None:
    """Add [x * x, x, 1] of each frame x, times its share, to its Gaussian's row of `moments`."""
    order = owners.argsort(kind="stable")
    distinct, starts = np.unique(owners[order], return_index=True)
    weighted = shares[order, None] * frames[order]
    parts = [np.add.reduceat(part, starts) for part in (weighted * frames[order], weighted, shares[order])]
    moments[distinct] += np.column_stack(parts)


def map_means(moments: Array, prior_means: Array, prior_frames: float) -> Array:
    """Estimate the means (gaussians, width) by MAP (Gauvain and Lee, 1994), from each Gaussian's moments.

    With `prior_frames` frames of its own, a Gaussian moves halfway from its prior mean to theirs.
    """
    sums, counts = moments[:, prior_means.shape[1] : -1], moments[:, -1:]
    return prior_means + (sums - counts * prior_means) / np.maximum(counts + prior_frames, 1e-30)
