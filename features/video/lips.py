"""Mouth crops, and their even-frequency DCT."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array

# Neighbouring pictures are much alike, so after so many, ever fewer of each clip's stand for all.
PICTURES_IN_FULL, FEWEST_OF_A_CLIP = 2000, 15


class Crop(NamedTuple):
    """below, width: of the crop's centre below the face's, and of the crop, in face widths.

    upright: it is turned with the face, and centred on its middle line.
    """

    below: float = 0.31
    width: float = 0.62
    columns: int = 64
    rows: int = 48
    upright: bool = False


class Mouths(NamedTuple):
    """times: (pictures,) in seconds, rising. images: (pictures, rows, columns) uint8."""

    times: Array
    images: Array


def even_dct(images: Array, height: int | None = None, width: int | None = None) -> Array:
    """(pictures, height, width): the 2-D DCT's lowest vertical and even horizontal frequencies, or all.

    The even ones describe what is the same on both sides of the mouth.
    """
    pictures, rows, columns = images.shape
    across = images.reshape(-1, columns).astype(np.float32) @ dct_matrix(columns)[::2][:width].T
    return dct_matrix(rows)[:height] @ across.reshape(pictures, rows, -1)


def chosen_coefficients(images: Array, coefficients: Array) -> Array:
    """(pictures, len(coefficients)), which are indices into the flattened even_dct."""
    rows, columns = np.divmod(coefficients, (images.shape[2] + 1) // 2)
    return even_dct(images, rows.max() + 1, columns.max() + 1)[:, rows, columns]


def strongest_coefficients(clips: Iterable[Mouths], count: int, remove_mean: bool) -> Array:
    """The `count` coefficients with most energy, in the order of their indices."""
    energy, seen = np.zeros(1), 0
    for clip in clips:
        step, seen = (
            1 + min(seen // PICTURES_IN_FULL, len(clip.images) // FEWEST_OF_A_CLIP),
            seen + len(clip.images),
        )
        values = even_dct(images := clip.images[::step]).reshape(len(images), -1)
        if remove_mean:
            values -= values.mean(axis=0)
        energy = energy + len(clip.images) / len(images) * np.einsum("ij,ij->j", values, values)
    return np.sort(np.argsort(-energy, kind="stable")[:count])


@cache
def dct_matrix(size: int) -> Array:
    matrix = np.sqrt(2 / size) * np.cos(np.pi * np.outer(np.arange(size), np.arange(size) + 0.5) / size)
    matrix[0] /= np.sqrt(2)
    return matrix.astype(np.float32)
