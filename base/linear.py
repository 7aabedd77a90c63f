"""Affine maps of frames, and the row-by-row solution that MLLT and fMLLR share (Gales, 1998 and 1999)."""

import numpy as np

from .arrays import Array

SWEEPS = 10


def likeliest_rows(squares: Array, products: Array, frames: float, start: Array | None = None) -> Array:
    """Estimate the maximum-likelihood transform of MLLT or fMLLR, one row at a time.

    The transform W = [A b], or just A, maximises
    frames log |A| + sum over the rows of (w[i] products[i] - w[i] squares[i] w[i] / 2).
    squares: (width, size, size). products: (width, size). Returns W, (width, size).
    """
    width, size = products.shape
    rows, inverses = np.eye(width, size) if start is None else start.copy(), np.linalg.inv(squares)
    for _ in range(SWEEPS):
        inverse = np.linalg.inv(rows[:, :width])
        for i in range(width):
            cofactors = inverse[:, i]
            along, free = inverses[i, :, :width] @ cofactors, inverses[i] @ products[i]
            a, b = along[:width] @ cofactors, free[:width] @ cofactors
            new = free + along * (np.sqrt(b * b + 4 * a * frames) - b) / (2 * a)
            # Sherman and Morrison's update of the inverse for one changed row.
            change = (new - rows[i])[:width] @ inverse
            inverse -= np.outer(cofactors, change) / (1 + change[i])
            rows[i] = new
    return rows


def transformed(frames: Array, transform: Array) -> Array:
    """Apply the affine transform [A b], (width, width + 1), to frames (frames, width). Returns float32."""
    return (frames @ transform[:, :-1].T + transform[:, -1]).astype(np.float32)
