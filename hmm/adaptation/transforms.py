"""Linear transforms that differ by the class of the Gaussian (Gales, 1998).

MLLRMEAN maps the means, and MLLRVAR scales the variances. CMLLR maps the frames, and MLLRCOV maps the
frames and the means alike.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ..model.parameters import Gaussian

KINDS = ("MLLRMEAN", "MLLRVAR", "MLLRCOV", "CMLLR")


class Affine(NamedTuple):
    """matrix: (width, width), which is 0 outside the diagonal blocks of these sizes."""

    matrix: Array
    bias: Array | None
    blocks: tuple[int, ...]

    def __call__(self, vectors: Array) -> Array:
        return vectors @ self.matrix.T + (0 if self.bias is None else self.bias)

    @property
    def log_determinant(self) -> float:
        return float(np.linalg.slogdet(self.matrix)[1])


class Transform(NamedTuple):
    """map_of: the place of each Gaussian's map. One that has none stays as it is."""

    kind: str
    maps: Sequence[Affine]
    map_of: Mapping[Gaussian, int]
