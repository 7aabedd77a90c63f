"""The movement in a clip of mouth crops: holding them still, and the optical flow that is left.

The work is done with the pictures as the last axis, as in `filters`.
"""

from functools import cache

import cv2
import numpy as np

from ...base.arrays import Array
from ...base.moments import percentiles
from ..audio.filters import filtered, resized, resizing, shifted
from .flow import farneback
from .lips import dct_matrix

# Their pictures fill whole vectors, and stay in the processor's cache.
PAIRS_AT_ONCE = 79


def stabilised(images: Array, margin: int, rounds: int) -> Array:
    """(pictures, rows - 2 margin, columns - 2 margin) float32: each shifted to match the clip's mean.

    These are Lucas and Kanade's steps, at half the size. What varies in the clip, the lips, counts least.
    """
    whole = np.ascontiguousarray(images.transpose(1, 2, 0)).astype(np.float32)
    small = filtered(whole, *map(_halving, whole.shape[:2]))
    size, edge = small.shape[:2], margin // 2
    inside = np.zeros(size, np.float32)
    inside[edge : size[0] - edge, edge : size[1] - edge] = 1
    shifts, moved = np.zeros((2, len(images)), np.float32), small
    for _ in range(rounds):
        mean = moved @ np.full(len(images), 1 / len(images), np.float32)
        changes = (moved - mean[:, :, None]).reshape(-1, len(images))
        variance = np.vecdot(changes, changes) / len(images)
        down, across = np.gradient(mean)
        causes = np.array([across, down, np.ones_like(mean)]).reshape(3, -1)
        weighted = causes * (inside.ravel() / (variance + np.float32(percentiles(variance, [50])[0]) + 1e-3))
        steps = np.linalg.pinv(weighted @ causes.T) @ weighted @ changes
        shifts -= steps[:2].clip(-1.5, 1.5)
        shifts -= shifts.mean(axis=1, keepdims=True)
        moved = shifted(small, shifts, 0)
    return shifted(whole, 2 * shifts, margin).transpose(2, 0, 1)


@cache
def _halving(length: int) -> Array:
    """With a blur."""
    return cv2.GaussianBlur(resizing(length, length // 2, cv2.INTER_AREA), (1, 9), 1)


def optical_flow(images: Array, size: tuple[int, int], window: int) -> Array:
    """(pictures, rows, columns, 2): how far each place has moved right and down since the picture before.

    By Farnebäck's method, at this size (columns, rows). It hardly depends on how the mouth looks.
    """
    small = resized(np.ascontiguousarray(images.transpose(1, 2, 0), np.float32), size[::-1])
    flows = np.zeros((2, *small.shape), np.float32)
    for at in range(1, len(images), PAIRS_AT_ONCE):
        some = np.ascontiguousarray(small[:, :, at - 1 : at + PAIRS_AT_ONCE])
        # Between equal pictures, the method finds a little flow along two edges.
        differs = (some[:, :, 1:] != some[:, :, :-1]).any(axis=(0, 1))
        np.multiply(
            farneback(some, window), differs.astype(np.float32), out=flows[..., at : at + PAIRS_AT_ONCE]
        )
    return flows.transpose(3, 1, 2, 0)


def symmetric_dct(flow: Array, height: int, width: int) -> Array:
    """(pictures, 2 height width): the lowest frequencies of what both sides of the mouth do alike.

    For moving down those are the even ones. The sides move apart in opposite directions, so there the odd.
    """
    rows, columns = dct_matrix(flow.shape[1])[:height], dct_matrix(flow.shape[2])
    right, down = flow.transpose(3, 1, 2, 0)
    parts = (
        columns[first::2][:width] @ np.tensordot(rows, part, 1) for first, part in enumerate((down, right))
    )
    return np.vstack([part.reshape(-1, len(flow)) for part in parts]).T
