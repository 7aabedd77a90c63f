"""Damage to the mouth crops."""

from typing import Annotated

import numpy as np
from annotated_types import Ge, Interval
from numpy.random import Generator

from ...base.arrays import Array
from ...features.audio.noise import white
from ...features.video.lips import Mouths
from ..degradation import degradation

# At most: the shifts in crop widths, the logarithms of zoom and stretch, the roll, and that of the gamma.
RESHAPING = (0.11, 0.11, 0.22, 0.12, 8.0, 0.4)


@degradation("occlude", strikes="video")
def occlude(mouths: Mouths) -> Array:
    """Hide the middle half of each crop's width and height behind a patch of the clip's mean grey."""
    images, (_, rows, columns) = mouths.images.copy(), mouths.images.shape
    images[:, rows // 4 : -rows // 4, columns // 4 : -columns // 4] = round(images.mean())
    return images


@degradation("freeze", strikes="video")
def freeze(mouths: Mouths) -> Array:
    """Repeat the first picture, as a video does whose connection has stalled."""
    return mouths.images[:1].repeat(len(mouths.images), axis=0)


@degradation("noise", strikes="video")
def pixel_noise(mouths: Mouths, random: Generator, deviation: Annotated[float, Ge(0)] = 40.0) -> Array:
    """Add Gaussian noise of this deviation, in grey levels, to every pixel."""
    return mouths.images + deviation * white(mouths.images.size, random).reshape(mouths.images.shape)


@degradation("jitter", strikes="video")
def jitter(mouths: Mouths, random: Generator, pixels: Annotated[int, Interval(ge=0, le=64)] = 4) -> Array:
    """Shift each picture at random by up to so many pixels each way, as a poor face tracker would."""
    count, rows, columns = mouths.images.shape
    padded = np.pad(mouths.images, ((0, 0), (pixels, pixels), (pixels, pixels)), mode="edge")
    corners = random.integers(2 * pixels + 1, size=(count, 2))
    return np.array(
        [image[y : y + rows, x : x + columns] for image, (y, x) in zip(padded, corners, strict=True)]
    )


@degradation("grain", strikes="video")
def grain(mouths: Mouths, random: Generator, least: float = 25.0, most: float = 50.0) -> Array:
    """Add pixel noise whose deviation is drawn for each clip, between `least` and `most` grey levels."""
    return pixel_noise(mouths, random, random.uniform(least, most))


@degradation("reshape", strikes="video")
def reshape(
    mouths: Mouths, random: Generator, strength: Annotated[float, Interval(ge=0, le=3)] = 1.0
) -> Array:
    """Make a clip look like another face and camera: shifted, scaled, stretched, rolled and lit otherwise."""
    import cv2  # Slow to import.

    rows, columns = mouths.images.shape[1:]
    right, down, zoom, stretch, degrees, gamma = strength * random.uniform(-1, 1, 6) * RESHAPING
    centre = (np.array([columns, rows]) - 1) / 2
    linear = cv2.getRotationMatrix2D((0, 0), degrees, np.exp(zoom))[:, :2] * np.exp([stretch, -stretch])
    matrix = np.column_stack([linear, centre - linear @ centre + columns * np.array([right, down])])
    greys = np.rint(255 * np.linspace(0, 1, 256) ** np.exp(gamma)).astype(np.uint8)
    return greys[
        np.array(
            [
                cv2.warpAffine(image, matrix, (columns, rows), borderMode=cv2.BORDER_REPLICATE)
                for image in mouths.images
            ]
        )
    ]
