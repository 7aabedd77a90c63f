"""Following a face through pictures that arrive a few at a time. Only the past can say where it is."""

from collections.abc import Sequence

import numpy as np

from ...base.arrays import Array
from .face_flow import follow_flow
from .faces import Face, find_faces
from .tracker_settings import TrackerSettings
from .tracking import agree


class LiveFollower:
    """Follows the largest face by optical flow, and lets detections correct the flow's drift slowly."""

    def __init__(self, settings: TrackerSettings) -> None:
        self.settings = settings
        self._last: tuple[Array, Face] | None = None
        self._detected_at, self._detections, self._strays = -np.inf, 0, 0

    def __call__(self, pictures: Sequence[Array], times: Array) -> dict[int, Array]:
        """Give the face's boxes (pictures, 3) as those of person 0, or nothing until a face is seen."""
        settings, faces = self.settings, None
        if self._last:
            faces = follow_flow([self._last[0], *pictures], self._last[1], len(pictures), settings).faces[1:]
        is_new = 0 < self._detections < settings.live_averaged // 2
        if is_new or self._strays or times[-1] - self._detected_at >= 0.9 * settings.detection_interval:
            self._detected_at, faces = times[-1], self._corrected(faces, pictures)
        self._last = None if faces is None else (pictures[-1], Face(*faces[-1]))
        return {} if faces is None else {0: faces}

    def _corrected(self, faces: Array | None, pictures: Sequence[Array]) -> Array | None:
        """Move the flow's boxes toward a detection in the last picture, or start again from that."""
        settings, width = self.settings, self._last[1].width if self._last and not self._strays else None
        found = find_faces(pictures[-1], settings, width)
        near = [face for face in found if faces is not None and agree(faces[-1], face, settings)]
        self._strays = 0 if near or faces is None else self._strays + 1
        if near and faces is not None:
            self._detections += 1
            ramp = np.linspace(0, 1, len(faces) + 1)[1:, None]
            faces += ramp * (near[0] - faces[-1]) / min(self._detections, settings.live_averaged)
        elif found and (faces is None or self._strays >= settings.live_strays):
            faces = follow_flow(pictures[::-1], found[0], len(pictures), settings).faces[::-1]
            self._detections, self._strays = 1, 0
        self._strays %= settings.live_strays + 1
        return faces
