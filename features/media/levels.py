"""Video stores black as 16 and white as 235. It saves time to stretch only what is cut out of a picture."""

import cv2
import numpy as np

from ...base.arrays import Array

BLACK, WHITE = 16, 235


class Unstretched(np.ndarray):
    """A picture whose greys still run from 16 to 235, and which still lies in its decoder's memory."""


def stretched(luma: Array) -> Array:
    """Stretch a picture's greys from video's range, 16 to 235, to the full range, 0 to 255."""
    gain = 255 / (WHITE - BLACK)
    return cv2.addWeighted(luma, gain, luma, 0, -BLACK * gain)


def in_full_range(picture: Array) -> Array:
    """Give the picture with grey levels from 0 to 255, whether or not it was still unstretched."""
    return stretched(picture) if isinstance(picture, Unstretched) else picture
