"""From mouth crops to features: even-frequency DCT, interpolation and context."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from .deltas import with_deltas
from .timing import interpolate

ROWS, COLUMNS = 48, 64
CANDIDATES = ROWS * COLUMNS // 2


class Mouths(NamedTuple):
    """times: (pictures,) in seconds, rising. images: (pictures, ROWS, COLUMNS) uint8."""

    times: Array
    images: Array


@dataclass(frozen=True)
class LipCoder:
    """coefficients: indices into the flattened even_dct. offsets: frames to splice, or none for deltas."""

    coefficients: Array
    offsets: tuple[int, ...]
    remove_mean: bool

    @cached_property
    def _corner(self) -> tuple[int, int, Array, Array]:
        rows, columns = np.divmod(self.coefficients, COLUMNS // 2)
        return int(rows.max()) + 1, int(columns.max()) + 1, rows, columns

    def features(self, mouths: Mouths, times: Array) -> Array:
        """(len(times), width) float32."""
        height, width, rows, columns = self._corner
        values = even_dct(mouths.images, height, width)[:, rows, columns]
        if self.remove_mean:
            values -= values.mean(axis=0)
        frames = interpolate(mouths.times, values, times)
        if self.offsets:
            neighbours = np.clip(np.arange(len(frames))[:, None] + self.offsets, 0, len(frames) - 1)
            frames = frames[neighbours].reshape(len(frames), -1)
        else:
            frames = with_deltas(frames)
        return frames


def even_dct(images: Array, height: int = ROWS, width: int = COLUMNS // 2) -> Array:
    """(pictures, height, width): the 2-D DCT's lowest vertical and even horizontal frequencies.

    The even ones describe what is the same on both sides of the mouth.
    """
    across = images.reshape(-1, COLUMNS).astype(np.float32) @ _dct_matrix(COLUMNS)[::2][:width].T
    return _dct_matrix(ROWS)[:height] @ across.reshape(len(images), ROWS, width)


def strongest_coefficients(clips: Iterable[Mouths], count: int, remove_mean: bool) -> Array:
    """The `count` coefficients with most energy, in the order of their indices."""
    energy = np.zeros(CANDIDATES)
    for clip in clips:
        values = even_dct(clip.images).reshape(len(clip.images), -1)
        if remove_mean:
            values -= values.mean(axis=0)
        energy += np.einsum("ij,ij->j", values, values)
    return np.sort(np.argsort(-energy, kind="stable")[:count])


@cache
def _dct_matrix(size: int) -> Array:
    matrix = np.sqrt(2 / size) * np.cos(np.pi * np.outer(np.arange(size), np.arange(size) + 0.5) / size)
    matrix[0] /= np.sqrt(2)
    return matrix.astype(np.float32)
