"""Viola and Jones's detector, with a cascade that OpenCV has trained.

It finds what OpenCV's own finds, but takes a row of windows at once, in the lanes of a vector.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import cv2
import numpy as np

from ...base.arrays import Array
from ...base.compiler.compiling import inlined, kernel
from ...base.compiler.simd import LANES, fma, greater_bits, load_whole, splat, to_float, where_greater

# In grey levels. A flatter window is not looked at.
LEAST_DEVIATION = 10
# OpenCV's thresholds are meant to be reached.
SLACK = 1e-5
# Up to this scale, every second window is enough.
LARGEST_FINE_SCALE = 2


class Stages(NamedTuple):
    """Stage s has the trees from ends[s - 1] to ends[s], whose votes must reach its threshold.

    A tree is two tests. weights: (trees, 2, 3), of each test's rectangles. limits: (trees, 2).
    votes: (trees, 2, 2), for a value under the limit and for any other. A vote of the first test is 0
    where `defers` (trees, 2) is 1, and the second then decides.
    """

    ends: Array
    thresholds: Array
    weights: Array
    limits: Array
    votes: Array
    defers: Array


class Cascade:
    """Of square windows, and trees of two upright Haar features. size: a window's side, in pixels."""

    def __init__(self, path: Path) -> None:
        (root,) = ElementTree.parse(path).getroot()

        def numbers(tag: str) -> Array:
            return np.array(" ".join(each.text or "" for each in root.iterfind(tag)).split(), np.float32)

        self.size = int(numbers("width")[0])
        nodes = numbers(".//internalNodes").reshape(-1, 2, 4)
        children, features = nodes[:, :, :2].astype(int), nodes[:, :, 2].astype(int)
        leaves = numbers(".//leafValues").reshape(-1, 3)[np.arange(len(nodes))[:, None, None], -children]
        is_there = np.arange(3) < np.array([[len(each)] for each in root.iterfind(".//rects")])
        rectangles = np.zeros((*is_there.shape, 5), np.float32)
        rectangles[is_there] = numbers(".//rects/_").reshape(-1, 5)
        self._rectangles = rectangles[features, :, :4].astype(int)
        self._stages = Stages(
            numbers("stages/_/maxWeakCount").astype(int).cumsum(),
            numbers(".//stageThreshold") - SLACK,
            rectangles[features, :, 4].copy(),
            nodes[:, :, 3].copy(),
            np.where(children > 0, 0, leaves),
            (children[:, 0] > 0).astype(np.float32),
        )
        self._corners = lru_cache(8)(self._corners_in)

    def hits(self, picture: Array, growth: float, smallest: int) -> list[tuple[int, int, int, int]]:
        """The left, top, width and height of each window that passes, clipped to the picture."""
        (rows, columns), found = picture.shape, []
        # One stride serves most pictures, so that the corners are found seldom.
        stride = (columns // 64 + 2) * 64
        for scale in self._scales(min(rows, columns), growth, smallest):
            size = round(columns / scale), round(rows / scale)
            small = cv2.resize(picture, size, interpolation=cv2.INTER_LINEAR_EXACT)
            step, side = 2 if scale < LARGEST_FINE_SCALE else 1, round(self.size * scale)
            places = _passing(small, self._stages, self._corners(stride, step), self.size, stride, step)
            for x, y in places.tolist():
                left, top = round(x * scale), round(y * scale)
                found.append((left, top, min(side, columns - left), min(side, rows - top)))
        return found

    def _scales(self, largest: int, growth: float, smallest: int) -> Iterator[float]:
        for power in count():
            if (side := round(self.size * growth**power)) > largest:
                return
            if side >= smallest:
                yield growth**power

    def _corners_in(self, stride: int, step: int) -> Array:
        """(trees, 2, 3, 4): how far each rectangle's corners lie from the window's, in a table of sums."""
        x, y, width, height = np.moveaxis(self._rectangles[..., None], 3, 0)
        x, y = x + width * [0, 1, 0, 1], y + height * [0, 0, 1, 1]
        return np.ascontiguousarray((y * step + x % step) * stride + x // step, np.uint32)


@kernel
def _passing(picture: Array, stages: Stages, corners: Array, size: int, stride: int, step: int) -> Array:
    """(windows, 2): the left and top of those that pass all stages."""
    rows, columns = picture.shape
    sums, squares = np.full((rows + 1, columns + 1), 0), np.full((rows + 1, columns + 1), 0)
    # Each row is dealt out into `step` rows, so that the corners of neighbouring windows lie side by side.
    table, norms = np.full((rows + 1) * step * stride, 0, np.int32), np.empty(LANES, np.float32)
    for y in range(rows):
        row_sum = row_squares = 0
        for x in range(columns):
            row_sum, row_squares = row_sum + picture[y, x], row_squares + picture[y, x] ** 2
            sums[y + 1, x + 1], squares[y + 1, x + 1] = (
                sums[y, x + 1] + row_sum,
                squares[y, x + 1] + row_squares,
            )
        for part in range(step):
            for at, x in enumerate(range(part, columns + 1, step)):
                table[((y + 1) * step + part) * stride + at] = sums[y + 1, x]

    found, count, across = np.empty((rows * columns, 2), np.int64), 0, (columns - size) // step + 1
    for y in range(0, rows - size + 1, step):
        skips = False
        for first in range(0, across, LANES):
            lanes, place, alive = min(LANES, across - first), y * step * stride + first, 0
            for lane in range(lanes):
                norms[lane] = _norm(sums, squares, (first + lane) * step, y, size)
            passes = _passes(table, place, norms, stages, corners, 0)
            for lane in range(lanes):
                # After a window that fails at once, the next is not worth a look.
                is_tried, has_passed = norms[lane] > 0 and not skips, passes >> lane & 1
                alive, skips = alive | (is_tried and has_passed) << lane, is_tried and not has_passed
            for stage in range(1, len(stages.ends)):
                if alive:
                    alive &= _passes(table, place, norms, stages, corners, stage)
            for lane in range(lanes):
                found[count, 0], found[count, 1] = (first + lane) * step, y
                count += alive >> lane & 1
    return found[:count]


@inlined
def _norm(sums: Array, squares: Array, x: int, y: int, size: int) -> float:
    """One over a window's area times its deviation, both without its rim; or 0 if it is flat."""
    left, right, top, bottom, area = x + 1, x + size - 1, y + 1, y + size - 1, (size - 2) ** 2
    total = sums[top, left] - sums[top, right] - sums[bottom, left] + sums[bottom, right]
    power = squares[top, left] - squares[top, right] - squares[bottom, left] + squares[bottom, right]
    scatter = area * power - total * total
    return 1 / np.sqrt(scatter) if scatter > (area * LEAST_DEVIATION) ** 2 else 0.0


@inlined
def _passes(table: Array, place: int, norms: Array, stages: Stages, corners: Array, stage: int) -> Any:
    """A bit for each of the windows from that place on."""
    norm, votes = load_whole(norms, 0), splat(norms, 0)
    for tree in range(np.uint64(stages.ends[stage - 1] if stage else 0), np.uint64(stages.ends[stage])):
        own, limits, defers = stages.votes[tree], stages.limits[tree], stages.defers[tree]
        value = _feature(table, place, corners[tree, 1], stages.weights[tree, 1]) * norm
        second = where_greater(splat(norms, limits[1]), value, own[1, 0], splat(norms, own[1, 1]))
        value = _feature(table, place, corners[tree, 0], stages.weights[tree, 0]) * norm
        under, over = fma(second, defers[0], own[0, 0]), fma(second, defers[1], own[0, 1])
        votes = votes + where_greater(splat(norms, limits[0]), value, under, over)
    return np.int64(greater_bits(votes, splat(norms, stages.thresholds[stage])))


@inlined
def _feature(table: Array, place: int, corners: Array, weights: Array) -> Any:
    value = splat(weights, 0)
    for part in range(3):
        if part < 2 or weights[part]:
            top = load_whole(table, place + corners[part, 0]) - load_whole(table, place + corners[part, 1])
            bottom = load_whole(table, place + corners[part, 2]) - load_whole(table, place + corners[part, 3])
            value = fma(to_float(top - bottom), weights[part], value)
    return value
