"""A file that was cut short is refused, and a whole one never is."""

import io

import av
import numpy as np
import pytest
from media_files import write_media

from avfuse.features.media.containers import MediaFault
from avfuse.features.media.pictures import read_pictures
from avfuse.features.media.sound import read_sound

RANDOM = np.random.default_rng(0)
SOUND = RANDOM.normal(0, 0.1, 48_000)
FILM = {"pictures": list(RANDOM.integers(0, 255, (75, 48, 64), np.uint8)), "new_rate": 44_100}
TAG = b"TAGsome title".ljust(128)
FORMS = {
    "a.wav": {},
    "rf64.wav": {"container_options": {"rf64": "always"}},
    "a.w64": {},
    "a.caf": {},
    "a.voc": {},
    "a.aiff": {"audio_codec": "pcm_s16be"},
    "a.au": {"audio_codec": "pcm_s16be"},
    "a.flac": {"audio_codec": "flac"},
    "a.mp3": {"audio_codec": "mp3"},
    "uncounted.mp3": {"audio_codec": "mp3", "container_options": {"write_xing": "0"}},
    "a.aac": {"audio_codec": "aac"},
    "a.ac3": {"audio_codec": "ac3", "new_rate": 44_100},
    "a.m4a": {"audio_codec": "aac"},
    "a.ogg": {"audio_codec": "libopus"},
    "a.mkv": {"audio_codec": "flac"},
    "live.mkv": {"audio_codec": "flac", "container_options": {"live": "1"}},
    "a.avi": {},
    "a.mp4": FILM | {"audio_codec": "aac", "container_options": {"movflags": "faststart"}},
    "a.flv": FILM | {"audio_codec": "mp3", "video_codec": "flv"},
    "a.wmv": FILM | {"audio_codec": "wmav2", "audio_bit_rate": 64_000, "video_codec": "wmv2"},
    "a.mpg": FILM | {"audio_codec": "mp2", "video_codec": "mpeg1video"},
    "a.ts": FILM | {"audio_codec": "mp2", "video_codec": "mpeg2video"},
}


def seconds(path, content):
    path.write_bytes(content)
    return len(read_sound(path, 16_000)) / 16_000


def check(path, content):
    for whole in (content, content + TAG):
        assert seconds(path, whole) == pytest.approx(3, abs=0.2)
    for share in (0.51, 0.91):
        with pytest.raises(MediaFault, match="truncated"):
            seconds(path, content[: round(share * len(content))])


@pytest.mark.parametrize("name", FORMS)
def test_only_the_whole_file_is_read(tmp_path, name):
    path = write_media(tmp_path / name, sound=SOUND, **FORMS[name])
    check(path, path.read_bytes())


def test_sphere(tmp_path):
    fields = "sample_count -i 48000\nsample_n_bytes -i 2\nchannel_count -i 1\nsample_rate -i 16000\n"
    header = f"NIST_1A\n   1024\n{fields}sample_byte_format -s2 01\nend_head\n".encode().ljust(1024)
    check(tmp_path / "a.sph", header + (30_000 * SOUND).astype("<i2").tobytes())


def test_an_mp3_with_a_large_tag_cut_between_frames(tmp_path):
    path = write_media(
        tmp_path / "a.mp3", sound=SOUND, audio_codec="mp3", container_options={"id3v2_version": "0"}
    )
    tag, frames = b"ID3\3\0\0\0\1\0\0" + bytes(1 << 14), path.read_bytes()
    with av.open(str(path)) as container:
        middle = list(container.demux())[40].pos
    assert seconds(path, tag + frames) == pytest.approx(3, abs=0.05)
    with pytest.raises(MediaFault, match=r"its header says 3\.\d\d s"):
        seconds(path, tag + frames[:middle])


def test_an_ogg_file_cut_between_pages(tmp_path):
    path = write_media(tmp_path / "a.ogg", sound=SOUND, audio_codec="libopus")
    with pytest.raises(MediaFault, match="truncated"):
        seconds(path, path.read_bytes().rpartition(b"OggS")[0])


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_download_whose_end_is_still_zeros(tmp_path, name):
    path = write_media(tmp_path / name, sound=SOUND, **FILM | FORMS[name])
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))
    for read in (lambda: list(read_pictures(path)), lambda: read_sound(path, 16_000)):
        with pytest.raises(MediaFault, match=r"damaged|cannot be decoded"):
            read()


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_tracks_may_differ_in_length_where_the_file_says_so(tmp_path, name):
    path = write_media(tmp_path / name, sound=SOUND[:16_000], **FILM | FORMS[name])
    assert len(read_sound(path, 16_000)) == pytest.approx(16_000, abs=800)
    path = write_media(path, sound=SOUND, **FILM | FORMS[name] | {"pictures": FILM["pictures"][:25]})
    assert len(list(read_pictures(path))) == 25


class Pipe(io.BytesIO):
    def seekable(self):
        return False


@pytest.mark.parametrize(
    ("container", "codec", "options"),
    [
        ("wav", "pcm_s16le", {}),
        ("wav", "pcm_s16le", {"rf64": "always"}),
        ("au", "pcm_s16be", {}),
        ("caf", "pcm_s16le", {}),
        ("flac", "flac", {}),
        ("mp3", "mp3", {}),
        ("matroska", "flac", {}),
        ("flv", "aac", {}),
        ("asf", "aac", {}),
        ("avi", "pcm_s16le", {}),
    ],
)
def test_a_file_written_to_a_pipe_is_whole(tmp_path, container, codec, options):
    pipe = Pipe()
    with av.open(pipe, "w", format=container, container_options=options) as target:
        audio = target.add_stream(codec, 16_000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.float32(SOUND)[None], format="flt", layout="mono")
        frame.sample_rate, frame.pts = 16_000, 0
        target.mux([*audio.encode(frame), *audio.encode(None)])
    assert seconds(tmp_path / "piped", pipe.getvalue()) == pytest.approx(3, abs=0.2)


def test_an_empty_file_is_called_one(tmp_path):
    with pytest.raises(MediaFault, match="empty"):
        seconds(tmp_path / "a.wav", b"")


def test_half_of_each_of_grids_own_files(tmp_path, shared):
    for source in (shared / "data/grid-originals").glob("*.mpg"):
        with pytest.raises(MediaFault, match="truncated"):
            seconds(tmp_path / "half.mpg", source.read_bytes()[: source.stat().st_size // 2])
