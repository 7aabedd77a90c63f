"""Means and variances of frames."""

from collections.abc import Iterable

import numpy as np

from .arrays import Array


def mean_and_variance(pieces: Iterable[Array]) -> tuple[Array, Array]:
    """Of all rows of the (frames, width) pieces together, with the divisor N."""
    count, mean, scatter = 0, np.zeros(1), np.zeros(1)
    for piece in pieces:
        if len(piece):
            shift = piece.mean(axis=0, dtype=np.float64) - mean
            share = len(piece) / (count + len(piece))
            scatter = scatter + len(piece) * piece.var(axis=0, dtype=np.float64) + count * share * shift**2
            mean = mean + share * shift
            count += len(piece)
    return mean, scatter / max(count, 1)


def moving_average(values: Array, frames: int) -> Array:
    """Along the first axis, over a window centred on each frame. Near an end the window stays inside."""
    frames = min(max(frames, 1), len(values))
    if frames == 1:
        return values
    totals = np.concatenate([np.zeros_like(values[:1]), np.cumsum(values, axis=0, dtype=np.float64)])
    first = np.clip(np.arange(len(values)) - frames // 2, 0, len(values) - frames)
    return (totals[first + frames] - totals[first]) / frames
