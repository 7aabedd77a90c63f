"""Separable filters for many small pictures at once, as products with banded matrices.

Arrays are (..., rows, columns, pictures) float32, so that pictures fill a vector.
"""

from functools import cache

import cv2
import numpy as np

from ..base.arrays import Array
from ..base.compiler.compiling import kernel
from ..base.compiler.simd import LANES, fma, load, splat, store


def filtered(values: Array, down: Array | None, across: Array | None) -> Array:
    """By a matrix (new, old) for either direction."""
    *others, rows, columns, count = values.shape
    if down is not None:
        values, rows = _times(down, values.reshape(-1, rows, columns * count)), len(down)
    if across is not None:
        values, columns = _times(across, values.reshape(-1, columns, count)), len(across)
    return values.reshape(*others, rows, columns, count)


@cache
def resizing(old: int, new: int, interpolation: int = cv2.INTER_LINEAR) -> Array:
    return cv2.resize(np.eye(old, dtype=np.float32), (old, new), interpolation=interpolation)


def convolving(length: int, taps: Array) -> Array:
    """The first and the last value are held."""
    return cv2.filter2D(np.eye(length), -1, taps[:, None], borderType=cv2.BORDER_REPLICATE)


@kernel
def _times(matrix: Array, values: Array) -> Array:
    """As matrix @ values, which would multiply all the zeros too."""
    (new, old), (blocks, _, width) = matrix.shape, values.shape
    found, bands = np.empty((blocks, new, width), np.float32), np.full((new, 2), 0)
    for row in range(new):
        for column in range(old):
            if matrix[row, column]:
                bands[row, 0], bands[row, 1] = bands[row, 0] if bands[row, 1] else column, column + 1
    for block in range(blocks):
        for row in range(new):
            first, last, target = bands[row, 0], bands[row, 1], (block * new + row) * width
            for at in range(0, width, LANES):
                sums = splat(found, 0)
                for column in range(first, last):
                    start, tap = (block * old + column) * width, matrix[np.uint64(row), np.uint64(column)]
                    sums = fma(load(values, start + at, start + width, 0), tap, sums)
                store(found, target + at, target + width, sums)
    return found
