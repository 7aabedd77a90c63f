"""How a face moves from picture to picture, by the optical flow of its upper half."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ...base.arrays import Array
from .faces import Face, cut
from .tracker_settings import TrackerSettings

# Brow, eyes and nose, in face widths from the centre: these do not move with speech. As x + iy.
_POINTS = [complex(x, y) for y in (-0.2, -0.05, 0.1) for x in (-0.25, -0.08, 0.08, 0.25)]
_OFFSETS = np.array([(point.real, point.imag) for point in _POINTS], np.float32)


class Flow(NamedTuple):
    """A face's track through some pictures, as the optical flow gives it.

    faces: (pictures, 3), the x, y and width of its box. is_unbroken: the flow never lost the face.
    """

    faces: Array
    is_unbroken: bool


class _State(NamedTuple):
    """The flow so far. key: the patch in `box` of an earlier picture. points: where key_points are now."""

    face: Face
    key_face: Face
    box: Face
    key: Array
    key_points: Array
    points: Array


def follow_flow(pictures: Sequence[Array], first: Face, stride: int, settings: TrackerSettings) -> Flow:
    """Follow the face of the first picture through the others, by Lucas and Kanade's optical flow.

    stride: where the face hardly moves over so many pictures, those in between are interpolated.
    """
    state, faces, is_unbroken = _keyed(pictures[0], first, settings), {0: first}, True
    for start in range(0, len(pictures) - 1, stride):
        end = min(start + stride, len(pictures) - 1)
        ahead = _step(state, pictures[end], settings) if end > start + 1 else None
        if ahead and np.abs(np.subtract(ahead.face, state.face)).max() < settings.still * first.width:
            state, faces[end] = ahead, ahead.face
            continue
        for index in range(start + 1, end + 1):
            stepped = _step(state, pictures[index], settings)
            # A face that is hidden stays put.
            state = stepped or _keyed(pictures[index], state.face, settings)
            is_unbroken &= bool(stepped)
            faces[index] = state.face
    columns = np.transpose(list(faces.values()))
    found = [np.interp(range(len(pictures)), list(faces), column) for column in columns]
    return Flow(np.column_stack(found), is_unbroken)


def _keyed(picture: Array, face: Face, settings: TrackerSettings) -> _State:
    """Make this picture the key, from which the flow to the next ones is taken."""
    box = face._replace(width=settings.flow_span * face.width)
    if settings.whole_pixels:
        box = Face(round(box.x), round(box.y), 2 * max(1, round(box.width / 2)))
    points = _OFFSETS * settings.flow_patch / settings.flow_span + (settings.flow_patch - 1) / 2
    return _State(face, face, box, _patch(picture, box, settings), points, points)


def _step(state: _State, picture: Array, settings: TrackerSettings) -> _State | None:
    moved, status, errors = cv2.calcOpticalFlowPyrLK(
        state.key,
        _patch(picture, state.box, settings),
        state.key_points,
        state.points.copy(),
        winSize=(settings.flow_window,) * 2,
        maxLevel=2,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    good = (status == 1) & (errors < settings.flow_error)
    shifts = (moved - state.key_points).view(np.complex64).ravel().tolist()
    found = [
        (point, shift) for point, shift, is_good in zip(_POINTS, shifts, good.flat, strict=True) if is_good
    ]
    if len(found) < len(_POINTS) // 2:
        return None
    (shift, growth), (x, y, width) = _movement(found), state.key_face
    shift *= state.box.width / settings.flow_patch
    face = Face(
        x + shift.real, y + shift.imag, width * (1 + growth * settings.flow_span / settings.flow_patch)
    )
    if sum(_blocks(shift) for _, shift in found) > 2 * len(_POINTS) * settings.key_move:
        return _keyed(picture, face, settings)
    return state._replace(face=face, points=np.where(good, moved, state.key_points))


def _movement(found: list[tuple[complex, complex]]) -> tuple[complex, float]:
    """Fit a shift and a growth of the face to its points' shifts, leaving out the points that blink."""
    middle = len(found) // 2
    median = complex(sorted(s.real for _, s in found)[middle], sorted(s.imag for _, s in found)[middle])
    kept = sorted(found, key=lambda each: _blocks(each[1] - median))[: 3 * len(found) // 4]
    centre, shift = (sum(values) / len(kept) for values in zip(*kept, strict=True))
    along = sum(((point - centre).conjugate() * own).real for point, own in kept)
    growth = along / sum(abs(point - centre) ** 2 for point, _ in kept)
    return shift - growth * centre, growth


def _blocks(shift: complex) -> float:
    """Give the city-block length of a shift: the distance across plus that down."""
    return abs(shift.real) + abs(shift.imag)


def _patch(picture: Array, box: Face, settings: TrackerSettings) -> Array:
    return cut(picture, *box, box.width, (settings.flow_patch,) * 2, step=2 if settings.whole_pixels else 1)
