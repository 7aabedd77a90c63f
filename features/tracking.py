"""Following the face through a clip.

Detections are sparse and wobble by a few pixels, which would drown the lips' movement. Optical
flow on the upper face is steady but drifts. So the flow gives the movement, and the detections,
taken together, say where that movement lies.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from ..base.arrays import Array
from .faces import SMALLEST_SHARE, Face, cut, find_face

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


def follow_face(pictures: Sequence[Array], times: Array, before: Face | None) -> Array | None:
    """(pictures, 3): the Face in each, or None where there is none. before: the face just earlier."""
    detections = _detect(pictures, times, before)
    if not detections:
        return None
    faces = np.empty((len(pictures), 3))
    pending, start = list(detections), 0
    while pending:
        first = pending.pop(0)
        backward = _flow(pictures[start : first + 1][::-1], detections[first])[::-1]
        faces[start:] = np.vstack([backward[:-1], _flow(pictures[first:], detections[first])])
        agreeing = [first]
        while pending and _agree(faces[pending[0]], detections[pending[0]]):
            agreeing.append(pending.pop(0))
        found = np.array([detections[index] for index in agreeing])
        faces[start:, :2] += np.mean(found[:, :2] - faces[agreeing, :2], axis=0)
        faces[start:, 2] *= np.mean(found[:, 2] / faces[agreeing, 2])
        if pending:
            start = (agreeing[-1] + pending[0] + 1) // 2
    return faces


def _detect(pictures: Sequence[Array], times: Array, before: Face | None) -> dict[int, Face]:
    count = max(FEWEST_DETECTIONS, round(np.ptp(times) / SECONDS_BETWEEN_DETECTIONS))
    found: dict[int, Face] = {}
    width = before.width if before else None
    for index in np.unique(((np.arange(count) + 0.5) * len(pictures) / count).astype(int)).tolist():
        if face := find_face(pictures[index], width):
            found[index], width = face, face.width
    if not found:
        return found
    speaker = np.percentile([face.width for face in found.values()], 75)
    return {index: face for index, face in found.items() if face.width >= SMALLEST_SHARE * speaker}


def _agree(followed: Array, detected: Face) -> bool:
    return bool(np.abs(followed - detected).max() < LARGEST_DISAGREEMENT * detected.width)


def _flow(pictures: Sequence[Array], first: Face) -> Array:
    """(pictures, 3): where the face of the first picture goes. It stays put while it is hidden."""
    points = (PATCH / 2 - 0.5 + _POINTS * PATCH / PATCH_IN_FACE_WIDTHS).astype(np.float32)
    faces = [first]
    key_face, key, guess = first, _patch(pictures[0], first), points
    for picture in pictures[1:]:
        moved, status, errors = cv2.calcOpticalFlowPyrLK(
            key,
            _patch(picture, key_face),
            points,
            guess.copy(),
            winSize=(13, 13),
            maxLevel=2,
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )
        good = (status.ravel() == 1) & (errors.ravel() < 20)
        if good.sum() < len(points) // 2:
            faces.append(faces[-1])
            key_face, key, guess = faces[-1], _patch(picture, faces[-1]), points
            continue
        shift, zoom = _movement(_POINTS[good], (moved - points)[good] * PATCH_IN_FACE_WIDTHS / PATCH)
        x, y = shift * key_face.width + key_face[:2]
        faces.append(Face(x, y, zoom * key_face.width))
        guess = np.where(good[:, None], moved, points)
        if np.abs(guess - points).mean() > LARGEST_MOVE_FROM_KEY:
            key_face, key, guess = faces[-1], _patch(picture, faces[-1]), points
    return np.array(faces)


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
