"""Mouth crops from pictures that arrive a few at a time."""

from collections.abc import Sequence

import numpy as np

from ...base.arrays import Array
from .faces import Face, distance
from .lips import Crop, Mouths
from .mouth import LEAST_CONTRAST, Region, Tracker, cut_below, cut_region
from .roll import roll_and_offset

# Rolls wobble, so each block's moves the estimate by only one part in so many.
AVERAGED = 8
# In face widths. A box that jumps further between two pictures is another face's, with a roll of its own.
LARGEST_JUMP = 0.15


class LiveMouths:
    """Cuts the mouth of the largest face out of one short block of pictures after another."""

    def __init__(self, region: Region, crop: Crop, tracker: Tracker) -> None:
        self.region, self.crop, self.tracker = region, crop, tracker
        self._last: Face | None = None
        self._blocks, self._roll_and_offset = 0, np.zeros(2)

    def __call__(self, times: Array, pictures: Sequence[Array]) -> Mouths | None:
        """Give the block's crops without the blank ones, or None if no mouth is seen in it."""
        if self.region != "detect":
            crops = [cut_region(picture, self.region, self.crop) for picture in pictures]
        elif people := self.tracker(pictures, times):
            faces = max(people.values(), key=lambda each: each[-1, 2])
            rolls, offsets = self._turns(pictures, faces)
            crops = [
                cut_below(*each, self.crop) for each in zip(pictures, faces, rolls, offsets, strict=True)
            ]
        else:
            return None
        shown = np.array([crop.std() >= LEAST_CONTRAST for crop in crops])
        return Mouths(times[shown], np.array(crops)[shown]) if shown.any() else None

    def _turns(self, pictures: Sequence[Array], faces: Array) -> Array:
        """Give (2, pictures): the face's roll, and the offset of its middle line."""
        if self._last and distance(self._last, Face(*faces[0])) > LARGEST_JUMP:
            self._blocks = 0
        before, self._last = self._roll_and_offset, Face(*faces[-1])
        if self.crop.upright:
            (rolls, offset), self._blocks = roll_and_offset(pictures[::3], faces[::3]), self._blocks + 1
            self._roll_and_offset = before + ((rolls.mean(), offset) - before) / min(self._blocks, AVERAGED)
        start = before if self._blocks > 1 else self._roll_and_offset
        return np.linspace(start, self._roll_and_offset, len(pictures) + 1)[1:].T
