"""The mouth of real faces, wherever they are in the picture."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from media_files import write_media
from mouths import cut_mouths

from avfuse.base.errors import AvfuseError
from avfuse.features.media.pictures import read_pictures
from avfuse.features.media.sound import read_sound
from avfuse.features.video import faces
from avfuse.features.video.lips import Crop
from avfuse.features.video.live_mouths import LiveMouths
from avfuse.frontend.face_tracker import FaceTracker
from avfuse.frontend.media_settings import MediaSettings, TrackerSection
from avfuse.frontend.reading import read_recordings
from avfuse.frontend.recording import Clip
from avfuse.recogniser.folder import load_folder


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


def test_a_model_of_format_1_gets_the_boxes_that_its_release_found(shared):
    times, pictures = zip(*read_pictures(shared / "data/grid-originals/lbbc2a.mpg", to_cut=True), strict=True)
    manifest, _ = load_folder(Path(__file__).parents[1] / "stored/format-1/model")
    boxes = FaceTracker(manifest.front_end.media.tracker.choice)(pictures, np.array(times))[0]
    then = [[186.44, 187.61, 163.94], [186.6, 187.48, 163.62], [184.52, 193.0, 165.47]]
    np.testing.assert_allclose(boxes[::37], then, atol=0.1)


def test_a_model_of_format_3_keeps_the_tracker_of_its_release():
    manifest, _ = load_folder(Path(__file__).parents[1] / "stored/format-3/compensated")
    assert manifest.front_end.media.tracker.search_sides == (64, 160, 384)


def test_live_crops_follow_a_moving_face(shared):
    clip = list(read_pictures(shared / "data/grid-originals/lbbc2a.mpg"))
    times, moving = (
        np.array([time for time, _ in clip]),
        [SCENES["moving"](each, time) for time, each in clip],
    )
    live = LiveMouths("detect", Crop(), FaceTracker(TrackerSection().choice, live=True))
    crops = np.vstack([live(times[at : at + 5], moving[at : at + 5]).images for at in range(0, 75, 5)])
    for whole, own in zip(cut_mouths(clip, "detect").images[::10], crops[::10], strict=True):
        assert cv2.matchTemplate(own, whole[8:-8, 8:-8], cv2.TM_CCOEFF_NORMED).max() > 0.9


@pytest.fixture(scope="module")
def people(shared):
    """Two people's pictures and sound."""
    paths = sorted((shared / "data/grid-originals").glob("*.mpg"))
    return [
        ([picture for _, picture in read_pictures(p)], read_sound(p, 16_000)) for p in (paths[0], paths[4])
    ]


def side_by_side(path, left, right, sound):
    pictures = [np.hstack(pair) for pair in zip(left, right, strict=True)]
    return write_media(
        path, pictures=pictures, sound=sound, video_codec="h264", options={"preset": "ultrafast"}
    )


def read_lips(path, **times):
    settings = MediaSettings(rate=16_000, mouth="detect", ready={})
    return next(read_recordings([Clip("clip", {"video": path}, **times)], settings, None))


def whose(recording, people):
    """The people whom its crops are most like."""
    own = [cut_mouths(zip(np.arange(75) / 25, film, strict=True), "detect").images for film, _ in people]
    means = np.mean(own, axis=1)
    return {np.abs(means - crop).mean(axis=(1, 2)).argmin() for crop in recording.mouths.images}


def at_rest(pictures):
    return ((pictures[-8:] + pictures[:-9:-1]) * 5)[:75]


@pytest.mark.parametrize("other", [at_rest, list], ids=["at rest", "talking"])
@pytest.mark.parametrize("speaks", [0, 1])
def test_of_two_faces_the_speakers_is_read(tmp_path, people, speaks, other):
    films = [pictures if index == speaks else other(pictures) for index, (pictures, _) in enumerate(people)]
    sound = np.tile(np.pad(people[speaks][1], (0, 352)), 3)
    recording, faults = read_lips(side_by_side(tmp_path / "two.mkv", films[0] * 3, films[1] * 3, sound))
    assert not faults and len(recording.mouths.images) == 225
    assert whose(recording, people) == {speaks}


def test_people_may_take_turns_in_one_file(tmp_path, people):
    (first, _), (second, _) = people
    path = side_by_side(tmp_path / "two.mkv", first + at_rest(first), at_rest(second) + second, None)
    assert whose(read_lips(path, start=0, end=2.9)[0], people) == {0}
    assert whose(read_lips(path, start=3.1, end=6)[0], people) == {1}


def test_two_who_talk_without_sound_are_refused(tmp_path, people):
    recording, (fault,) = read_lips(side_by_side(tmp_path / "two.mkv", people[0][0], people[1][0], None))
    assert recording.mouths is None and "2 faces" in fault.cause and not fault.missing


def test_an_opencv_without_its_face_detector_is_named(monkeypatch):
    monkeypatch.setattr(faces, "CASCADE", "absent.xml")
    with pytest.raises(AvfuseError, match="without its face detector"):
        faces._cascade.__wrapped__()
