"""Pictures come out as a player shows them."""

import av
import cv2
import numpy as np
import pytest
from media_files import remux, tone, write_media

from avfuse.features.media.containers import MediaFault, TrackMissing
from avfuse.features.media.pictures import read_pictures
from avfuse.features.media.sound import read_sound

SLOPE = np.add.outer(np.linspace(0, 60, 48), np.linspace(20, 150, 64)).astype(np.uint8)


def write_planes(path, lumas, codec, pixels, options, **settings):
    """lumas: the first plane's own values, at 25 a second."""
    with av.open(str(path), "w") as container:
        video = container.add_stream(codec, 25, options=options)
        (video.codec_context.height, video.codec_context.width), video.codec_context.pix_fmt = (
            lumas[0].shape,
            pixels,
        )
        for name, value in settings.items():
            setattr(video.codec_context, name, value)
        for luma in lumas:
            frame = av.VideoFrame(video.codec_context.width, video.codec_context.height, pixels)
            for index, plane in enumerate(frame.planes):
                values = np.frombuffer(plane, luma.dtype).reshape(plane.height, -1)
                values[:, : plane.width] = (128 if luma.itemsize == 1 else 512) if index else luma
            container.mux(video.encode(frame))
        container.mux(video.encode(None))
    return path


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_the_display_matrix_is_applied(tmp_path, turns, mirrored):
    stored = np.ascontiguousarray(np.rot90(np.fliplr(SLOPE) if mirrored else SLOPE, -turns))
    path = write_media(tmp_path / "clip.mp4", pictures=[stored] * 3, rotation=90 * turns, mirrored=mirrored)
    assert all(np.abs(picture - SLOPE.astype(int)).mean() < 2 for _, picture in read_pictures(path))


@pytest.mark.parametrize(("order", "first"), [("tff", 0), ("bff", 1)])
def test_interlaced_pictures_show_one_moment(tmp_path, order, first):
    def bar(field):
        return np.tile(np.where(np.abs(np.arange(128) - 10 - 4 * field) < 8, 235, 16), (64, 1)).astype("u1")

    woven = [np.where(np.arange(64)[:, None] % 2 == first, bar(2 * n), bar(2 * n + 1)) for n in range(10)]
    path = tmp_path / "clip.mkv"
    with av.open(str(path), "w") as container:
        video = container.add_stream("h264", 25, options={"crf": "5", "flags": "+ildct"})
        video.codec_context.width, video.codec_context.height = 128, 64
        graph = av.filter.Graph()
        source = graph.add("buffer", "video_size=128x64:pix_fmt=yuv420p:time_base=1/25")
        graph.link_nodes(source, graph.add("setfield", order), graph.add("buffersink")).configure()
        for index, luma in enumerate(woven):
            frame = av.VideoFrame.from_ndarray(np.vstack([luma, np.full((32, 128), 128, "u1")]), "yuv420p")
            frame.pts = index
            graph.vpush(frame)
            container.mux(video.encode(graph.vpull()))
        container.mux(video.encode(None))
    times, pictures = zip(*read_pictures(path), strict=True)
    np.testing.assert_allclose(times, np.arange(10) / 25)
    for index, picture in enumerate(pictures):
        assert np.abs(picture - 255.0 * (bar(2 * index) == 235)).mean() < 2


# ITU-R BT.2408's signal levels for black, an 18% grey card (26 cd/m2) and white (203 cd/m2).
@pytest.mark.parametrize(("transfer", "levels"), [(16, [0, 0.38, 0.58]), (18, [0, 0.38, 0.75])])
def test_hdr_greys_become_ordinary_ones(tmp_path, transfer, levels):
    luma = np.tile(np.repeat(64 + 876 * np.array(levels), 32), (32, 1)).round().astype("u2")
    colours = {"color_trc": transfer, "color_primaries": 9, "colorspace": 9, "color_range": 1}
    path = write_planes(tmp_path / "clip.mkv", [luma] * 3, "ffv1", "yuv420p10le", {}, **colours)
    greys = next(read_pictures(path))[1][16, 16::32]
    np.testing.assert_allclose(greys, [0, 255 * (26 / 203) ** (1 / 2.4), 246], atol=3)


@pytest.mark.parametrize("suffix", ["jpg", "png", "bmp", "tiff", "webp"])
@pytest.mark.parametrize("name", ["photo.{}", "misnamed.mp4"])
def test_a_still_picture_is_called_one(tmp_path, suffix, name):
    path = tmp_path / name.format(suffix)
    path.write_bytes(cv2.imencode(f".{suffix}", SLOPE)[1].tobytes())
    for read in (lambda: list(read_pictures(path)), lambda: read_sound(path, 16_000)):
        with pytest.raises(MediaFault, match="still picture") as caught:
            read()
        assert not isinstance(caught.value, TrackMissing)


def test_sound_with_one_picture_is_sound_alone(tmp_path):
    parts = [
        write_media(tmp_path / "a.wav", sound=tone(300, 1)),
        write_media(tmp_path / "v.mp4", pictures=[SLOPE]),
    ]
    path = remux(parts, tmp_path / "talk.mkv")
    assert len(read_sound(path, 16_000)) == 16_000
    with pytest.raises(TrackMissing, match="still picture"):
        list(read_pictures(path))
