"""MLLT (Gales, 1999): the square map after which diagonal Gaussians fit the classes best."""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from ...base.arrays import Array
from ...base.linear import likeliest_rows

ROUNDS = 5
UTTERANCES_AT_ONCE = 100


def fit_mllt(
    utterances: Iterable[tuple[Array, Array]], classes: int, width: int, prior_frames: float
) -> Array:
    """Estimate the MLLT: the matrix (width, width) to multiply frames by, so that diagonal Gaussians fit.

    utterances: for each, its frames (frames, width) and their classes (frames,).
    prior_frames: a class with so many frames has half its covariance from all the others.
    """
    counts, sums, products = np.zeros(classes), np.zeros((classes, width)), np.zeros((classes, width, width))
    utterances = iter(utterances)
    while some := list(islice(utterances, UTTERANCES_AT_ONCE)):
        frames, labels = map(np.concatenate, zip(*some, strict=True))
        order, found = np.argsort(labels, kind="stable"), np.bincount(labels)
        for label, own in enumerate(np.split(frames[order].astype(float), found.cumsum()[:-1])):
            counts[label] += len(own)
            sums[label] += own.sum(axis=0)
            products[label] += own.T @ own
    counts, sums, products = counts[counts > 0], sums[counts > 0], products[counts > 0]
    scatters = products - sums[:, :, None] * sums[:, None] / counts[:, None, None]
    pooled = scatters.sum(axis=0) / counts.sum() + 1e-9 * np.eye(width)
    covariances = (scatters + prior_frames * pooled) / (counts + prior_frames)[:, None, None]

    rows = np.eye(width)
    for _ in range(ROUNDS):
        variances = ((rows @ covariances) * rows).sum(axis=2)
        squares = np.tensordot((counts[:, None] / variances).T, covariances, 1)
        rows = likeliest_rows(squares, np.zeros((width, width)), counts.sum(), rows)
    return rows.T.astype(np.float32)
