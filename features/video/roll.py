"""How far a face is rolled in each picture, and where its middle line runs."""

from collections.abc import Sequence

import cv2
import numpy as np

from ...base.arrays import Array
from ...base.moments import moving_average
from .faces import cut

PATCH, PATCH_IN_FACE_WIDTHS = 48, 1.1
# Brow, eyes and nose, which do not move with speech: rows and columns of the patch.
UPPER_FACE = slice(10, 30), slice(9, 39)
ROUNDS = 3
PICTURES_AVERAGED = 3
# In degrees. The detector finds no face that is rolled further.
ANGLES_TRIED = np.arange(-24, 25, 3)
LARGEST_OFFSET = 4


def roll_and_offset(pictures: Sequence[Array], faces: Array) -> tuple[Array, float]:
    """Measure how far a face is rolled in each picture, and how far its middle line lies from its box's.

    The pictures are turned to match their mean, which is then turned until it is most like its mirror image.
    faces: (pictures, 3). Returns each roll in radians, and the one offset in face widths.
    """
    # Boxes of whole pixels are the quickest to cut.
    boxes = np.rint(faces * (1, 1, PATCH_IN_FACE_WIDTHS / 2)) * (1, 1, 2)
    patches = [
        _detail(cut(picture, x, y, side, side, (PATCH, PATCH), step=2))
        for picture, (x, y, side) in zip(pictures, boxes.tolist(), strict=True)
    ]
    rolls, turned = np.zeros(len(patches)), np.array(patches)
    y, x = np.mgrid[UPPER_FACE] - (PATCH - 1) / 2
    for _ in range(ROUNDS):
        mean = turned.mean(axis=0)
        down, across = (slope[UPPER_FACE] for slope in np.gradient(mean))
        causes = np.column_stack([(y * across - x * down).ravel(), across.ravel(), down.ravel()])
        changes = (turned - mean)[:, UPPER_FACE[0], UPPER_FACE[1]].reshape(len(turned), -1)
        rolls += (changes @ np.linalg.pinv(causes)[0]).clip(-0.2, 0.2)
        rolls -= rolls.mean()
        turned = np.array(list(map(_turned, patches, rolls)))
    common, offset = _middle_line(turned.mean(axis=0))
    return moving_average(rolls, PICTURES_AVERAGED) + common, offset * PATCH_IN_FACE_WIDTHS / PATCH


def _detail(patch: Array) -> Array:
    """Band-pass a patch. That removes noise, and the lighting, which is seldom the same on both sides."""
    grey = np.log(patch.astype(np.float32) + 16)
    return cv2.GaussianBlur(grey, (0, 0), 1) - cv2.GaussianBlur(grey, (0, 0), 4)


def _turned(patch: Array, roll: float) -> Array:
    matrix = cv2.getRotationMatrix2D(((PATCH - 1) / 2,) * 2, float(np.degrees(roll)), 1)
    return cv2.warpAffine(patch, matrix, (PATCH, PATCH), borderMode=cv2.BORDER_REPLICATE)


def _middle_line(face: Array) -> tuple[float, float]:
    """Find a face's line of symmetry: its angle in radians, and its offset in pixels."""
    reach, likeness = 2 * LARGEST_OFFSET, []
    for angle in np.radians(ANGLES_TRIED):
        upper = _turned(face, angle)[UPPER_FACE[0].start : UPPER_FACE[0].stop + 4]
        mirrored = np.ascontiguousarray(upper[:, -reach - 1 : reach - 1 : -1])
        likeness.append(cv2.matchTemplate(upper, mirrored, cv2.TM_CCOEFF_NORMED)[0])
    table = np.array(likeness)
    best = int(table.max(axis=1).argmax())
    angle = np.interp(_peak(table.max(axis=1)), range(len(table)), ANGLES_TRIED)
    return float(np.radians(angle)), (_peak(table[best]) - reach) / 2


def _peak(values: Array) -> float:
    """Find where the largest value lies, between the samples, by fitting a parabola."""
    at = int(values.argmax())
    if at in (0, len(values) - 1):
        return at
    before, top, after = values[at - 1 : at + 2]
    return at + float((after - before) / (2 * (2 * top - before - after) + 1e-12))
