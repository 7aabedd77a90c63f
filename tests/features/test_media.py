"""The same signal in every ordinary form, and files that must be refused."""

import socket
import struct
from fractions import Fraction

import numpy as np
import pytest
from media_files import tone, write_media

from avfuse.features.containers import MediaFault, TrackMissing
from avfuse.features.mouth import cut_mouths
from avfuse.features.pictures import read_pictures
from avfuse.features.sound import read_sound
from avfuse.pipeline.front_end import FrontEnd, lip_coder
from avfuse.pipeline.front_end_settings import FrontEndSettings
from avfuse.pipeline.inputs import Clip
from avfuse.pipeline.recordings import read_recordings
from avfuse.pipeline.schema import Audio, Video

BEEP = np.concatenate([np.zeros(8000), 0.4 * tone(1000, 0.5), np.zeros(8000)])
SHADE = np.tile(np.linspace(20, 120, 64), (48, 1)).astype(np.uint8)


@pytest.mark.parametrize(
    ("suffix", "codec", "rate", "layout"),
    [
        ("wav", "pcm_u8", 8000, "mono"),
        ("wav", "pcm_s16le", 22_050, "stereo"),
        ("wav", "pcm_s24le", 96_000, "stereo"),
        ("wav", "pcm_f32le", 44_100, "mono"),
        ("flac", "flac", 48_000, "stereo"),
        ("mp3", "mp3", 44_100, "mono"),
        ("m4a", "aac", 48_000, "stereo"),
    ],
)
def test_sound_keeps_its_pitch_level_and_time(tmp_path, suffix, codec, rate, layout):
    path = write_media(
        tmp_path / f"é b.{suffix}", sound=BEEP, new_rate=rate, audio_codec=codec, layout=layout
    )
    samples = read_sound(path, 16_000)
    loud = np.flatnonzero(np.abs(samples) > 0.15)
    np.testing.assert_allclose(loud[[0, -1]] / 16_000, [0.5, 1.0], atol=0.005)
    assert np.abs(np.fft.rfft(samples[:16_000])).argmax() == 1000
    # FFmpeg shares the power of a mono source between two channels.
    assert samples[9000:15_000].std() == pytest.approx(
        0.4 / 2 ** (0.5 + 0.5 * (layout == "stereo")), rel=0.08
    )


def flash_and_beep(path, at, seconds, fps=25, times=None, sound_starts=0.0, **form):
    stamps = np.arange(round(seconds * fps)) / float(fps) if times is None else times
    pictures = [SHADE + np.uint8(100 * (at <= time < at + 0.4)) for time in stamps]
    sound = np.random.default_rng(0).normal(0, 0.003, round(seconds * 16_000))
    sound[round(at * 16_000) :][:6400] += 0.4 * tone(1000, 0.4)
    sound = sound[round(sound_starts * 16_000) :]
    return write_media(
        path, sound=sound, pictures=pictures, fps=fps, times=times, sound_starts=sound_starts, **form
    )


@pytest.mark.parametrize(
    ("suffix", "form"),
    [
        ("mkv", {"fps": 25}),
        ("avi", {"fps": 24}),
        ("avi", {"video_codec": "h264"}),
        (
            "mp4",
            {"fps": Fraction(30_000, 1001), "audio_codec": "aac", "new_rate": 22_050, "video_codec": "h264"},
        ),
        ("mov", {"fps": 60, "sound_starts": 0.7}),
        ("mkv", {"sound_starts": 0.7}),
        ("mkv", {"times": 0.5 + np.arange(480) / 25}),
        ("mkv", {"times": np.cumsum(np.random.default_rng(1).uniform(0.017, 0.045, 640))}),
        ("mpg", {"video_codec": "mpeg1video", "audio_codec": "mp2", "new_rate": 44_100, "layout": "stereo"}),
        ("webm", {"fps": 30, "video_codec": "libvpx", "audio_codec": "libopus", "new_rate": 48_000}),
    ],
)
def test_sound_and_picture_are_in_step_after_many_seconds(tmp_path, suffix, form):
    path = flash_and_beep(tmp_path / f"clip.{suffix}", 19.0, 20.0, **form)
    settings = FrontEndSettings(audio=Audio(rate=22_050), video=Video(mouth="frame", lda=None))
    ((recording, faults),) = read_recordings([Clip("clip", {"audio": path, "video": path})], settings.media)
    audio, video = FrontEnd(settings, lip_coder(settings, np.array([0]))).features(recording)
    assert not faults and len(audio) == len(video)
    middles = [
        np.flatnonzero(s[:, 0] > (s[:, 0].max() + np.median(s[:, 0])) / 2).mean() for s in (audio, video)
    ]
    np.testing.assert_allclose(middles, 1918, atol=3.5)


@pytest.mark.parametrize(
    ("codec", "pixels"), [("h264", "yuv420p"), ("mjpeg", "yuvj420p"), ("ffv1", "yuv420p10le")]
)
def test_greys_do_not_depend_on_their_coding(tmp_path, codec, pixels):
    path = write_media(tmp_path / "clip.mkv", pictures=[SHADE] * 3, video_codec=codec, pixels=pixels)
    assert all(np.abs(picture - SHADE.astype(int)).mean() < 2 for _, picture in read_pictures(path))


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_phones_rotation_is_applied(tmp_path, turns):
    stored = [np.ascontiguousarray(np.rot90(SHADE, -turns))] * 3
    path = write_media(tmp_path / "clip.mp4", pictures=stored, rotation=90 * turns)
    assert np.abs(next(read_pictures(path))[1] - SHADE.astype(int)).mean() < 2


def test_a_wrong_frame_count_changes_nothing(tmp_path):
    path = write_media(tmp_path / "clip.avi", pictures=[SHADE] * 30)
    content = bytearray(path.read_bytes())
    for place in (content.index(b"avih") + 24, content.index(b"strh") + 40):
        struct.pack_into("<I", content, place, 500)
    path.write_bytes(content)
    assert len(list(read_pictures(path))) == 30


def test_blank_opening_frames_are_left_out():
    pictures = [np.full_like(SHADE, 128)] * 4 + [SHADE] * 10
    np.testing.assert_array_equal(cut_mouths(enumerate(pictures), "frame").times, range(4, 14))


def test_a_box_is_cut_where_it_says():
    picture = np.zeros((200, 300), np.uint8)
    picture[100:148, 50:114] = SHADE
    np.testing.assert_array_equal(cut_mouths([(0, picture)], (50, 100, 64, 48)).images[0], SHADE)
    with pytest.raises(MediaFault, match="reaches outside"):
        cut_mouths([(0, picture)], (250, 100, 64, 48))
    with pytest.raises(TrackMissing, match="no face"):
        cut_mouths([(0, picture)], "detect")


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [
        ("wav", "pcm_s16le"),
        ("flac", "flac"),
        ("mp3", "mp3"),
        ("m4a", "aac"),
        ("mkv", "flac"),
        ("avi", "pcm_s16le"),
    ],
)
@pytest.mark.parametrize("kept", [0, 0.6])
def test_a_truncated_or_empty_file_is_refused(tmp_path, suffix, codec, kept):
    sound = np.random.default_rng(0).normal(0, 0.1, 48_000)
    path = write_media(tmp_path / f"clip.{suffix}", sound=sound, audio_codec=codec)
    path.write_bytes(path.read_bytes()[: round(kept * path.stat().st_size)])
    with pytest.raises(MediaFault, match="truncated" if kept else "empty"):
        read_sound(path, 16_000)


@pytest.mark.parametrize("suffix", ["m3u8", "mp4"])
def test_a_playlist_opens_no_connection(tmp_path, suffix):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        path = tmp_path / f"clip.{suffix}"
        path.write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}\n#EXT-X-ENDLIST\n")
        with pytest.raises(MediaFault):
            read_sound(path, 16_000)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
