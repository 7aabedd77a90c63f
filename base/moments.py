"""Means and variances of frames."""

from collections.abc import Iterable

import numpy as np

from .arrays import Array


class Moments:
    """The running mean and variance of each column of frames that arrive piece by piece."""

    def __init__(self) -> None:
        self.count, self.mean, self._scatter = 0, np.zeros(1), np.zeros(1)

    def add(self, piece: Array) -> None:
        """Take the frames (frames, width) of one more piece into account."""
        if len(piece):
            centred = piece.astype(float)
            centred -= (mean := centred.mean(axis=0))
            shift = mean - self.mean
            share = len(piece) / (self.count + len(piece))
            own = np.einsum("ij,ij->j", centred, centred)
            self._scatter = self._scatter + own + self.count * share * shift**2
            self.mean = self.mean + share * shift
            self.count += len(piece)

    @property
    def variance(self) -> Array:
        """The variance (width,) of all frames so far, with the divisor N."""
        return self._scatter / max(self.count, 1)


def mean_and_variance(pieces: Iterable[Array]) -> tuple[Array, Array]:
    """Compute each column's mean and variance over all the frames of pieces (frames, width)."""
    moments = Moments()
    for piece in pieces:
        moments.add(piece)
    return moments.mean, moments.variance


def percentiles(values: Array, percents: Iterable[float]) -> Array:
    """Compute a flat array's percentiles as numpy.percentile does, but ten times as fast on one utterance."""
    places = [percent / 100 * (len(values) - 1) for percent in percents]
    return np.interp(places, np.arange(len(values)), np.sort(values))


def moving_average(values: Array, frames: int) -> Array:
    """Average along the first axis, over a window of so many frames that is centred on each frame.

    Near an end, the window keeps its length and stays inside the array.
    """
    frames = min(max(frames, 1), len(values))
    if frames == 1:
        return values
    if frames == len(values):
        return (values.sum(axis=0, keepdims=True, dtype=np.float64) / frames).repeat(frames, axis=0)
    totals = np.zeros_like(values, float, shape=(len(values) + 1, *values.shape[1:]))
    np.add.accumulate(values, dtype=float, out=totals[1:])
    found, before = np.empty_like(totals[1:]), frames // 2
    inside = found[before : before + len(totals) - frames]
    np.divide(totals[frames:] - totals[:-frames], frames, out=inside)
    found[:before], found[before + len(inside) :] = inside[0], inside[-1]
    return found


def moving_maximum(values: Array, reach: int) -> Array:
    """Give each frame the maximum along the first axis, over `reach` frames to each side of it."""
    found, covered = values.copy("K"), 0
    while covered < reach:
        step = min(covered + 1, reach - covered)
        before = found.copy("K")
        np.maximum(found[step:], before[:-step], out=found[step:])
        np.maximum(found[:-step], before[step:], out=found[:-step])
        covered += step
    return found
