"""Following faces through a clip.

Detections are sparse and wobble by a few pixels, which would drown the lips' movement. Optical
flow on the upper face is steady but drifts. So the flow gives the movement, and the detections,
taken together, say where that movement lies.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from ..base.arrays import Array
from .faces import SMALLEST_SHARE, Face, cut, distance, find_faces

SECONDS_BETWEEN_DETECTIONS = 0.6
FEWEST_DETECTIONS = 5
# In face widths. A detection this far from where the flow puts it means a cut, or lost flow.
LARGEST_DISAGREEMENT = 0.15
PATCH = 96
PATCH_IN_FACE_WIDTHS = 1.3
# The flow is taken from a key picture until the face has moved this many patch pixels.
LARGEST_MOVE_FROM_KEY = 2.5
# Brow, eyes and nose, in face widths from the centre: these do not move with speech.
_POINTS = np.array([(x, y) for y in (-0.2, -0.05, 0.1) for x in (-0.25, -0.08, 0.08, 0.25)])
_IN_PATCH = (PATCH / 2 - 0.5 + _POINTS * PATCH / PATCH_IN_FACE_WIDTHS).astype(np.float32)
# A face that moves less than this, in its widths, over a stride is not followed in between.
STILL = 0.01
STRIDE_SECONDS = 0.2


class _State(NamedTuple):
    """key: a patch around key_face in an earlier picture. points: where its points are now."""

    face: Face
    key_face: Face
    key: Array
    points: Array


class Follower:
    """Follows each person through one batch of pictures after another."""

    def __init__(self) -> None:
        self.places: list[Face] = []
        self.width: float | None = None

    def __call__(self, pictures: Sequence[Array], times: Array) -> dict[int, Array]:
        """For each person seen, by a number that they keep: (pictures, 3), their Face in each."""
        people = self._sort(_detect(pictures, times, self.width))
        followed = {person: _follow(pictures, times, seen) for person, seen in enumerate(people) if seen}
        for person, faces in followed.items():
            self.places[person] = Face(*faces[-1])
        self.width = max((self.places[person].width for person in followed), default=None)
        return followed

    def _sort(self, found: dict[int, list[Face]]) -> list[dict[int, Face]]:
        """Each person's detections. Someone new must be seen twice, since the detector errs now and then."""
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
    """A face for each of the places while they last, the nearest pairs first."""
    paired: dict[int, Face] = {}
    for person, face in sorted(
        product(range(len(places)), faces), key=lambda p: distance(places[p[0]], p[1])
    ):
        if person not in paired and face not in paired.values():
            paired[person] = face
    return paired


def _follow(pictures: Sequence[Array], times: Array, detections: dict[int, Face]) -> Array:
    faces = np.empty((len(pictures), 3))
    pending, start = list(detections), 0
    stride = max(1, round(STRIDE_SECONDS * (len(times) - 1) / max(np.ptp(times), STRIDE_SECONDS)))
    while pending:
        first = pending.pop(0)
        backward = _flow(pictures[start : first + 1][::-1], detections[first], stride)[::-1]
        faces[start:] = np.vstack([backward[:-1], _flow(pictures[first:], detections[first], stride)])
        agreeing = [first]
        while pending and _agree(faces[pending[0]], detections[pending[0]]):
            agreeing.append(pending.pop(0))
        found = np.array([detections[index] for index in agreeing])
        faces[start:, :2] += np.mean(found[:, :2] - faces[agreeing, :2], axis=0)
        faces[start:, 2] *= np.mean(found[:, 2] / faces[agreeing, 2])
        if pending:
            start = (agreeing[-1] + pending[0] + 1) // 2
    return faces


def _detect(pictures: Sequence[Array], times: Array, width: float | None) -> dict[int, list[Face]]:
    count = max(FEWEST_DETECTIONS, round(np.ptp(times) / SECONDS_BETWEEN_DETECTIONS))
    found: dict[int, list[Face]] = {}
    for index in np.unique(((np.arange(count) + 0.5) * len(pictures) / count).astype(int)).tolist():
        if faces := find_faces(pictures[index], width):
            found[index], width = faces, faces[0].width
    if not found:
        return found
    smallest = SMALLEST_SHARE * np.percentile([faces[0].width for faces in found.values()], 75)
    return {index: [face for face in faces if face.width >= smallest] for index, faces in found.items()}


def _agree(followed: Array, detected: Face) -> bool:
    return bool(np.abs(followed - detected).max() < LARGEST_DISAGREEMENT * detected.width)


def _flow(pictures: Sequence[Array], first: Face, stride: int) -> Array:
    """(pictures, 3): where the face of the first picture goes. Still stretches are crossed in strides."""
    state, faces = _keyed(pictures[0], first), {0: first}
    for start in range(0, len(pictures) - 1, stride):
        end = min(start + stride, len(pictures) - 1)
        ahead = _step(state, pictures[end]) if end > start + 1 else None
        if ahead and np.abs(np.subtract(ahead.face, state.face)).max() < STILL * first.width:
            state, faces[end] = ahead, ahead.face
            continue
        for index in range(start + 1, end + 1):
            # A face that is hidden stays put.
            state = _step(state, pictures[index]) or _keyed(pictures[index], state.face)
            faces[index] = state.face
    columns = np.transpose(list(faces.values()))
    return np.column_stack([np.interp(range(len(pictures)), list(faces), column) for column in columns])


def _keyed(picture: Array, face: Face) -> _State:
    return _State(face, face, _patch(picture, face), _IN_PATCH)


def _step(state: _State, picture: Array) -> _State | None:
    moved, status, errors = cv2.calcOpticalFlowPyrLK(
        state.key,
        _patch(picture, state.key_face),
        _IN_PATCH,
        state.points.copy(),
        winSize=(13, 13),
        maxLevel=2,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    good = (status.ravel() == 1) & (errors.ravel() < 20)
    if good.sum() < len(_POINTS) // 2:
        return None
    shift, zoom = _movement(_POINTS[good], (moved - _IN_PATCH)[good] * PATCH_IN_FACE_WIDTHS / PATCH)
    x, y = shift * state.key_face.width + state.key_face[:2]
    face, points = Face(x, y, zoom * state.key_face.width), np.where(good[:, None], moved, _IN_PATCH)
    if np.abs(points - _IN_PATCH).mean() > LARGEST_MOVE_FROM_KEY:
        return _keyed(picture, face)
    return state._replace(face=face, points=points)


def _movement(points: Array, shifts: Array) -> tuple[Array, float]:
    """The shift of the centre and the zoom that fit best, leaving out points that blink."""
    distances = np.abs(shifts - np.sort(shifts, axis=0)[len(shifts) // 2]).sum(axis=1)
    kept = np.argsort(distances, kind="stable")[: 3 * len(points) // 4]
    centre, shift = points[kept].mean(axis=0), shifts[kept].mean(axis=0)
    spread = points[kept] - centre
    growth = float((spread * shifts[kept]).sum() / (spread * spread).sum())
    return shift - growth * centre, 1 + growth


def _patch(picture: Array, face: Face) -> Array:
    side = PATCH_IN_FACE_WIDTHS * face.width
    return cut(picture, face.x, face.y, side, side, (PATCH, PATCH))
