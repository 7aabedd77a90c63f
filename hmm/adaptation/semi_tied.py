"""Semi-tied covariances (Gales, 1999): a class of diagonal Gaussians sees the frames through one matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...base.arrays import Array
from ...base.linear import SWEEPS, likeliest_rows
from ..model.emission import Emissions
from ..model.state_table import StateTable
from ..training.statistics import Statistics
from ..training.update import LEAST_OCCUPANCY
from .gaussians import Gaussians, with_one
from .transforms import Form, Transform

# A variance is at least this share of all Gaussians' mean variance, under the same matrix.
FLOOR_SHARE = 0.1


class FullStatistics(Statistics):
    """Baum-Welch's statistics, followed by those of full covariances. Until `move`, `moments` only count."""

    @classmethod
    def empty(cls, table: StateTable) -> "FullStatistics":
        """Make statistics of no data for a table's models."""
        plain = Statistics.empty(table)
        shapes = plain.shapes + [
            (len(s.gaussians), len(s.centre) + 1, len(s.centre) + 1) for s in table.streams
        ]
        return cls(np.zeros(sum(map(np.prod, shapes))), shapes, plain.transitions, plain.examples)

    @property
    def moments(self) -> list[Array]:
        """Each stream's weighted sums of [x * x, x, 1] of centred frames, as (gaussians, 2 * width + 1)."""
        return super().moments[: len(self.shapes) // 2]

    @property
    def squares(self) -> list[Array]:
        """Each stream's weighted sums of the outer squares of [x, 1]: (gaussians, width + 1, width + 1)."""
        return super().moments[len(self.shapes) // 2 :]

    def add(self, stream: int, frames: Array, owners: Array, shares: Array) -> None:
        """Add one stream's frames (frames, width) to the `squares` of their Gaussians, each by its share."""
        np.add.at(self.moments[stream][:, -1], owners, shares)
        squares, order = self.squares[stream], owners.argsort(kind="stable")
        distinct, starts = np.unique(owners[order], return_index=True)
        weighted = (with_one(frames) * np.sqrt(shares)[:, None])[order]
        for owner, own in zip(distinct, np.split(weighted, starts[1:]), strict=False):
            squares[owner] += own.T @ own

    def move(self, table: StateTable, transform: Transform) -> None:
        """Carry the table's Gaussians and the `moments` into a transform's spaces, ready for an update."""
        for emissions, moments, squares in zip(table.streams, self.moments, self.squares, strict=True):
            width, matrices = len(emissions.centre), _matrices(emissions, transform)
            for row, matrix in enumerate(matrices):
                centring = np.column_stack([matrix, -emissions.centre])
                mapped = centring @ squares[row]
                moments[row] = np.r_[(mapped * centring).sum(axis=1), mapped[:, width], squares[row, -1, -1]]
            pairs = list(zip(emissions.gaussians, matrices, strict=True))
            # A shared parameter is moved once.
            moved = {gaussian.mean: matrix @ gaussian.mean.values for gaussian, matrix in pairs}
            moved |= {gaussian.variance: matrix**2 @ gaussian.variance.values for gaussian, matrix in pairs}
            for parameter, values in moved.items():
                parameter.values = values


def _matrices(emissions: Emissions, transform: Transform) -> list[Array]:
    same, (_, maps, map_of) = np.eye(len(emissions.centre)), transform
    return [maps[map_of[g]].matrix if g in map_of else same for g in emissions.gaussians]


@dataclass
class SemiTiedEstimate:
    """Estimates one stream's semi-tied matrices, by turns with the variances under them.

    squares: see `FullStatistics`. class_of: (gaussians,), each one's base class, or -1 for none.
    rounds: of the matrix and then the variances. sweeps: over the matrix's rows, in each round.
    """

    gaussians: Gaussians
    squares: Array
    class_of: Array
    rounds: int
    sweeps: int

    def occupancy(self, classes: Sequence[int]) -> float:
        """Count the frames that these classes got."""
        return float(self.squares[np.isin(self.class_of, classes), -1, -1].sum())

    def transform(self, classes: Sequence[int], form: Form) -> Array:
        """Estimate the matrix that these classes share, as [A 0], (width, width + 1)."""
        rows, counts, scatters = self._of(classes)
        variances, width = self.gaussians.variances[rows], scatters.shape[1]
        matrix = np.eye(width)
        for _ in range(self.rounds):
            squares = np.tensordot(1 / variances.T, scatters, 1)
            for block, _ in form.cells(width):
                cells, own = np.ix_(block, block), squares[np.ix_(block, block, block)]
                for _ in range(0, self.sweeps, SWEEPS):
                    matrix[cells] = likeliest_rows(own, 0 * own[0], counts.sum(), matrix[cells])
            spreads = ((matrix @ scatters) * matrix).sum(axis=2) / counts[:, None]
            variances = np.maximum(spreads, self.variance_floor(matrix))
        return np.column_stack([matrix, np.zeros(width)])

    def variance_floor(self, matrix: Array) -> Array:
        """Give the least variances (width,) of the Gaussians that see the frames through this matrix."""
        return FLOOR_SHARE * ((matrix @ self._pooled) * matrix).sum(axis=1)

    @cached_property
    def _pooled(self) -> Array:
        _, counts, scatters = self._of(self.class_of.tolist())
        return scatters.sum(axis=0) / counts.sum()

    def _of(self, classes: Sequence[int]) -> tuple[Array, Array, Array]:
        """Their Gaussians that got frames: the rows, the counts, and the scatters about the frames' means."""
        rows = np.flatnonzero(np.isin(self.class_of, classes) & (self.squares[:, -1, -1] > LEAST_OCCUPANCY))
        squares = self.squares[rows]
        counts, sums = squares[:, -1, -1], squares[:, :-1, -1:]
        return rows, counts, squares[:, :-1, :-1] - sums * sums.swapaxes(1, 2) / counts[:, None, None]
