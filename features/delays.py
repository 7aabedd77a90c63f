"""By how much a stream comes after the words' times, where that is the same throughout a corpus."""

from collections.abc import Sequence

import numpy as np

from ..base.arrays import Array
from .deltas import with_deltas
from .lda import principal_axes

# In seconds. Lips lead the sound by nature, and models take in so small a shift.
STEP, LEAST_DELAY, LARGEST_DELAY = 0.02, 0.1, 0.6
# Shifted, the states must explain this much more of the features.
LEAST_GAIN = 1.15
AXES, FRAMES_FOR_AXES = 24, 400


def find_delay(utterances: Sequence[tuple[Array, Array]], classes: int, frame_rate: float) -> float:
    """In seconds, or 0 if it is small or unclear. utterances: frames (frames, columns), and their classes."""
    step = max(1, round(STEP * frame_rate))
    shifts = step * np.arange(-(reach := round(LARGEST_DELAY * frame_rate / step)), reach + 1)
    explained = _explained(
        _whitened([frames for frames, _ in utterances]), [c for _, c in utterances], classes, shifts
    )
    best = int(explained.argmax())
    # A peak at the edge is no peak, and one near nothing is chance.
    is_clear = 0 < best < 2 * reach and explained[best] > LEAST_GAIN * max(explained[reach], 1.0)
    return (
        float(shifts[best] / frame_rate)
        if is_clear and abs(shifts[best]) >= LEAST_DELAY * frame_rate
        else 0.0
    )


def _whitened(utterances: Sequence[Array]) -> list[Array]:
    """The principal components and their derivatives, uncorrelated and of unit variance."""
    frames = np.vstack(utterances)
    axes = principal_axes(frames[:: 1 + len(frames) // FRAMES_FOR_AXES], min(AXES, frames.shape[1]))
    reduced = [with_deltas(each @ axes, 2) for each in utterances]
    frames = np.vstack(reduced)
    variances, directions = np.linalg.eigh(np.cov(frames.T, bias=True))
    mean, whitening = (
        frames.mean(axis=0),
        directions / np.sqrt(variances.clip(min=0) + 1e-9 * variances.max() + 1e-30),
    )
    return [(each - mean) @ whitening for each in reduced]


def _explained(utterances: Sequence[Array], labels: Sequence[Array], classes: int, shifts: Array) -> Array:
    """(shifts,): the variance between the classes. It is taken across two halves, so chance adds none."""
    from scipy.sparse import coo_array  # Slow to import.

    reach, totals, ends, rows, start = int(shifts[-1]), [], [], [], 0
    for number, (frames, own) in enumerate(zip(utterances, labels, strict=True)):
        totals.append(frames.take(np.arange(-reach - 1, len(frames) + reach), 0, mode="clip").cumsum(axis=0))
        edges = np.flatnonzero(np.diff(own, prepend=-1, append=-1))
        ends.append(start + np.array([edges[1:], edges[:-1]]))
        rows.append(number % 2 * classes + own[edges[:-1]])
        start += len(totals[-1])
    # A run's sum is the running total at its end, less that at its start.
    total, places, row = np.vstack(totals), np.hstack(ends), np.concatenate(rows)
    runs = coo_array(
        (np.repeat([1.0, -1.0], len(row)), (np.tile(row, 2), places.ravel())),
        (2 * classes, start - 2 * reach),
    ).tocsr()
    sums = np.stack([runs @ total[reach + shift :][: start - 2 * reach] for shift in shifts], axis=1)
    sums = sums.reshape(2, classes, len(shifts), -1)
    counts = np.bincount(row, places[0] - places[1], 2 * classes).reshape(2, classes)
    means, shares = sums / counts.clip(min=1)[:, :, None, None], counts.sum(axis=0) / counts.sum()
    return shares @ np.vecdot(*means)
