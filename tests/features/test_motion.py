"""Holding the mouth still and upright."""

import cv2
import numpy as np
import pytest
from mouths import cut_mouths

from avfuse.features.media.pictures import read_pictures
from avfuse.features.video.lips import Mouths
from avfuse.features.video.motion import optical_flow, stabilised, symmetric_dct
from avfuse.frontend.degradations.pictures import jitter
from avfuse.frontend.front_ends.motion import Motion

RANDOM = np.random.default_rng(0)
TEXTURE = (
    (128 + 600 * cv2.GaussianBlur(RANDOM.normal(size=(48, 64)), (0, 0), 4)).clip(0, 255).astype(np.uint8)
)


def test_jitter_is_taken_out():
    shaken = jitter(Mouths(None, TEXTURE[None].repeat(40, axis=0)), RANDOM)
    assert stabilised(shaken, 4, 4)[:, 2:-2, 2:-2].std(axis=0).mean() < 0.05 * shaken.std(axis=0).mean()


@pytest.mark.parametrize("count", [1, 7, 75, 100])
def test_a_frozen_picture_gives_nothing(count):
    frozen = Motion()(Mouths(np.arange(count), TEXTURE[None].repeat(count, axis=0)))
    assert np.abs(frozen.values[:, 60:]).max() == 0 and np.abs(frozen.values).max() < 0.2


def test_the_flow_adds_up_to_the_movement():
    images = np.array([np.roll(TEXTURE, step, axis=0) for step in range(5)], np.float32)
    flow = optical_flow(images, (64, 48), 9).cumsum(axis=0)
    np.testing.assert_allclose(
        np.median(flow[:, 12:-12], axis=(1, 2)), [(0, step) for step in range(5)], atol=0.3
    )


def test_stripes_of_full_contrast_give_a_finite_flow():
    stripes = np.add.outer(np.arange(48), np.arange(64))
    images = np.array([(stripes + step) // 3 % 2 * 255 for step in range(20)], np.float32)
    assert np.isfinite(optical_flow(images, (64, 48), 7)).all()


def test_a_mirrored_flow_has_the_same_coefficients():
    flow = RANDOM.normal(size=(3, 8, 10, 2))
    np.testing.assert_allclose(
        symmetric_dct(flow[:, :, ::-1] * (-1, 1), 3, 2), symmetric_dct(flow, 3, 2), atol=1e-5
    )


def test_dim_light_hardly_changes_the_features():
    images = np.array(
        [cv2.ellipse(TEXTURE.copy(), ((32, 24), (30, 4 + size), 0), 30, -1) for size in range(12)]
    )
    bright, dim = (Motion()(Mouths(np.arange(12), each)).values for each in (images, images // 2 + 10))
    assert np.corrcoef(bright.ravel(), dim.ravel())[0, 1] > 0.98


@pytest.mark.parametrize("sway", [0, 1], ids=["tilted", "swaying"])
def test_a_rolled_face_gives_the_crops_of_an_upright_one(shared, sway):
    pictures = list(read_pictures(shared / "data/grid-originals/lbbc2a.mpg"))

    def rolled(time, picture):
        degrees = 10 * np.sin(4 * time) if sway else 12
        return cv2.warpAffine(picture, cv2.getRotationMatrix2D((180, 200), degrees, 1), picture.shape[::-1])

    def difference(crop):
        clips = (pictures, [(time, rolled(time, picture)) for time, picture in pictures])
        plain, turned = (cut_mouths(clip, "detect", crop=crop).images.astype(float) for clip in clips)
        return np.abs(plain - turned).mean()

    assert difference({"upright": True}) < 0.5 * difference({})
