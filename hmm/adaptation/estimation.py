"""Estimating the transforms of classes of Gaussians, from the visits of an alignment."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.linear import likeliest_rows
from ..model.parameters import Gaussian
from .adapted import Adapted, AdaptedStream
from .gaussians import weighted_squares, with_one
from .mllr import regression_rows
from .transforms import Affine

# The Gaussians of each base class.
Classes = Sequence[Sequence[Gaussian]]


class Form(NamedTuple):
    """blocks: the sizes of the matrix's diagonal blocks; without any it is full."""

    has_bias: bool = True
    blocks: tuple[int, ...] = ()


def gaussian_visits(
    aligning: Adapted, parent: Adapted, streams: Sequence[Array], visits: Sequence[Array], least: float
) -> Iterator[tuple[Array, Array, Array]]:
    """For each stream: the rows, the shares, and the frames (visits, width) as the parent has them."""
    for aligner, base, stream in zip(aligning.streams, parent.streams, streams, strict=True):
        frames, rows, shares = aligner.components(stream, *visits)
        frames, rows, shares = (values[shares >= least] for values in (frames, rows, shares))
        yield rows, shares, base.seen(stream)[base.groups[rows], frames]


def add_moments(moments: Array, rows: Array, shares: Array, vectors: Array) -> None:
    """moments: (gaussians, 2 * width + 1), the sums of [x * x, x, 1]."""
    order = rows.argsort(kind="stable")
    distinct, starts = np.unique(rows[order], return_index=True)
    weighted = shares[order, None] * vectors[order]
    parts = [np.add.reduceat(part, starts) for part in (weighted * vectors[order], weighted, shares[order])]
    moments[distinct] += np.column_stack(parts)


class ClassStatistics:
    """Of one stream, on top of the parent's transforms. of_frames: whether CMLLR's are needed too."""

    def __init__(self, parent: AdaptedStream, classes: Classes, *, of_frames: bool) -> None:
        number = {gaussian: at for at, members in enumerate(classes) for gaussian in members}
        self.means, self.variances = parent.gaussians[:2]
        self.class_of = np.array([number.get(gaussian, -1) for gaussian in parent.original.gaussians])
        self.width = width = self.means.shape[1]
        self.moments = np.zeros((len(self.means), 2 * width + 1))
        self._squares = np.zeros((len(classes), width, width + 1, width + 1)) if of_frames else None

    def add(self, rows: Array, shares: Array, vectors: Array) -> None:
        add_moments(self.moments, rows, shares, vectors)
        if self._squares is not None:
            for number in set(self.class_of[rows].tolist()) - {-1}:
                own = self.class_of[rows] == number
                precisions = shares[own, None] / self.variances[rows[own]]
                self._squares[number] += weighted_squares(precisions, with_one(vectors[own]))

    def frames(self, classes: Sequence[int]) -> float:
        return float(self.moments[np.isin(self.class_of, classes), -1].sum())

    def _of(self, classes: Sequence[int]) -> tuple[Array, ...]:
        """Their Gaussians' means and variances, and the squares, sums and counts of the frames."""
        rows = np.isin(self.class_of, classes)
        return self.means[rows], self.variances[rows], *np.hsplit(self.moments[rows], [self.width, -1])

    def mean_map(self, classes: Sequence[int], form: Form) -> Affine:
        means, variances, _, sums, counts = self._of(classes)
        rows = np.zeros((self.width, self.width + 1))
        for outputs, inputs in self._blocks(form):
            precisions, targets = (counts / variances)[:, outputs], (sums / variances)[:, outputs]
            rows[np.ix_(outputs, inputs)] = regression_rows(with_one(means)[:, inputs], precisions, targets)
        return self._affine(rows, form)

    def variance_map(self, classes: Sequence[int], mean_map: Affine) -> Affine:
        means, variances, squares, sums, counts = self._of(classes)
        means = mean_map(means)
        scales = ((squares - 2 * means * sums + counts * means**2) / variances).sum(axis=0) / counts.sum()
        return Affine(np.diag(scales.clip(min=1e-6)), None, (1,) * self.width)

    def frame_map(self, classes: Sequence[int], form: Form) -> Affine:
        assert self._squares is not None
        means, variances, _, sums, counts = self._of(classes)
        squares, products = (
            self._squares[list(classes)].sum(axis=0),
            (means / variances).T @ np.hstack([sums, counts]),
        )
        rows = np.zeros((self.width, self.width + 1))
        for outputs, inputs in self._blocks(form):
            cells = np.ix_(outputs, inputs)
            rows[cells] = likeliest_rows(
                squares[np.ix_(outputs, inputs, inputs)], products[cells], counts.sum()
            )
        return self._affine(rows, form)

    def _blocks(self, form: Form) -> Iterator[tuple[Array, Array]]:
        """Each block's rows and columns in [A b]."""
        for outputs in np.split(np.arange(self.width), np.cumsum(form.blocks[:-1], dtype=int)):
            yield outputs, np.append(outputs, self.width) if form.has_bias else outputs

    def _affine(self, rows: Array, form: Form) -> Affine:
        return Affine(rows[:, :-1], rows[:, -1] if form.has_bias else None, form.blocks or (self.width,))
