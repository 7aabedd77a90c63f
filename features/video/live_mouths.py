"""Mouth crops from pictures that arrive a few at a time. Only the past can say where the face is."""

from collections.abc import Sequence

import numpy as np

from ...base.arrays import Array
from .face_flow import follow_flow
from .faces import Face, find_faces
from .lips import Crop, Mouths
from .mouth import LEAST_CONTRAST, Region, cut_below, cut_region
from .roll import roll_and_offset
from .tracking import SECONDS_BETWEEN_DETECTIONS, agree

# Detections and rolls wobble, so each moves the estimate by only one part in so many.
AVERAGED = 8
# After so many detections in a row that are elsewhere, the face is taken to be there.
STRAYS_BELIEVED = 2


class LiveMouths:
    """It follows the largest face by optical flow, and lets detections correct the drift slowly."""

    def __init__(self, region: Region, crop: Crop) -> None:
        self.region, self.crop = region, crop
        self._last: tuple[Array, Face] | None = None
        self._detected_at, self._detections, self._strays, self._blocks = -np.inf, 0, 0, 0
        self._roll_and_offset = np.zeros(2)

    def __call__(self, times: Array, pictures: Sequence[Array]) -> Mouths | None:
        """None until a face is seen, and for blank pictures."""
        if self.region != "detect":
            crops = [cut_region(picture, self.region, self.crop) for picture in pictures]
        elif (faces := self._faces(times[-1], pictures)) is None:
            return None
        else:
            rolls, offsets = self._turns(pictures, faces)
            crops = [
                cut_below(*each, self.crop) for each in zip(pictures, faces, rolls, offsets, strict=True)
            ]
        shown = np.array([crop.std() >= LEAST_CONTRAST for crop in crops])
        return Mouths(times[shown], np.array(crops)[shown]) if shown.any() else None

    def _faces(self, now: float, pictures: Sequence[Array]) -> Array | None:
        faces = (
            follow_flow([self._last[0], *pictures], self._last[1], len(pictures)).faces[1:]
            if self._last
            else None
        )
        is_new = 0 < self._detections < AVERAGED // 2
        if is_new or self._strays or now - self._detected_at >= 0.9 * SECONDS_BETWEEN_DETECTIONS:
            width = self._last[1].width if self._last and not self._strays else None
            self._detected_at, found = now, find_faces(pictures[-1], width)
            near = [face for face in found if faces is not None and agree(faces[-1], face)]
            self._strays = 0 if near or faces is None else self._strays + 1
            if near and faces is not None:
                self._detections += 1
                faces += (
                    np.linspace(0, 1, len(faces) + 1)[1:, None]
                    * (near[0] - faces[-1])
                    / min(self._detections, AVERAGED)
                )
            elif found and (faces is None or self._strays >= STRAYS_BELIEVED):
                faces = follow_flow(pictures[::-1], found[0], len(pictures)).faces[::-1]
                self._detections, self._strays, self._blocks = 1, 0, 0
            self._strays %= STRAYS_BELIEVED + 1
        self._last = None if faces is None else (pictures[-1], Face(*faces[-1]))
        return faces

    def _turns(self, pictures: Sequence[Array], faces: Array) -> Array:
        """(2, pictures): the roll, and the offset of the middle line."""
        before = self._roll_and_offset
        if self.crop.upright:
            (rolls, offset), self._blocks = roll_and_offset(pictures[::3], faces[::3]), self._blocks + 1
            self._roll_and_offset = before + ((rolls.mean(), offset) - before) / min(self._blocks, AVERAGED)
        start = before if self._blocks > 1 else self._roll_and_offset
        return np.linspace(start, self._roll_and_offset, len(pictures) + 1)[1:].T
