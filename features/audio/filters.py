"""Shifts, and separable filters as banded matrices, for many small pictures at once.

Arrays are (..., rows, columns, pictures) float32, so that pictures fill a vector.
"""

from functools import cache
from typing import Any

import cv2
import numpy as np

from ...base.arrays import Array
from ...base.compiler.compiling import inlined, kernel
from ...base.compiler.simd import LANES, fma, largest, load, maximum, splat, store


def filtered(values: Array, down: Array | None, across: Array | None) -> Array:
    """By a matrix (new, old) for either direction."""
    *others, rows, columns, count = values.shape
    if down is not None:
        values, rows = _times(down, values.reshape(-1, rows, columns * count)), len(down)
    if across is not None:
        values, columns = _times(across, values.reshape(-1, columns, count)), len(across)
    return values.reshape(*others, rows, columns, count)


@cache
def resizing(old: int, new: int, interpolation: int = cv2.INTER_LINEAR, other_grows: bool = False) -> Array:
    times = 1 + other_grows
    return cv2.resize(np.eye(old, dtype=np.float32), (times * old, new), interpolation=interpolation)[
        :, ::times
    ].copy()


def resized(values: Array, size: tuple[int, int]) -> Array:
    """To (rows, columns), as OpenCV's INTER_AREA, which averages only where no side grows."""
    grows = any(new > old for old, new in zip(values.shape, size, strict=False))
    return filtered(
        values,
        *(resizing(old, new, cv2.INTER_AREA, grows) for old, new in zip(values.shape, size, strict=False)),
    )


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


@kernel
def shifted(values: Array, shifts: Array, margin: int) -> Array:
    """Less a margin, and taken so far (2, pictures) to the right and down. The edges are held."""
    rows, columns, count = values.shape
    found = np.full((rows - 2 * margin, columns - 2 * margin, count), 0, np.float32)
    for first in range(0, count, LANES):
        dx, dy = load(shifts, first, count, 0), load(shifts, count + first, 2 * count, 0)
        for down in covering(dy):
            for right in covering(dx):
                weight = nearness(dy, down) * nearness(dx, right)
                for y in range(found.shape[0]):
                    row = min(max(y + margin + down, 0), rows - 1)
                    for x in range(found.shape[1]):
                        source = (row * columns + min(max(x + margin + right, 0), columns - 1)) * count
                        at = (y * found.shape[1] + x) * count
                        own, so_far = (
                            load(values, source + first, source + count, 0),
                            load(found, at + first, at + count, 0),
                        )
                        store(found, at + first, at + count, fma(own, weight, so_far))
    return found


@inlined
def covering(shifts: Any) -> range:
    """Each lane has its own shift, so every whole shift that one of them needs is weighted for all."""
    return range(-int(np.ceil(largest(shifts * -1))), int(np.ceil(largest(shifts))) + 1)


@inlined
def nearness(shifts: Any, whole: int) -> Any:
    """The weight of a whole shift, in linear interpolation."""
    return maximum(maximum(shifts - whole, (shifts - whole) * -1) * -1 + 1, 0)
