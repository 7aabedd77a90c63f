"""Following faces through a clip.

Detections are sparse and wobble by a few pixels, which would drown the lips' movement. Optical
flow on the upper face is steady but drifts. So the flow gives the movement, and the detections,
taken together, say where that movement lies.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np

from ...base.arrays import Array
from ..media.levels import in_full_range
from .face_flow import Flow, follow_flow
from .faces import Face, distance, find_faces
from .tracker_settings import TrackerSettings


class Follower:
    """Follows each person through one batch of pictures after another."""

    def __init__(self, settings: TrackerSettings) -> None:
        self.settings = settings
        self.places: list[Face] = []
        self.width: float | None = None

    def __call__(self, pictures: Sequence[Array], times: Array) -> dict[int, Array]:
        """Give the face boxes (pictures, 3) of each person in this batch, under a number that the person
        keeps.
        """
        settings = self.settings
        pictures = list(map(in_full_range, pictures)) if settings.stretch_first else pictures
        count = max(settings.fewest_detections, round(np.ptp(times) / settings.detection_interval))
        indices = np.unique(((np.arange(count) + 0.5) * len(pictures) / count).astype(int)).tolist()
        detect = _Detector(pictures, self.width, settings)
        # Two in three seconds would wobble enough to cost a point of accuracy. Three do as well as five.
        some = sorted({*indices[1::2], indices[len(indices) // 2]})
        if settings.skip_detections and (alone := self._alone(pictures, times, detect, some)) is not None:
            self.places, followed = [Face(*alone[-1])], {0: alone}
        else:
            people = enumerate(self._sort(detect.in_all(indices)))
            followed = {
                person: _follow(pictures, times, seen, settings).faces for person, seen in people if seen
            }
        for person, faces in followed.items():
            self.places[person] = Face(*faces[-1])
        self.width = max((self.places[person].width for person in followed), default=None)
        return followed

    def _alone(
        self, pictures: Sequence[Array], times: Array, detect: "_Detector", indices: list[int]
    ) -> Array | None:
        """Follow a lone face from few detections. Gives None unless each shows one face and the flow joins
        all.
        """
        if len(self.places) > 1 or len(indices) < 2 or any(len(detect(index)) != 1 for index in indices):
            return None
        flow = _follow(pictures, times, {index: detect(index)[0] for index in indices}, self.settings)
        return flow.faces if flow.is_unbroken else None

    def _sort(self, found: dict[int, list[Face]]) -> list[dict[int, Face]]:
        """Sort the detections by person. Someone new must be seen twice, since the detector errs now and
        then.
        """
        known, crowd = len(self.places), max(found.values(), key=len, default=[])
        taken = _nearest(self.places, crowd).values()
        places = self.places + [face for face in crowd if face not in taken]
        people: list[dict[int, Face]] = [{} for _ in places]
        for index, faces in found.items():
            for person, face in _nearest(places, faces).items():
                people[person][index] = places[person] = face
        fewest = min(2, max(map(len, people), default=0)) if not known else 2
        kept = [person for person, seen in enumerate(people) if person < known or len(seen) >= fewest]
        self.places = [places[person] for person in kept]
        return [people[person] for person in kept]


def _nearest(places: Sequence[Face], faces: Sequence[Face]) -> dict[int, Face]:
    """Pair the people's last places with the detected faces, the nearest pairs first."""
    paired: dict[int, Face] = {}
    for person, face in sorted(
        product(range(len(places)), faces), key=lambda p: distance(places[p[0]], p[1])
    ):
        if person not in paired and face not in paired.values():
            paired[person] = face
    return paired


def _follow(
    pictures: Sequence[Array], times: Array, detections: dict[int, Face], settings: TrackerSettings
) -> Flow:
    faces = np.empty((len(pictures), 3))
    pending, start, is_unbroken = list(detections), 0, True
    stride = max(1, round(settings.stride * (len(times) - 1) / max(np.ptp(times), settings.stride)))
    while pending:
        first = pending.pop(0)
        backward = follow_flow(pictures[start : first + 1][::-1], detections[first], stride, settings)
        forward = follow_flow(pictures[first:], detections[first], stride, settings)
        faces[start:] = np.vstack([backward.faces[:0:-1], forward.faces])
        agreeing = [first]
        while pending and agree(faces[pending[0]], detections[pending[0]], settings):
            agreeing.append(pending.pop(0))
        found = np.array([detections[index] for index in agreeing])
        faces[start:, :2] += np.mean(found[:, :2] - faces[agreeing, :2], axis=0)
        faces[start:, 2] *= np.mean(found[:, 2] / faces[agreeing, 2])
        is_unbroken &= backward.is_unbroken and forward.is_unbroken and not pending
        if pending:
            start = (agreeing[-1] + pending[0] + 1) // 2
    return Flow(faces, is_unbroken)


class _Detector:
    """Detects the faces in some pictures, each once. The width of the last face guides the next search."""

    def __init__(self, pictures: Sequence[Array], width: float | None, settings: TrackerSettings) -> None:
        self._pictures, self._width, self._settings = pictures, width, settings
        self._found: dict[int, list[Face]] = {}

    def __call__(self, index: int) -> list[Face]:
        if index not in self._found:
            self._found[index] = faces = find_faces(self._pictures[index], self._settings, self._width)
            self._width = faces[0].width if faces else self._width
        return self._found[index]

    def in_all(self, indices: list[int]) -> dict[int, list[Face]]:
        """Give the faces by picture, without the pictures that show none and the faces that are unusually
        small.
        """
        if not (found := {index: faces for index in indices if (faces := self(index))}):
            return found
        usual = np.percentile([faces[0].width for faces in found.values()], 75)
        smallest = self._settings.smallest_share * usual
        return {index: [face for face in faces if face.width >= smallest] for index, faces in found.items()}


def agree(followed: Array, detected: Face, settings: TrackerSettings) -> bool:
    """Tell whether a detection confirms the box (x, y, width) that the flow has followed."""
    return bool(np.abs(followed - detected).max() < settings.largest_disagreement * detected.width)
