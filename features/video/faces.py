"""Finding the faces in one picture."""

import math
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ...base.arrays import Array
from ...base.errors import AvfuseError
from ..media.levels import Unstretched, stretched
from .tracker_settings import TrackerSettings

CASCADE = "haarcascade_frontalface_alt2.xml"


class Face(NamedTuple):
    """A face's square box: its centre, in pixels from the picture's top left corner, and its side."""

    x: float
    y: float
    width: float


def find_faces(picture: Array, settings: TrackerSettings, known_width: float | None = None) -> list[Face]:
    """Detect the faces in a grey picture: the largest first, and then the others of like size.

    known_width: the face's width in a picture nearby, which makes the search quicker.
    """
    window = settings.search_window
    if known_width:
        scales = [window / (settings.smallest_share * known_width)]
    else:
        scales = [side / min(picture.shape) for side in settings.search_sides]
    faces: list[Face] = []
    for scale in scales:
        small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        boxes = _cascade().detectMultiScale(
            small, settings.search_growth, settings.search_neighbours, minSize=(window, window)
        )
        for x, y, width, _ in sorted(np.reshape(boxes, (-1, 4)).tolist(), key=lambda box: (-box[2], box)):
            rough = Face((x + width / 2) / scale, (y + width / 2) / scale, width / scale)
            if all(distance(face, rough) > settings.nearest_other for face in faces):
                faces += filter(None, [_measure(picture, rough, settings)])
        if faces:
            break
    return [face for face in faces if face.width >= settings.smallest_share * faces[0].width]


def distance(face: Face, other: Face) -> float:
    """Give the distance between two faces' centres, in widths of the first face."""
    return math.dist(face[:2], other[:2]) / face.width


def cut(
    picture: Array,
    x: float,
    y: float,
    width: float,
    height: float,
    size: tuple[int, int],
    roll: float = 0.0,
    step: float = 1.0,
) -> Array:
    """Cut the box with the centre (x, y) out of a picture, to a fraction of a pixel and without aliasing.

    size: the result's columns and rows. roll: the box's angle, in radians.
    step: about so many pixels lie between the samples that are averaged. Up to 2, every pixel counts.
    """
    oversampling = max(1, round(width / size[0] / step + 0.25))
    columns, rows = size[0] * oversampling, size[1] * oversampling
    left, top = x - width / 2, y - height / 2
    is_inside = 0 <= left <= picture.shape[1] - width and 0 <= top <= picture.shape[0] - height
    if is_inside and not roll and left % 1 == top % 1 == width % 1 == height % 1 == 0:
        # Whole pixels are only scaled, in less than half the time.
        patch = cv2.resize(
            picture[int(top) : int(top + height), int(left) : int(left + width)], (columns, rows)
        )
    else:
        across, down, cosine, sine = width / columns, height / rows, math.cos(roll), math.sin(roll)
        # From the centre to that of the first pixel.
        right, below = (across - width) / 2, (down - height) / 2
        to_picture = [
            [cosine * across, -sine * down, x - 0.5 + cosine * right - sine * below],
            [sine * across, cosine * down, y - 0.5 + sine * right + cosine * below],
        ]
        patch = cv2.warpAffine(
            picture,
            np.array(to_picture),
            (columns, rows),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
    patch = patch if oversampling == 1 else cv2.resize(patch, size, interpolation=cv2.INTER_AREA)
    return stretched(patch) if isinstance(picture, Unstretched) else patch


def _measure(picture: Array, rough: Face, settings: TrackerSettings) -> Face | None:
    """Find the box again with the face scaled to a fixed size, so that size and place do not bias it."""
    window, face_side, patch_side = settings.measure_sides
    pixel = rough.width / face_side
    patch = cut(picture, rough.x, rough.y, pixel * patch_side, pixel * patch_side, (patch_side, patch_side))
    # Ungrouped hits, since OpenCV rounds the box of a group to whole pixels.
    hits = np.array(_cascade().detectMultiScale(patch, settings.measure_growth, 0, minSize=(window, window)))
    if len(hits) < settings.measure_hits:
        return None
    left, top, width, _ = hits.mean(axis=0).tolist()
    shift = (width - patch_side) / 2
    return Face(rough.x + pixel * (left + shift), rough.y + pixel * (top + shift), pixel * width)


@cache
def _cascade() -> "cv2.CascadeClassifier":
    cv2.setNumThreads(1)
    # PyPI's OpenCV, conda's, and conda's on Windows.
    folders = (
        Path(cv2.__file__).parent / "data",
        Path(sys.prefix, "share/opencv4/haarcascades"),
        Path(sys.prefix, "Library/etc/haarcascades"),
    )
    for path in (folder / CASCADE for folder in folders):
        if path.is_file() and hasattr(cv2, "CascadeClassifier"):
            return cv2.CascadeClassifier(str(path))
    raise AvfuseError(
        f"OpenCV {cv2.__version__} is installed without its face detector, {CASCADE}.\n"
        "Install OpenCV 4: pip install 'opencv-python-headless<5', or conda install 'py-opencv<5'."
    )
