"""Mouth crops, and their even-frequency DCT."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array

# Neighbouring pictures are much alike, so after so many, ever fewer of each clip's stand for all.
PICTURES_IN_FULL, FEWEST_OF_A_CLIP = 2000, 15


class Crop(NamedTuple):
    """Where the mouth crop lies in a face's box, and how many pixels it has.

    below: how far its centre lies below the face's, in face widths. width: in face widths too.
    upright: the crop is turned with the face, and centred on the face's middle line.
    """

    below: float = 0.31
    width: float = 0.62
    columns: int = 64
    rows: int = 48
    upright: bool = False


class Mouths(NamedTuple):
    """The mouth crops of one recording, with their times.

    times: (pictures,) in seconds, rising. images: (pictures, rows, columns) uint8.
    """

    times: Array
    images: Array


def even_dct(images: Array, height: int | None = None, width: int | None = None) -> Array:
    """Take each image's 2-D DCT, and keep only the even horizontal frequencies.

    Those describe what is the same on both sides of the mouth. Returns (pictures, height, width): the lowest
    frequencies down and across, or all of them where the number is None.
    """
    pictures, rows, columns = images.shape
    across = images.reshape(-1, columns).astype(np.float32) @ dct_matrix(columns)[::2][:width].T
    return dct_matrix(rows)[:height] @ across.reshape(pictures, rows, -1)


def chosen_coefficients(images: Array, coefficients: Array) -> Array:
    """Compute some DCT coefficients of each image, as (pictures, coefficients).

    coefficients: indices into an image's flattened `even_dct`.
    """
    rows, columns = np.divmod(coefficients, (images.shape[2] + 1) // 2)
    return even_dct(images, rows.max() + 1, columns.max() + 1)[:, rows, columns]


def strongest_coefficients(clips: Iterable[Mouths], count: int, remove_mean: bool) -> Array:
    """Find the `count` even DCT coefficients with most energy in these clips, as sorted indices.

    remove_mean: each clip's mean does not count toward the energy.
    """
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
    """Give the orthonormal DCT-II as a matrix (frequencies, samples)."""
    matrix = np.sqrt(2 / size) * np.cos(np.pi * np.outer(np.arange(size), np.arange(size) + 0.5) / size)
    matrix[0] /= np.sqrt(2)
    return matrix.astype(np.float32)
