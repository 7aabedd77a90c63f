"""`avfuse recognize` on split 1's test sentences, each written again in the forms that users bring."""

from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from media_files import write_media
from workload import Workload

from avfuse.features.media.pictures import read_pictures
from avfuse.features.media.sound import read_sound
from avfuse.scoring.alignment import count_errors, total

H264 = {"video_codec": "h264", "options": {"preset": "ultrafast", "crf": "20"}}


def at_times(pictures: list, times: np.ndarray) -> list:
    return [pictures[min(round(25 * time), len(pictures) - 1)] for time in times]


def at_rate(fps: float | Fraction, pictures: list) -> dict:
    return {"fps": fps, "pictures": at_times(pictures, np.arange(0, 3, 1 / float(fps)))}


def uneven(pictures: list) -> dict:
    times = np.cumsum(np.random.default_rng(0).uniform(0.017, 0.05, 88)) - 0.017
    return {"times": times, "pictures": at_times(pictures, times)}


def mp3(rate: int, kilobits: int) -> dict:
    return {"audio_codec": "mp3", "new_rate": rate, "audio_bit_rate": 1000 * kilobits}


def in_hd(pictures: list) -> list:
    return [
        cv2.warpAffine(p, np.float32([[2.4, 0, 330], [0, 2.4, 10]]), (1280, 720), borderValue=90)
        for p in pictures
    ]


# Each gives the suffix, and what differs from H.264 at 25 fps with 16-bit sound at 16 kHz.
FORMS = {
    "MPEG-1, 44.1 kHz stereo": lambda s, p: (
        "mpg",
        {
            "video_codec": "mpeg1video",
            "options": {},
            "audio_codec": "mp2",
            "new_rate": 44_100,
            "layout": "stereo",
        },
    ),
    "24 fps, MP3 at 22,050 Hz and 64 kbit/s": lambda s, p: ("mkv", at_rate(24, p) | mp3(22_050, 64)),
    "the same at 32 kbit/s": lambda s, p: ("mkv", at_rate(24, p) | mp3(22_050, 32)),
    "MP3 at 16 kHz and 24 kbit/s": lambda s, p: ("mkv", mp3(16_000, 24)),
    "AVI with MP3 at 44.1 kHz": lambda s, p: (
        "avi",
        {"audio_codec": "mp3", "new_rate": 44_100},
    ),
    "60 fps, 24-bit at 96 kHz, faint": lambda s, p: (
        "mov",
        at_rate(60, p) | {"audio_codec": "pcm_s24le", "new_rate": 96_000, "sound": s / 100},
    ),
    "variable rate, FLAC": lambda s, p: ("mkv", uneven(p) | {"audio_codec": "flac"}),
    "8-bit sound": lambda s, p: ("mkv", {"audio_codec": "pcm_u8"}),
    "phone: rotated, 29.97 fps, AAC at 48 kHz": lambda s, p: (
        "mp4",
        at_rate(Fraction(30_000, 1001), [np.rot90(picture, -1) for picture in p])
        | {"rotation": 90, "audio_codec": "aac", "new_rate": 48_000},
    ),
    "HD, face off centre, float sound": lambda s, p: (
        "mkv",
        {"pictures": in_hd(p), "audio_codec": "pcm_f32le"},
    ),
    "a second, smaller face": lambda s, p: (
        "mkv",
        {"pictures": [np.hstack([cv2.resize(np.pad(x, ((0, 192), (0, 0))), (216, 288)), x]) for x in p]},
    ),
    "sound starts 0.25 s late, ends early": lambda s, p: (
        "mkv",
        {"sound": s[4000:-3000], "sound_starts": 0.25},
    ),
    "a second of blank frames and digital silence": lambda s, p: (
        "mkv",
        {"sound": np.pad(s, (16_000, 0)), "pictures": [0 * p[0]] * 25 + p},
    ),
}


def measure(work: Workload, corpus: Path) -> None:
    recogniser = work.recogniser(1)
    counts: dict[str, list] = {name: [] for name in ("as it is", *FORMS)}
    with TemporaryDirectory(dir=work.folder) as folder:
        for utterance, words in work.side("test").words.items():
            source = corpus / f"{utterance.replace('_', '/')}.mp4"
            sound, pictures = read_sound(source, 16_000), [picture for _, picture in read_pictures(source)]
            for name, found in counts.items():
                path = source
                if name in FORMS:
                    suffix, form = FORMS[name](sound, pictures)
                    path = write_media(
                        Path(folder, f"clip.{suffix}"), **H264 | {"sound": sound, "pictures": pictures} | form
                    )
                found.append(
                    count_errors(words[1:-1], tuple(heard.word for heard in recogniser.recognize(path).words))
                )
    print("\nWord accuracy of `recognize` on split 1's test side")
    for name, found in counts.items():
        print(f"{name:58}{total(found).accuracy:10.1f}")
