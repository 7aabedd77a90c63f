"""Damage to the mouth crops, for testing."""

from collections.abc import Callable

import numpy as np

from ..base.arrays import Array
from .lips import COLUMNS, ROWS, Mouths

PIXEL_DEVIATION = 40
LARGEST_SHIFT = 4


def damage(mouths: Mouths, fault: str, start: float, end: float, random: np.random.Generator) -> Mouths:
    """The fault strikes the pictures from `start` to `end`, in seconds."""
    struck = (mouths.times >= start) & (mouths.times < end)
    images = mouths.images.copy()
    if struck.any():
        images[struck] = FAULTS[fault](images[struck], random)
    return Mouths(mouths.times, images)


def _occlude(images: Array, _: np.random.Generator) -> Array:
    """A patch of the mean grey over the middle half of the width and height."""
    images[:, ROWS // 4 : -ROWS // 4, COLUMNS // 4 : -COLUMNS // 4] = round(images.mean())
    return images


def _freeze(images: Array, _: np.random.Generator) -> Array:
    return images[:1]


def _noise(images: Array, random: np.random.Generator) -> Array:
    noisy = images + PIXEL_DEVIATION * random.standard_normal(images.shape, dtype=np.float32)
    return np.clip(np.rint(noisy), 0, 255)


def _jitter(images: Array, random: np.random.Generator) -> Array:
    padded = np.pad(images, ((0, 0), (LARGEST_SHIFT,) * 2, (LARGEST_SHIFT,) * 2), mode="edge")
    corners = random.integers(2 * LARGEST_SHIFT + 1, size=(len(images), 2))
    return np.array(
        [image[y : y + ROWS, x : x + COLUMNS] for image, (y, x) in zip(padded, corners, strict=True)]
    )


FAULTS: dict[str, Callable[[Array, np.random.Generator], Array]] = {
    "occlude": _occlude,
    "freeze": _freeze,
    "noise": _noise,
    "jitter": _jitter,
}
