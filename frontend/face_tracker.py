"""What a face tracker is given, and what it returns."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from ..base.arrays import Array
from ..base.errors import AvfuseError
from ..base.parts import FACE_TRACKERS, Choice, Definition, Instance

# In sides of the picture. A wider face is a mistake, and cutting its mouth could exhaust the memory.
WIDEST_FACE = 4


def face_tracker(name: str) -> Callable[[Definition], Definition]:
    """Register a face tracker, which a recipe names as `video.tracker`.

    The tracker is given one batch of a video's grey pictures after another. For each it returns
    (pictures, 3): the x and y of the face's centre and the face's width, in pixels. It returns None where
    it sees no face, and for several people a dict of such arrays, under keys that the people keep.
    """
    return FACE_TRACKERS.register(name)


class FaceTracker:
    """Runs the chosen face tracker over the batches of one video, and checks what a plug-in returns."""

    def __init__(self, choice: Choice, live: bool = False) -> None:
        self._tracker, self._live = Instance(choice), live

    def __call__(self, pictures: Sequence[Array], times: Array) -> dict[int, Array]:
        """Give the boxes (pictures, 3) of each person who is seen in these pictures."""
        from ..features.media.levels import in_full_range  # OpenCV is slow to import.

        if (part := self._tracker.part).is_built_in:
            return self._tracker(pictures, times=times, live=self._live)
        found = self._tracker(list(map(in_full_range, pictures)), times=times, live=self._live)
        with part.blamed():
            people = found if isinstance(found, Mapping) else {0: found}
            boxes = {person: np.array(each, float) for person, each in people.items() if each is not None}
        for each in boxes.values():
            if each.shape != (len(pictures), 3):
                raise AvfuseError(
                    f"{part} returned the shape {each.shape} for {len(pictures)} pictures.\n"
                    "Return (pictures, 3): the x and y of the face's centre, and its width."
                )
            largest = WIDEST_FACE * max(pictures[0].shape)
            if not ((np.abs(each) <= largest).all() and (each[:, 2] >= 2).all()):
                raise AvfuseError(
                    f"{part} returned a box that is NaN, under 2 pixels wide, or far outside the picture.\n"
                    "Return pixels, and repeat the last box where the face is hidden."
                )
        return boxes
