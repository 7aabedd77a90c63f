"""How well features tell the classes of frames that they were not fitted to.

This chooses an LDA's width and the streams' exponents, inside a training side.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from .lda import ClassSums, Discriminant

FOLDS = 5
# About so many frames are tried, the same number of each class.
FRAMES_TRIED = 2000
FRAMES_AT_ONCE = 2000
WIDTHS = (1, 2, 4, 6, 8, 12, 16, 20, 26, 32, 40)
# In nats. An LDA is narrowed where that gains more than this, and a tenth, on held-out frames.
INFORMATION_BY_CHANCE = 0.05
NEWTON_STEPS = 12


class Labelled(NamedTuple):
    """One utterance's frames with their classes, and the fold of the cross-validation that it belongs to.

    fold: from 0 to FOLDS - 1. frames: (frames, columns). classes: (frames,).
    """

    fold: int
    frames: Array
    classes: Array


class _Fold(NamedTuple):
    """A fold's sample of frames (tried, columns), their classes, and the other folds' discriminant."""

    frames: Array
    classes: Array
    rest: Discriminant


class CrossValidation:
    """Fits an LDA to a training side, and measures on held-out folds how well it tells the classes apart.

    segments: the number of runs of frames in one class. These, and not the frames, are the independent
    samples. whole: the discriminant of all folds together.
    """

    def __init__(self, utterances: Iterable[Labelled], classes: int, versions: int = 1) -> None:
        """versions: in how many forms each utterance comes, which are not independent either."""
        self.classes, self.segments = classes, 0.0
        sums: dict[int, ClassSums] = {}
        tried: list[list[tuple[Array, int]]] = [[] for _ in range(FOLDS)]
        wanted = np.full((FOLDS, classes), max(1, FRAMES_TRIED // (FOLDS * classes)))
        waiting: dict[int, list[tuple[Array, Array]]] = defaultdict(list)

        def add(fold: int) -> None:
            frames, labels = map(np.concatenate, zip(*waiting.pop(fold), strict=True))
            if fold not in sums:
                sums[fold] = ClassSums.empty(classes, frames.shape[1])
            sums[fold].add(frames, labels)

        for fold, frames, labels in utterances:
            waiting[fold].append((frames, labels))
            if sum(len(each) for _, each in waiting[fold]) >= FRAMES_AT_ONCE:
                add(fold)
            # The frames of one segment are much alike, so its middle stands for all.
            edges = np.flatnonzero(np.diff(labels, prepend=-1, append=-1))
            self.segments += (len(edges) - 1) / versions
            middles = (edges[:-1] + edges[1:]) // 2
            for middle in middles[wanted[fold, labels[middles]] > 0]:
                if wanted[fold, labels[middle]]:
                    wanted[fold, labels[middle]] -= 1
                    tried[fold].append((frames[middle].copy(), labels[middle]))
        for fold in list(waiting):
            add(fold)

        self.whole = Discriminant(ClassSums.total(sums.values()))
        self._folds = []
        for fold in sorted(sums) if len(sums) > 1 else ():
            rest = Discriminant(ClassSums.total(part for other, part in sums.items() if other != fold))
            frames, labels = (np.array(values) for values in zip(*tried[fold], strict=True))
            if (known := np.isin(labels, rest.seen)).any():
                self._folds.append(_Fold(frames[known], labels[known], rest))

    @property
    def usual_shrinkage(self) -> float:
        """The shrinkage that `auto` takes: p / n, about the error of a covariance of p columns from n
        segments.
        """
        return len(self.whole.deviations) / self.segments

    def lda(self, width: int | None, shrinkage: float | None) -> tuple[Array, float]:
        """Give the LDA's projection (columns, width) from all folds, and the `information` that it keeps.

        A width or a shrinkage that is None follows the amount of data. The width is then half the root of the
        segments, up to the last of WIDTHS; or less, where the further directions do not carry over to
        held-out frames.
        """
        if shrinkage is None:
            shrinkage = self.usual_shrinkage
        widths = [width] if width else [w for w in WIDTHS if w <= max(1, math.sqrt(self.segments) / 2)]
        projections = [fold.rest.directions(widths[-1], shrinkage) for fold in self._folds]
        found = np.array([self._information([p[:, :width] for p in projections]) for width in widths])
        is_noise = bool(self._folds) and found.max() < INFORMATION_BY_CHANCE
        chosen = 0 if is_noise else np.flatnonzero(found >= 0.9 * found.max() - INFORMATION_BY_CHANCE)[-1]
        return self.whole.directions(widths[chosen], shrinkage), float(found[chosen])

    def information(self) -> float:
        """Measure what a held-out frame tells about its class without an LDA, in nats.

        The classes are modelled by diagonal Gaussians that share their variances.
        """
        return self._information([np.diag(1 / fold.rest.deviations) for fold in self._folds])

    def _information(self, projections: Sequence[Array]) -> float:
        parts = []
        for (frames, labels, rest), projection in zip(self._folds, projections, strict=True):
            centre = rest.means.mean(axis=0)
            points, means = (frames - centre) @ projection, (rest.means - centre) @ projection
            scores = np.full((len(frames), self.classes), np.nan, np.float32)
            scores[:, rest.seen] = points @ means.T - 0.5 * (means * means).sum(axis=1)
            parts.append(scores - scores[np.arange(len(labels)), labels, None])
        return information_in(np.vstack(parts)) if parts else 0.0


def information_in(margins: Array) -> float:
    """Measure how informative a classifier's scores are: the true class's mean log posterior above chance.

    The scores are taken at their best scale. The result is concave in the scale, so Newton's method finds it.
    margins: (frames, classes), each class's score less the true one's; NaN for one that is no candidate.
    """
    is_candidate, margins = ~np.isnan(margins), np.nan_to_num(margins)
    chance, scale, best = np.log(is_candidate.sum(axis=1)).mean(), 0.0, 0.0
    for _ in range(NEWTON_STEPS):
        scores = np.where(is_candidate, scale * margins, -np.inf)
        top = scores.max(axis=1, keepdims=True)
        odds = np.exp(np.maximum(scores - top, -50))
        totals = odds.sum(axis=1, keepdims=True)
        best = max(best, float(chance - (top + np.log(totals)).mean()))
        weighted = odds / totals * margins
        expected = weighted.sum(axis=1)
        slope, curvature = -expected.mean(), ((weighted * margins).sum(axis=1) - expected**2).mean()
        if slope * slope <= 1e-3 * curvature or (scale == 0 and slope <= 0):
            break
        scale = float(max(scale + slope / (curvature + 1e-20), scale / 2))
    return best
