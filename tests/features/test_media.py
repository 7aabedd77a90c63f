"""The same signal in every ordinary form, and files that must be refused."""

import socket
import struct
from fractions import Fraction

import numpy as np
import pytest
from media_files import remux, tone, write_channels, write_media
from mouths import cut_mouths

from avfuse.features.media.containers import MediaFault, TrackMissing
from avfuse.features.media.pictures import read_pictures
from avfuse.features.media.sound import read_sound
from avfuse.frontend.extractor import Extractor, StreamSetup
from avfuse.frontend.reading import read_recordings
from avfuse.frontend.recording import Clip
from avfuse.frontend.settings import Audio, Streams, Video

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
    settings = Streams(audio=Audio(rate=22_050), video=Video(mouth="frame", lda=None))
    ((recording, faults),) = read_recordings(
        [Clip("clip", {"audio": path, "video": path})], settings.media, None
    )
    audio, video = (
        Extractor(StreamSetup.of(settings, name), {"coefficients": np.array([0])}).features(recording)
        for name in ("audio", "video")
    )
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


@pytest.mark.parametrize("box", [(0, 0, 9, 7), (31, 17, 88, 66), (60, 20, 100, 100)])
def test_crops_may_be_stretched_to_the_full_range_after_they_are_cut(tmp_path, box):
    pictures = np.random.default_rng(0).integers(10, 246, (3, 30, 40), np.uint8).repeat(4, 1).repeat(4, 2)
    path = write_media(
        tmp_path / "clip.mp4", pictures=list(pictures), video_codec="h264", options={"qp": "0"}
    )
    before, after = (cut_mouths(read_pictures(path, to_cut), box).images for to_cut in (False, True))
    np.testing.assert_allclose(after.astype(int), before, atol=2)
    assert not np.array_equal(*(next(read_pictures(path, to_cut))[1] for to_cut in (False, True)))


def test_a_box_is_cut_where_it_says():
    picture = np.zeros((200, 300), np.uint8)
    picture[100:148, 50:114] = SHADE
    np.testing.assert_array_equal(cut_mouths([(0, picture)], (50, 100, 64, 48)).images[0], SHADE)
    with pytest.raises(MediaFault, match="reaches outside"):
        cut_mouths([(0, picture)], (250, 100, 64, 48))
    with pytest.raises(TrackMissing, match="no face"):
        cut_mouths([(0, picture)], "detect")


@pytest.mark.parametrize(
    ("second", "starts"),
    [({}, 0), ({"output_ts_offset": "500"}, 0), ({}, 0.4)],
    ids=["restart", "leap", "late sound"],
)
@pytest.mark.parametrize(("suffix", "codec"), [("mpg", "mpeg2video"), ("ts", "h264")])
def test_files_joined_end_to_end_stay_in_step(tmp_path, suffix, codec, second, starts):
    form = {"video_codec": codec, "audio_codec": "mp2", "new_rate": 44_100}
    parts = [
        write_media(tmp_path / f"a.{suffix}", sound=np.zeros(24_000), pictures=[SHADE] * 50, **form),
        flash_and_beep(tmp_path / f"b.{suffix}", 1, 2, sound_starts=starts, container_options=second, **form),
    ]
    path = tmp_path / f"joined.{suffix}"
    path.write_bytes(b"".join(part.read_bytes() for part in parts * 2))
    flashes = np.array([time for time, picture in read_pictures(path) if picture.mean() > 120])
    beeps = np.flatnonzero(np.abs(read_sound(path, 16_000)) > 0.2) / 16_000
    for half in (lambda times: times[times < 5], lambda times: times[times > 5]):
        assert half(flashes)[0] == pytest.approx(half(beeps)[0], abs=0.025)
    assert flashes[0] == pytest.approx(3, abs=0.1) and flashes[-10] == pytest.approx(7, abs=0.2)


def test_a_long_gap_in_one_track_is_no_join(tmp_path):
    times = np.r_[np.arange(25), 375 + np.arange(125)] / 25
    form = {"video_codec": "h264", "audio_codec": "mp2", "new_rate": 44_100, "options": {"bf": "0"}}
    path = flash_and_beep(tmp_path / "clip.ts", 19, 20, times=times, **form)
    assert next(t for t, picture in read_pictures(path) if picture.mean() > 120) == pytest.approx(
        19, abs=0.03
    )


@pytest.mark.parametrize("suffix", ["mkv", "mov"])
@pytest.mark.parametrize("default", [0, 1])
def test_the_default_track_is_read(tmp_path, suffix, default):
    sounds = [write_media(tmp_path / f"{hz}.wav", sound=0.5 * tone(hz, 1)) for hz in (300, 900)]
    path = remux(sounds, tmp_path / f"sound.{suffix}", default)
    assert np.abs(np.fft.rfft(read_sound(path, 16_000), 16_000)).argmax() == (300, 900)[default]
    films = [write_media(tmp_path / f"{add}.mp4", pictures=[SHADE + add] * 3) for add in (0, 100)]
    path = remux(films, tmp_path / f"film.{suffix}", default)
    assert next(read_pictures(path))[1].mean() == pytest.approx(70 + 100 * default, abs=3)


HISS = np.random.default_rng(0).normal(0, 0.005, len(BEEP))


@pytest.mark.parametrize(
    ("layout", "channels"),
    [
        ("stereo", [BEEP, -BEEP]),
        ("stereo", [0.8 * BEEP, -1.2 * BEEP]),
        ("stereo", [HISS + 0.3, BEEP]),
        ("quad", [BEEP, -BEEP, -BEEP, BEEP]),
        ("5.1", [0 * BEEP, 0 * BEEP, BEEP, 0.9 * tone(50, 1.5), 0 * BEEP, 0 * BEEP]),
        ("5.1", [0 * BEEP, 0 * BEEP, 0 * BEEP, BEEP, 0 * BEEP, 0 * BEEP]),
    ],
)
def test_no_channel_cancels_or_drowns_the_speech(tmp_path, layout, channels):
    path = write_channels(tmp_path / "clip.wav", channels, layout)
    np.testing.assert_allclose(read_sound(path, 16_000), BEEP, atol=1e-6)


def test_ordinary_stereo_is_the_mean(tmp_path):
    channels = np.float32([BEEP + HISS, 0.5 * BEEP - HISS])
    path = write_channels(tmp_path / "clip.wav", channels, "stereo")
    np.testing.assert_array_equal(read_sound(path, 16_000), channels.mean(axis=0))


def test_eight_channels_of_aac_are_read(tmp_path):
    path = write_channels(tmp_path / "clip.m4a", [BEEP] * 8, "7.1", "aac")
    assert np.corrcoef(read_sound(path, 16_000)[: len(BEEP)], BEEP)[0, 1] > 0.98


def test_channels_may_come_in_an_order_of_their_own(tmp_path):
    path = write_channels(tmp_path / "clip.mov", [*[BEEP] * 5, 0.9 * tone(50, 1.5)], "5.1", "pcm_s16le")
    content = bytearray(path.read_bytes())
    # QuickTime's tag for the order C, L, R, Ls, Rs, LFE.
    struct.pack_into(">I", content, content.rindex(b"chan") + 8, 124 << 16 | 6)
    path.write_bytes(content)
    for _ in range(3):
        np.testing.assert_allclose(read_sound(path, 16_000), BEEP, atol=1e-4)


def test_a_tag_need_not_be_utf8(tmp_path):
    path = write_media(tmp_path / "clip.wav", sound=BEEP)
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"caf\xe9"))
    assert len(read_sound(path, 16_000)) == len(BEEP)


def test_grids_own_files_are_read(shared):
    paths = sorted((shared / "data/grid-originals").glob("*.mpg"))
    assert {(len(list(read_pictures(p))), len(read_sound(p, 16_000))) for p in paths} == {(75, 47_648)}


def test_grids_own_files_joined_end_to_end(tmp_path, shared):
    source, path = shared / "data/grid-originals/brbk7n.mpg", tmp_path / "joined.mpg"
    path.write_bytes(3 * source.read_bytes())
    np.testing.assert_allclose([time for time, _ in read_pictures(path)], np.arange(225) / 25, atol=1e-3)
    assert np.corrcoef(read_sound(path, 16_000)[96_000:], read_sound(source, 16_000))[0, 1] > 0.99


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
