"""Damage to the mouth crops."""

from typing import Annotated

import numpy as np
from annotated_types import Ge, Interval
from numpy.random import Generator

from ...base.arrays import Array
from ...features.lips import Mouths
from ..degradation import degradation


@degradation("occlude", strikes="video")
def occlude(mouths: Mouths) -> Array:
    """A patch of the mean grey over the middle half of the width and height."""
    images, (_, rows, columns) = mouths.images.copy(), mouths.images.shape
    images[:, rows // 4 : -rows // 4, columns // 4 : -columns // 4] = round(images.mean())
    return images


@degradation("freeze", strikes="video")
def freeze(mouths: Mouths) -> Array:
    return mouths.images[:1].repeat(len(mouths.images), axis=0)


@degradation("noise", strikes="video")
def pixel_noise(mouths: Mouths, random: Generator, deviation: Annotated[float, Ge(0)] = 40.0) -> Array:
    return mouths.images + deviation * random.standard_normal(mouths.images.shape, dtype=np.float32)


@degradation("jitter", strikes="video")
def jitter(mouths: Mouths, random: Generator, pixels: Annotated[int, Interval(ge=0, le=64)] = 4) -> Array:
    """Each picture is shifted by up to so many pixels each way."""
    count, rows, columns = mouths.images.shape
    padded = np.pad(mouths.images, ((0, 0), (pixels, pixels), (pixels, pixels)), mode="edge")
    corners = random.integers(2 * pixels + 1, size=(count, 2))
    return np.array(
        [image[y : y + rows, x : x + columns] for image, (y, x) in zip(padded, corners, strict=True)]
    )
