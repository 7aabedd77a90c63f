"""Finding the faces in one picture."""

import math
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ..base.arrays import Array
from ..base.errors import AvfuseError

CASCADE = "haarcascade_frontalface_alt2.xml"
# The picture's shorter side in the first search, and in those for ever smaller faces.
SEARCH_SIDES = (96, 192, 384)
SMALLEST_IN_SEARCH = 24
# A face this much smaller than the largest belongs to someone in the background.
SMALLEST_SHARE = 0.7
# In face widths. A box nearer than this is the same face again.
NEAREST_OTHER = 0.75
# The box is measured with the face scaled to a fixed size, so that size and place do not bias it.
MEASURED_WIDTH = 48
MEASURED_PATCH = 72


class Face(NamedTuple):
    """The centre and side of a square box, in pixels from the picture's corner."""

    x: float
    y: float
    width: float


def find_faces(picture: Array, known_width: float | None = None) -> list[Face]:
    """The largest face, then others of like size. Its width in a picture nearby makes the search quicker."""
    if known_width:
        scales = [SMALLEST_IN_SEARCH / (SMALLEST_SHARE * known_width)]
    else:
        scales = [side / min(picture.shape) for side in SEARCH_SIDES]
    faces: list[Face] = []
    for scale in scales:
        small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        boxes = _cascade().detectMultiScale(small, 1.15, 2, minSize=(SMALLEST_IN_SEARCH,) * 2)
        for x, y, width, _ in sorted(map(tuple, boxes), key=lambda box: (-box[2], box)):
            rough = Face((x + width / 2) / scale, (y + width / 2) / scale, width / scale)
            if all(distance(face, rough) > NEAREST_OTHER for face in faces):
                faces += filter(None, [_measure(picture, rough)])
        if faces:
            break
    return [face for face in faces if face.width >= SMALLEST_SHARE * faces[0].width]


def distance(face: Face, other: Face) -> float:
    """Between their centres, in widths of the first."""
    return math.dist(face[:2], other[:2]) / face.width


def cut(
    picture: Array, x: float, y: float, width: float, height: float, size: tuple[int, int], roll: float = 0.0
) -> Array:
    """The box with this centre, at `size` (columns, rows), to a fraction of a pixel and without aliasing."""
    oversampling = max(1, round(width / size[0] + 0.25))
    columns, rows = size[0] * oversampling, size[1] * oversampling
    across, down = width / columns, height / rows
    to_picture = np.array(
        [[across, 0, x - (width - across + 1) / 2], [0, down, y - (height - down + 1) / 2]], np.float64
    )
    if roll:
        turn = np.array([[np.cos(roll), -np.sin(roll)], [np.sin(roll), np.cos(roll)]])
        centre = np.array([[0, 0, x - 0.5], [0, 0, y - 0.5]])
        to_picture = turn @ (to_picture - centre) + centre
    patch = cv2.warpAffine(
        picture,
        to_picture,
        (columns, rows),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return patch if oversampling == 1 else cv2.resize(patch, size, interpolation=cv2.INTER_AREA)


def _measure(picture: Array, rough: Face) -> Face | None:
    pixel = rough.width / MEASURED_WIDTH
    side = pixel * MEASURED_PATCH
    patch = cut(picture, rough.x, rough.y, side, side, (MEASURED_PATCH, MEASURED_PATCH))
    # Ungrouped hits, since OpenCV rounds the box of a group to whole pixels.
    hits = np.array(_cascade().detectMultiScale(patch, 1.08, 0, minSize=(round(0.7 * MEASURED_WIDTH),) * 2))
    if len(hits) < 4:
        return None
    left, top, width, _ = hits.mean(axis=0)
    shift = (width - MEASURED_PATCH) / 2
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
