"""How well features tell the classes of frames that they were not fitted to.

This chooses an LDA's width and the streams' exponents, inside a training side.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from .lda import ClassSums, Discriminant

FOLDS = 5
# About so many frames are tried, the same number of each class.
FRAMES_TRIED = 2000
WIDTHS = (1, 2, 4, 6, 8, 12, 16, 20, 26, 32, 40)
# In nats. An LDA is narrowed where that gains more than this, and a tenth, on held-out frames.
INFORMATION_BY_CHANCE = 0.05
NEWTON_STEPS = 12


class Labelled(NamedTuple):
    """One utterance. fold: from 0 to FOLDS - 1. frames: (frames, columns). classes: (frames,)."""

    fold: int
    frames: Array
    classes: Array


class _Fold(NamedTuple):
    """Frames (tried, columns), their classes, and the discriminant of all other folds."""

    frames: Array
    classes: Array
    rest: Discriminant


class CrossValidation:
    """visits: the runs of frames in one class. They, and not the frames, are the independent samples."""

    def __init__(self, utterances: Iterable[Labelled], classes: int) -> None:
        self.classes, self.visits = classes, 0
        sums: dict[int, ClassSums] = {}
        tried: list[list[tuple[Array, int]]] = [[] for _ in range(FOLDS)]
        wanted = np.full((FOLDS, classes), max(1, FRAMES_TRIED // (FOLDS * classes)))
        for fold, frames, labels in utterances:
            if fold not in sums:
                sums[fold] = ClassSums.empty(classes, frames.shape[1])
            sums[fold].add(frames, labels)
            # The frames of one visit to a class are much alike, so its middle stands for all.
            edges = np.flatnonzero(np.diff(labels, prepend=-1, append=-1))
            self.visits += len(edges) - 1
            for middle in (edges[:-1] + edges[1:]) // 2:
                if wanted[fold, labels[middle]]:
                    wanted[fold, labels[middle]] -= 1
                    tried[fold].append((frames[middle].copy(), labels[middle]))

        self.whole = Discriminant(ClassSums.total(sums.values()))
        self._folds = []
        for fold in sorted(sums) if len(sums) > 1 else ():
            rest = Discriminant(ClassSums.total(part for other, part in sums.items() if other != fold))
            frames, labels = (np.array(values) for values in zip(*tried[fold], strict=True))
            if (known := np.isin(labels, rest.seen)).any():
                self._folds.append(_Fold(frames[known], labels[known], rest))

    def lda(self, width: int | None, shrinkage: float | None) -> Array:
        """(columns, width), from all folds. What is None follows the amount of data.

        A covariance of p columns from n samples is off by about p / n, which is the shrinkage. The width
        is half the root of n, up to the last of WIDTHS; or less, where the rest does not carry over.
        """
        if shrinkage is None:
            shrinkage = len(self.whole.deviations) / self.visits
        if width is None:
            widths = [width for width in WIDTHS if width <= max(1, math.sqrt(self.visits) / 2)]
            found = self._information(shrinkage, widths)
            as_good = np.flatnonzero(found >= 0.9 * found.max() - INFORMATION_BY_CHANCE)
            is_noise = bool(self._folds) and found.max() < INFORMATION_BY_CHANCE
            width = 1 if is_noise else widths[as_good[-1]]
        return self.whole.directions(width, shrinkage)

    def margins(self) -> Array:
        """(tried, classes): each class's log density less the true one's, with diagonal Gaussians."""
        return self._margins([np.diag(1 / fold.rest.deviations) for fold in self._folds])

    def _information(self, shrinkage: float, widths: Sequence[int]) -> Array:
        projections = [fold.rest.directions(max(widths), shrinkage) for fold in self._folds]
        by_width = (self._margins([projection[:, :width] for projection in projections]) for width in widths)
        return np.array([best_exponents(margins[None])[1] for margins in by_width])

    def _margins(self, projections: Sequence[Array]) -> Array:
        parts = [np.empty((0, self.classes), np.float32)]
        for (frames, labels, rest), projection in zip(self._folds, projections, strict=True):
            centre = rest.means.mean(axis=0)
            points, means = (frames - centre) @ projection, (rest.means - centre) @ projection
            scores = np.full((len(frames), self.classes), np.nan, np.float32)
            scores[:, rest.seen] = points @ means.T - 0.5 * (means * means).sum(axis=1)
            parts.append(scores - scores[np.arange(len(labels)), labels, None])
        return np.vstack(parts)


def best_exponents(margins: Array) -> tuple[Array, float]:
    """The exponents (streams,) under which the true classes are likeliest, and the information that gives.

    margins: (streams, frames, classes), NaN for a class that is no candidate. The information is the
    mean log posterior of the true class above chance, in nats. It is concave, so Newton's method serves.
    """
    exponents, information = np.zeros(len(margins)), 0.0
    if not margins.size:
        return exponents, information
    is_candidate, margins = ~np.isnan(margins[0]), np.nan_to_num(margins)
    chance = np.log(is_candidate.sum(axis=1)).mean()
    posterior, share_of_step = is_candidate / is_candidate.sum(axis=1, keepdims=True, dtype=np.float32), 1.0
    for _ in range(NEWTON_STEPS):
        weighted = margins * posterior
        expected = weighted.sum(axis=2)
        slope = -expected.mean(axis=1)
        curvature = (np.tensordot(weighted, margins, ((1, 2), (1, 2))) - expected @ expected.T) / len(
            posterior
        )
        free = (exponents > 0) | (slope > 0)
        step = np.zeros(len(margins))
        step[free] = np.linalg.pinv(curvature[free][:, free]) @ slope[free]
        if step @ slope < 1e-3:
            break
        tried = np.maximum(exponents + share_of_step * step, 0)
        fused = np.where(is_candidate, np.tensordot(tried.astype(np.float32), margins, 1), -np.inf)
        best = fused.max(axis=1, keepdims=True)
        odds = np.exp(np.maximum(fused - best, -50))
        found = chance - (best[:, 0] + np.log(odds.sum(axis=1))).mean()
        if found > information:
            exponents, information, posterior = tried, float(found), odds / odds.sum(axis=1, keepdims=True)
        else:
            share_of_step /= 2
    return exponents, information
