"""Linear discriminant analysis from frames that arrive in pieces."""

from collections.abc import Iterable

import numpy as np

from ..base.arrays import Array


def fit_lda(pieces: Iterable[tuple[Array, Array]], classes: int, width: int, shrinkage: float) -> Array:
    """(columns, at most `width`): the directions that best separate the classes, best first.

    pieces: frames (frames, columns) with their classes (frames,). Within a class, each direction
    has variance 1. shrinkage: the share of each column's variance that is added to it as noise.
    """
    counts, sums, products = np.zeros(classes), np.zeros(0), np.zeros(0)
    for frames, labels in pieces:
        if not len(sums):
            sums, products = np.zeros((classes, frames.shape[1])), np.zeros((frames.shape[1],) * 2)
        frames = frames.astype(np.float64)
        # Labels come in runs, which are far fewer than frames.
        runs = np.flatnonzero(np.diff(labels, prepend=-1))
        np.add.at(sums, labels[runs], np.add.reduceat(frames, runs))
        counts += np.bincount(labels, minlength=classes)
        products += frames.T @ frames

    sums, counts = sums[counts > 0], counts[counts > 0]
    explained = sums.T @ (sums / counts[:, None]) / counts.sum()
    mean = sums.sum(axis=0) / counts.sum()
    between, within = explained - np.outer(mean, mean), products / counts.sum() - explained
    variances = np.diag(within)
    within = within + np.diag(shrinkage * variances + 1e-9 * variances.max() + 1e-12)

    whitening = np.linalg.inv(np.linalg.cholesky(within))
    _, vectors = np.linalg.eigh(whitening @ between @ whitening.T)
    directions = (whitening.T @ vectors)[:, ::-1][:, : max(1, min(width, len(counts) - 1))]
    # An eigenvector's sign is arbitrary; fixing it keeps results the same bytes.
    largest = directions[np.abs(directions).argmax(axis=0), np.arange(directions.shape[1])]
    return (directions * np.sign(largest)).astype(np.float32)
