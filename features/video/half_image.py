"""The lips as a small half-image: the left half, averaged with the mirrored right."""

import cv2
import numpy as np

from ...base.arrays import Array

HALF_ROWS, HALF_COLUMNS = 14, 10


def half_images(images: Array) -> Array:
    """Shrink mouth crops (pictures, rows, columns) to Talle et al.'s half-images, (pictures, 140) float32."""
    size = (2 * HALF_COLUMNS, HALF_ROWS)
    small = np.array(
        [cv2.resize(image.astype(np.float32), size, interpolation=cv2.INTER_AREA) for image in images]
    )
    return ((small + small[:, :, ::-1])[:, :, :HALF_COLUMNS] / 2).reshape(len(images), -1)
