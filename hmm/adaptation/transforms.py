"""Linear transforms that differ by the class of the Gaussian (Gales, 1998).

MLLRMEAN maps the means, and MLLRVAR scales the variances. CMLLR maps the frames, and MLLRCOV maps the
frames and the means alike. SEMIT maps the frames too, but belongs to the models and serves every speaker.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ..model.parameters import Gaussian

KINDS = ("MLLRMEAN", "MLLRVAR", "MLLRCOV", "CMLLR", "SEMIT")


class Affine(NamedTuple):
    """The map x -> matrix x + bias. The matrix is 0 outside diagonal blocks of these sizes."""

    matrix: Array
    bias: Array | None
    blocks: tuple[int, ...]

    def __call__(self, vectors: Array) -> Array:
        return vectors @ self.matrix.T + (0 if self.bias is None else self.bias)

    @property
    def log_determinant(self) -> float:
        """The log Jacobian of the map, which is added to the log density of mapped frames."""
        return float(np.linalg.slogdet(self.matrix)[1])


class Form(NamedTuple):
    """The shape of the maps to estimate. blocks: the sizes of the diagonal blocks; none for a full matrix."""

    has_bias: bool = True
    blocks: tuple[int, ...] = ()

    def cells(self, width: int) -> Iterator[tuple[Array, Array]]:
        """Yield each block's rows and columns in the matrix [A b]."""
        for outputs in np.split(np.arange(width), np.cumsum(self.blocks[:-1], dtype=int)):
            yield outputs, np.append(outputs, width) if self.has_bias else outputs

    def affine(self, rows: Array) -> Affine:
        """Make a map of this form from its matrix [A b], (width, width + 1)."""
        return Affine(rows[:, :-1], rows[:, -1] if self.has_bias else None, self.blocks or (len(rows),))


FULL = Form()


class Transform(NamedTuple):
    """A speaker's transform of one of the KINDS, with a map for each class of Gaussians.

    map_of: each Gaussian's index into `maps`. A Gaussian that has none stays as it is.
    """

    kind: str
    maps: Sequence[Affine]
    map_of: Mapping[Gaussian, int]
