"""How a face moves from picture to picture, by the optical flow of its upper half."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ...base.arrays import Array
from .faces import Face, cut

PATCH = 96
PATCH_IN_FACE_WIDTHS = 1.3
# The flow is taken from a key picture until the face has moved this many patch pixels.
LARGEST_MOVE_FROM_KEY = 2.5
# Brow, eyes and nose, in face widths from the centre: these do not move with speech. As x + iy.
_POINTS = [complex(x, y) for y in (-0.2, -0.05, 0.1) for x in (-0.25, -0.08, 0.08, 0.25)]
_IN_PATCH = (
    np.array([(p.real, p.imag) for p in _POINTS], np.float32) * PATCH / PATCH_IN_FACE_WIDTHS + (PATCH - 1) / 2
)
LARGEST_ERROR = 20
# A face that moves less than this, in its widths, over a stride is not followed in between.
STILL = 0.01


class Flow(NamedTuple):
    """faces: (pictures, 3). is_unbroken: the face was never hidden."""

    faces: Array
    is_unbroken: bool


class _State(NamedTuple):
    """key: the patch in `box`, around key_face in an earlier picture. points: where its points are now."""

    face: Face
    key_face: Face
    box: Face
    key: Array
    points: Array


def follow_flow(pictures: Sequence[Array], first: Face, stride: int) -> Flow:
    """Where the face of the first picture goes. Still stretches are crossed in strides."""
    state, faces, is_unbroken = _keyed(pictures[0], first), {0: first}, True
    for start in range(0, len(pictures) - 1, stride):
        end = min(start + stride, len(pictures) - 1)
        ahead = _step(state, pictures[end]) if end > start + 1 else None
        if (
            ahead
            and max(abs(a - b) for a, b in zip(ahead.face, state.face, strict=True)) < STILL * first.width
        ):
            state, faces[end] = ahead, ahead.face
            continue
        for index in range(start + 1, end + 1):
            stepped = _step(state, pictures[index])
            # A face that is hidden stays put.
            state, is_unbroken = stepped or _keyed(pictures[index], state.face), is_unbroken and bool(stepped)
            faces[index] = state.face
    columns = np.transpose(list(faces.values()))
    found = [np.interp(range(len(pictures)), list(faces), column) for column in columns]
    return Flow(np.column_stack(found), is_unbroken)


def _keyed(picture: Array, face: Face) -> _State:
    """A box of whole pixels is the quickest to cut."""
    box = Face(round(face.x), round(face.y), 2 * max(1, round(PATCH_IN_FACE_WIDTHS * face.width / 2)))
    return _State(face, face, box, _patch(picture, box), _IN_PATCH)


def _step(state: _State, picture: Array) -> _State | None:
    moved, status, errors = cv2.calcOpticalFlowPyrLK(
        state.key,
        _patch(picture, state.box),
        _IN_PATCH,
        state.points.copy(),
        winSize=(13, 13),
        maxLevel=2,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    good = (status == 1) & (errors < LARGEST_ERROR)
    shifts = (moved - _IN_PATCH).view(np.complex64).ravel().tolist()
    found = [
        (point, shift) for point, shift, is_good in zip(_POINTS, shifts, good.flat, strict=True) if is_good
    ]
    if len(found) < len(_POINTS) // 2:
        return None
    (shift, growth), (x, y, width) = _movement(found), state.key_face
    shift *= state.box.width / PATCH
    face = Face(x + shift.real, y + shift.imag, width * (1 + growth * PATCH_IN_FACE_WIDTHS / PATCH))
    if sum(_blocks(shift) for _, shift in found) > 2 * len(_POINTS) * LARGEST_MOVE_FROM_KEY:
        return _keyed(picture, face)
    return _State(face, state.key_face, state.box, state.key, np.where(good, moved, _IN_PATCH))


def _movement(found: list[tuple[complex, complex]]) -> tuple[complex, float]:
    """The centre's shift and the growth that fit the points' shifts best, leaving out those that blink."""
    middle = len(found) // 2
    median = complex(sorted(s.real for _, s in found)[middle], sorted(s.imag for _, s in found)[middle])
    kept = sorted(found, key=lambda each: _blocks(each[1] - median))[: 3 * len(found) // 4]
    centre, shift = (sum(values) / len(kept) for values in zip(*kept, strict=True))
    along = sum(((point - centre).conjugate() * own).real for point, own in kept)
    growth = along / sum(abs(point - centre) ** 2 for point, _ in kept)
    return shift - growth * centre, growth


def _blocks(shift: complex) -> float:
    """The distance across plus that down."""
    return abs(shift.real) + abs(shift.imag)


def _patch(picture: Array, box: Face) -> Array:
    return cut(picture, *box, box.width, (PATCH, PATCH), step=2)
