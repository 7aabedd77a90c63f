"""By how much a stream comes after the words' times, where that is the same throughout a corpus."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from ...base.arrays import Array
from .deltas import with_deltas
from .lda import principal_axes

# In seconds. Lips lead the sound by nature, and models take in so small a shift.
STEP, LEAST_DELAY, LARGEST_DELAY = 0.02, 0.1, 1.5
# Shifted, the states must explain this much more of the features.
LEAST_GAIN = 1.15
STEPS_AT_A_TIME = 3
AXES, FRAMES_FOR_AXES = 24, 400


def find_delay(utterances: Sequence[tuple[Array, Array]], classes: int, frame_rate: float) -> float:
    """In seconds, or 0 if it is small or unclear. utterances: frames (frames, columns), and their classes."""
    step = max(1, round(STEP * frame_rate))
    reach = round(LARGEST_DELAY * frame_rate / step)
    whitened = _whitened([frames for frames, _ in utterances])
    explained = _explained(whitened, [labels for _, labels in utterances], classes, reach * step)
    # The peak is as wide as a state is long, so a few steps at a time do not pass over it.
    rough = max(range(-reach, reach + 1, STEPS_AT_A_TIME), key=lambda steps: explained(steps * step))
    near = range(max(rough - STEPS_AT_A_TIME + 1, -reach), min(rough + STEPS_AT_A_TIME, reach + 1))
    shift = max((steps * step for steps in near), key=explained)
    # A peak at the edge is no peak, and one near nothing is chance.
    is_clear = abs(shift) < reach * step and explained(shift) > LEAST_GAIN * max(explained(0), 1.0)
    return shift / frame_rate if is_clear and abs(shift) >= LEAST_DELAY * frame_rate else 0.0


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
    return [(each - mean) @ whitening.astype(np.float32) for each in reduced]


def _explained(
    utterances: Sequence[Array], labels: Sequence[Array], classes: int, reach: int
) -> Callable[[int], float]:
    """By shift: the variance between the classes. It is taken across two halves, so chance adds none."""
    from scipy.sparse import coo_array  # Slow to import.

    totals, ends, rows, start = [], [], [], 0
    for number, (frames, own) in enumerate(zip(utterances, labels, strict=True)):
        # Beyond its ends a clip has the mean frame, which explains nothing. Were its last frame held, a shift
        # past a short clip would give each of its states that one frame, and seem to explain much.
        totals.append(np.pad(frames, ((reach + 1, reach), (0, 0))).cumsum(axis=0))
        edges = np.flatnonzero(np.diff(own, prepend=-1, append=-1))
        ends.append(start + np.array([edges[1:], edges[:-1]]))
        rows.append(number % 2 * classes + own[edges[:-1]])
        start += len(totals[-1])
    # A run's sum is the running total at its end, less that at its start.
    total, places, row, length = np.vstack(totals), np.hstack(ends), np.concatenate(rows), start - 2 * reach
    signs = np.repeat([1, -1], len(row)).astype(total.dtype)
    runs = coo_array((signs, (np.tile(row, 2), places.ravel())), (2 * classes, length)).tocsr()
    counts = np.bincount(row, places[0] - places[1], 2 * classes).reshape(2, classes)

    @cache
    def explained(shift: int) -> float:
        sums = (runs @ total[reach + shift :][:length]).reshape(2, classes, -1)
        return float(counts.sum(axis=0) @ np.vecdot(*sums / counts.clip(min=1)[:, :, None]) / counts.sum())

    return explained
