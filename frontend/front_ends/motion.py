"""Lips for faces that the model has not seen: their coarse shape, and how they move."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Interval

from ...base.arrays import Array
from ...features.video.lips import Mouths, even_dct
from ..front_end import front_end
from ..recording import Frames

Count = Annotated[int, Interval(ge=1, le=128)]


@front_end("motion", reads="video")
@dataclass(frozen=True)
class Motion:
    """The front end for unseen faces: a coarse DCT of the pixels, and a DCT of the accumulated optical flow.

    Each pair is down and across: the frequencies kept of the pixels and of the flow, and the flow's size.
    margin: the pixels that are given up at each edge, to hold the mouth still in so many rounds.
    """

    pixel_frequencies: tuple[Count, Count] = (12, 5)
    flow_frequencies: tuple[Count, Count] = (5, 3)
    flow_size: tuple[Count, Count] = (32, 40)
    flow_window: Annotated[int, Interval(ge=3, le=31)] = 7
    margin: Annotated[int, Interval(ge=0, le=7)] = 4
    rounds: Annotated[int, Interval(ge=0, le=20)] = 4

    def __call__(self, mouths: Mouths) -> Frames:
        from ...features.video.motion import (  # OpenCV is slow to import.
            optical_flow,
            stabilised,
            symmetric_dct,
        )

        images = stabilised(mouths.images, self.margin, self.rounds)
        pixels = even_dct(images, *self.pixel_frequencies).reshape(len(images), -1)
        flow = symmetric_dct(
            optical_flow(images, self.flow_size[::-1], self.flow_window), *self.flow_frequencies
        )
        return Frames(
            mouths.times, np.hstack([_unit_amplitude(pixels), _unit_amplitude(flow.cumsum(axis=0))])
        )


def _unit_amplitude(values: Array) -> Array:
    """Centre and scale a clip's features, so that neither the light nor the size of the movement counts.

    A frozen picture stays at zero.
    """
    change = values - values.mean(axis=0)
    return change / (np.sqrt(np.mean(change**2)) + 0.01)
