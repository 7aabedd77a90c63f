"""Dense optical flow by Farnebäck's method (2003), as OpenCV finds it, but for many small pictures at once.

Around each pixel a picture is taken for a quadratic, whose change between two pictures shows its motion.
Arrays are (rows, columns, pictures), as in `filters`.
"""

from functools import cache
from typing import Any

import cv2
import numpy as np

from ...base.arrays import Array
from ...base.compiler.compiling import inlined, kernel
from ...base.compiler.simd import LANES, fma, load, splat, store, where_greater
from ..audio.filters import convolving, covering, filtered, nearness, resizing

# The quadratics are fitted over so many pixels to each side, under a bell of this deviation.
REACH, DEVIATION = 5, 1.1
ROUNDS = 2
# Pictures with such sides, or longer, are first compared at half the size.
SHORTEST_HALVED = 64
# How much the pixels count that lie so far from an edge.
NEAR_AN_EDGE = (0.14, 0.14, 0.4472, 0.4472, 0.4472)
# Keeps the flow small where nothing shows it.
DAMPING = 1e-3


def farneback(pictures: Array, window: int) -> Array:
    """(2, rows, columns, pictures - 1): how far each place moves right and down to the next picture."""
    rows, columns, count = pictures.shape
    sizes = [(rows, columns)]
    if min(rows, columns) >= SHORTEST_HALVED:
        sizes.insert(0, (round(rows / 2), round(columns / 2)))
    flow = np.zeros((2, *sizes[0], count - 1), np.float32)
    for size in sizes:
        if size != flow.shape[1:3]:
            flow = 2 * filtered(flow, *map(resizing, flow.shape[1:3], size))
        terms = _quadratics(pictures, size)
        trust, box = np.outer(*map(_trust, size)), [_box(length, window) for length in size]
        for _ in range(ROUNDS):
            xx, xy, yy, along_x, along_y = filtered(_equations(terms, flow, trust), *box)
            flow = np.array([yy * along_x - xy * along_y, xx * along_y - xy * along_x])
            # Along stripes the determinant is 0, or by rounding less.
            flow /= np.maximum(xx * yy - xy * xy, 0) + DAMPING
    return flow


def _quadratics(pictures: Array, size: tuple[int, int]) -> Array:
    """(5, rows, columns, pictures): the coefficients of x, y, xx, yy and xy."""
    down, across = (_fitting(old, new) for old, new in zip(pictures.shape, size, strict=False))
    level, slope, curve = (filtered(pictures, each, None) for each in down)
    pairs = (level, 1), (slope, 0), (level, 2), (curve, 0), (slope, 1)
    return np.array([filtered(rows, None, across[order]) for rows, order in pairs])


@cache
def _fitting(old: int, new: int) -> Array:
    """(3, new, old): smoothing and scaling, and then the local level, slope and coefficient of the square."""
    places = np.arange(-REACH, REACH + 1)
    bell = cv2.getGaussianKernel(len(places), DEVIATION).ravel()
    spread = places**2 - bell @ places**2
    taps = bell, bell * places / (bell @ places**2), bell * spread / (bell @ spread**2)
    smoothed = resizing(old, new) @ cv2.GaussianBlur(np.eye(old), (1, 3), 0.5 * (new < old))
    return np.array([convolving(new, each) @ smoothed for each in taps], np.float32)


@cache
def _box(length: int, window: int) -> Array:
    return convolving(length, np.ones(window // 2 * 2 + 1) / window).astype(np.float32)


@cache
def _trust(length: int) -> Array:
    from_the_start = np.append(NEAR_AN_EDGE, np.ones(length))[:length]
    return (from_the_start * from_the_start[::-1]).astype(np.float32)


@kernel
def _equations(terms: Array, flow: Array, trust: Array) -> Array:
    """(5, rows, columns, pairs): each pixel's A'A as xx, xy and yy, and A'b, of the equations A flow = b.

    The later picture's quadratic is taken where the flow so far leads, unless that is outside.
    """
    (_, rows, columns, pairs), count = flow.shape, terms.shape[3]
    found, plane = np.empty((5, rows, columns, pairs), np.float32), rows * columns
    for y in range(rows):
        for x in range(columns):
            pixel = y * columns + x
            for first in range(0, pairs, LANES):
                at, end = pixel * pairs + first, (pixel + 1) * pairs
                dx, dy = load(flow, at, end, 0), load(flow, plane * pairs + at, plane * pairs + end, 0)
                inside = _within(dx + x, columns - 1) * _within(dy + y, rows - 1)
                own = _terms(terms, pixel * count + first, (pixel + 1) * count)
                later = _interpolated(terms, x, y, dx * inside, dy * inside, first + 1)
                half, rest = inside * 0.5, splat(flow, 1) - inside * 0.5
                a_xx, a_yy = own[2] * rest + later[2] * half, own[3] * rest + later[3] * half
                a_xy = (own[4] * rest + later[4] * half) * 0.5
                b_x = own[0] * 0.5 - later[0] * half + a_xx * dx + a_xy * dy
                b_y = own[1] * 0.5 - later[1] * half + a_xy * dx + a_yy * dy
                products = (
                    a_xx * a_xx + a_xy * a_xy,
                    (a_xx + a_yy) * a_xy,
                    a_yy * a_yy + a_xy * a_xy,
                    a_xx * b_x + a_xy * b_y,
                    a_xy * b_x + a_yy * b_y,
                )
                for part, product in enumerate(products):
                    start = part * plane * pairs
                    store(found, start + at, start + end, product * trust[y, x] ** 2)
    return found


@inlined
def _within(places: Any, last: int) -> Any:
    """1 from 0 up to the last, and 0 elsewhere."""
    zero = places * 0
    return where_greater(zero, places, zero, where_greater(zero + last, places, zero + 1, zero))


@inlined
def _terms(terms: Array, at: int, end: int) -> tuple[Any, ...]:
    step = terms.size // 5
    return (
        load(terms, at, end, 0),
        load(terms, at + step, end + step, 0),
        load(terms, at + 2 * step, end + 2 * step, 0),
        load(terms, at + 3 * step, end + 3 * step, 0),
        load(terms, at + 4 * step, end + 4 * step, 0),
    )


@inlined
def _interpolated(terms: Array, x: int, y: int, dx: Any, dy: Any, first: int) -> tuple[Any, ...]:
    _, rows, columns, count = terms.shape
    t0 = t1 = t2 = t3 = t4 = splat(terms, 0)
    for down in covering(dy):
        for right in covering(dx):
            weight = nearness(dy, down) * nearness(dx, right)
            pixel = min(max(y + down, 0), rows - 1) * columns + min(max(x + right, 0), columns - 1)
            own = _terms(terms, pixel * count + first, (pixel + 1) * count)
            t0, t1, t2 = fma(own[0], weight, t0), fma(own[1], weight, t1), fma(own[2], weight, t2)
            t3, t4 = fma(own[3], weight, t3), fma(own[4], weight, t4)
    return t0, t1, t2, t3, t4
