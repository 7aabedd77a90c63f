"""Video stores black as 16 and white as 235. It saves time to stretch only what is cut out of a picture."""

import cv2
import numpy as np

from ...base.arrays import Array

BLACK, WHITE = 16, 235


class Unstretched(np.ndarray):
    """A picture that is still in those levels, and in its decoder's memory."""


def stretched(luma: Array) -> Array:
    gain = 255 / (WHITE - BLACK)
    return cv2.addWeighted(luma, gain, luma, 0, -BLACK * gain)
