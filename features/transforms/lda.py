"""Linear discriminant analysis from frames that arrive in pieces."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...base.arrays import Array


@dataclass
class ClassSums:
    """The sufficient statistics of labelled frames, which are all that an LDA needs of them.

    counts: (classes,). sums: (classes, columns).
    products: (columns, columns), the sum of every frame's outer product with itself.
    """

    counts: Array
    sums: Array
    products: Array

    @classmethod
    def empty(cls, classes: int, columns: int) -> "ClassSums":
        """Make the statistics of no frames, to add to."""
        return cls(np.zeros(classes), np.zeros((classes, columns)), np.zeros((columns, columns)))

    def add(self, frames: Array, labels: Array) -> None:
        """Add frames (frames, columns) with their classes (frames,). Some thousand at a time are quickest."""
        # About their centre, float32 is exact enough, and twice as fast.
        centre = frames.mean(axis=0, dtype=np.float64).astype(np.float32)
        centred, centre = (frames - centre).astype(np.float32, copy=False), centre.astype(np.float64)
        counts = np.bincount(labels, minlength=len(self.counts))
        sums = class_sums(centred, labels, len(counts))
        # With the frames x = c + d, the sum of x x is that of d d, plus c r + r c.
        rest = sums.sum(axis=0) + len(frames) / 2 * centre
        self.counts += counts
        self.sums += sums + np.outer(counts, centre)
        self.products += centred.T @ centred + np.stack([centre, rest], axis=1) @ np.stack([rest, centre])

    @classmethod
    def total(cls, parts: Iterable["ClassSums"]) -> "ClassSums":
        """Add up the statistics of several sets of frames."""
        fields = zip(*((part.counts, part.sums, part.products) for part in parts), strict=True)
        return cls(*(np.sum(values, axis=0) for values in fields))


def class_sums(frames: Array, labels: Array, classes: int) -> Array:
    """Sum the frames (frames, columns) of each class, as (classes, columns) in float64."""
    from scipy.sparse import csc_array  # Slow to import.

    members = csc_array((np.ones(len(labels)), labels, np.arange(len(labels) + 1)), (classes, len(labels)))
    return members @ frames.astype(np.float64)


class Discriminant:
    """The classes' means and their pooled covariance, from which an LDA's directions are found.

    seen: the classes that have frames. means: (seen, columns). deviations: (columns,), within a class.
    """

    def __init__(self, sums: ClassSums) -> None:
        self.seen = np.flatnonzero(sums.counts)
        counts = sums.counts[self.seen]
        self.means, self._priors = sums.sums[self.seen] / counts[:, None], counts / counts.sum()
        self._within = sums.products / counts.sum() - (self.means.T * self._priors) @ self.means
        variances = np.diag(self._within).clip(min=0)
        # A column that never changes has only rounding errors, which must not look like information.
        self.deviations = np.sqrt(variances + 1e-10 * np.diag(sums.products) / counts.sum() + 1e-30)

    @cached_property
    def _correlation_axes(self) -> tuple[Array, Array]:
        values, vectors = np.linalg.eigh(self._within / np.outer(self.deviations, self.deviations))
        return values.clip(min=0), vectors / self.deviations[:, None]

    def directions(self, width: int, shrinkage: float) -> Array:
        """Find the directions that best separate the classes, as (columns, at most `width`), best first.

        shrinkage: the share of each column's variance that is added to it as noise. With that noise, each
        direction has variance 1 within a class.
        """
        values, axes = self._correlation_axes
        whitening = axes / np.sqrt(values + shrinkage + 1e-9)
        spread = np.sqrt(self._priors)[:, None] * (self.means - self._priors @ self.means) @ whitening
        best = np.linalg.svd(spread, full_matrices=False)[2][: max(1, min(width, len(self.seen) - 1))]
        directions = whitening @ best.T
        # A singular vector's sign is arbitrary; fixing it keeps results the same bytes.
        largest = directions[np.abs(directions).argmax(axis=0), np.arange(directions.shape[1])]
        return (directions * np.sign(largest)).astype(np.float32)


def principal_axes(frames: Array, count: int) -> Array:
    """Find the principal axes of the standardised frames (frames, columns), largest first.

    Returns (columns, at most `count`), to multiply the frames by as they are.
    """
    centred = frames - frames.mean(axis=0, dtype=np.float64)
    deviations = np.where(np.ptp(frames, axis=0) > 0, centred.std(axis=0), np.inf)
    centred /= deviations
    # There are fewer frames than columns, so their Gram matrix is the smaller problem.
    axes = centred.T @ np.linalg.eigh(centred @ centred.T)[1][:, ::-1][:, :count]
    return (axes / (np.linalg.norm(axes, axis=0) + 1e-30) / deviations[:, None]).astype(np.float32)
