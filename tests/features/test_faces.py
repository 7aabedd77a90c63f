"""The mouth of real faces, wherever they are in the picture."""

import cv2
import numpy as np
import pytest

from avfuse.features.mouth import cut_mouths
from avfuse.features.pictures import read_pictures


def placed(picture, zoom, x, y, size=(1280, 720)):
    return cv2.warpAffine(picture, np.float32([[zoom, 0, x], [0, zoom, y]]), size, borderValue=90)


SCENES = {
    "large and aside": lambda picture, _: placed(picture, 2.2, 450, 40),
    "small": lambda picture, _: placed(picture, 0.8, 100, 300),
    "moving": lambda picture, t: placed(picture, 1.5, 300 + 90 * np.sin(2.5 * t), 120 + 40 * np.sin(4 * t)),
    "approaching": lambda picture, t: placed(picture, 1.2 + 0.15 * t, 300, 60),
    "with a smaller face": lambda picture, _: np.hstack(
        [placed(picture, 0.9, 0, 0, (400, 720)), placed(picture, 1.8, 0, 100, (880, 720))]
    ),
}


@pytest.mark.parametrize("scene", SCENES)
@pytest.mark.parametrize("face", [0, 3])
def test_the_crop_does_not_depend_on_the_faces_place_or_size(shared, scene, face):
    clip = list(read_pictures(sorted((shared / "data/grid-originals").rglob("*.mpg"))[face]))
    plain = cut_mouths(clip, "detect").images
    moved = cut_mouths(((time, SCENES[scene](picture, time)) for time, picture in clip), "detect").images
    assert len(moved) == len(plain)
    for before, after in zip(plain[::10], moved[::10], strict=True):
        fits = cv2.matchTemplate(after, before[8:-8, 8:-8], cv2.TM_CCOEFF_NORMED)
        _, best, _, place = cv2.minMaxLoc(fits)
        assert best > 0.9
        np.testing.assert_allclose(place, 8, atol=3)
