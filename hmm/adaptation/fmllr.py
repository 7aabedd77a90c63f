"""Feature-space MLLR (Gales, 1998): the affine map under which a speaker's frames are likeliest."""

from collections.abc import Sequence

import numpy as np

from ...base.arrays import Array
from ...base.linear import likeliest_rows
from .gaussians import Gaussians, weighted_squares, with_one
from .transforms import FULL, Form


class FmllrStatistics:
    """The accumulator of fMLLR, which HTK calls CMLLR, for one speaker and stream.

    For each class and column i it sums over the frames x, extended by a one, with their Gaussians' m and v:
    x x' / v[i] in `squares` (classes, width, width + 1, width + 1), and x m[i] / v[i] in `products`.
    class_of: (gaussians,), each one's base class, or -1 for none. Without it, all are in class 0.
    prior_frames: so many frames of the models' own are added, for which the best map changes nothing.
    """

    def __init__(self, gaussians: Gaussians, prior_frames: float = 0, class_of: Array | None = None) -> None:
        means, variances, weights, _ = self.gaussians = gaussians
        self.class_of = np.zeros(len(means), int) if class_of is None else class_of
        classes, width = self.class_of.max() + 1, means.shape[1]
        self.squares = np.zeros((classes, width, width + 1, width + 1))
        self.products, self.counts = np.zeros((classes, width, width + 1)), np.zeros(classes)
        if prior_frames:
            shares, diagonal = prior_frames * weights / weights.sum(), np.arange(width)
            self.add(means, np.arange(len(means)), shares)
            for number, squares in enumerate(self.squares):
                precisions = (shares * (self.class_of == number))[:, None] / variances
                squares[:, diagonal, diagonal] += precisions.T @ variances

    def add(self, frames: Array, owners: Array, shares: Array | None = None) -> None:
        """Add frames (frames, width), as they are before any map.

        owners: (frames,), their Gaussians. shares: (frames,), how much each counts, if not fully.
        """
        shares, classes = np.ones(len(frames)) if shares is None else shares, self.class_of[owners]
        for number in set(classes.tolist()) - {-1}:
            own = classes == number
            precisions, extended = (
                shares[own, None] / self.gaussians.variances[owners[own]],
                with_one(frames[own]),
            )
            self.squares[number] += weighted_squares(precisions, extended)
            self.products[number] += (precisions * self.gaussians.means[owners[own]]).T @ extended
            self.counts[number] += shares[own].sum()

    def occupancy(self, classes: Sequence[int]) -> float:
        """Count the frames that these classes got."""
        return float(self.counts[self._among(classes)].sum())

    def transform(self, classes: Sequence[int] = (0,), form: Form = FULL) -> Array:
        """Estimate the map of the frames that these classes share, as [A b], (width, width + 1)."""
        squares, products = (sums[self._among(classes)].sum(axis=0) for sums in (self.squares, self.products))
        rows = np.zeros_like(products)
        for outputs, inputs in form.cells(len(rows)):
            cells, block = np.ix_(outputs, inputs), squares[np.ix_(outputs, inputs, inputs)]
            rows[cells] = likeliest_rows(block, products[cells], self.occupancy(classes))
        return rows

    def _among(self, classes: Sequence[int]) -> Array:
        # A class may belong to another stream.
        return np.isin(np.arange(len(self.counts)), classes)
