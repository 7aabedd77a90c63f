"""A synthetic corpus in CUAVE's layout: formant-like digits and a drawn mouth.

It shows the tool at work. Its accuracies say nothing about real speech.
"""

from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np
from scipy.signal import istft, stft

from ..base.arrays import Array
from ..base.seeds import generator
from .readers.fsdd import DIGITS

RATE = 8000
PICTURES_PER_SECOND = 25
STEP = 0.005
ROWS, COLUMNS = 48, 64

# Two formants and the hiss's centre in Hz; voicing, hiss; the mouth's opening, width and teeth.
PHONES = {
    "sil": (500, 1500, 2500, 0, 0, 0.05, 0.5, 0),
    "i": (290, 2250, 2500, 1, 0, 0.3, 0.9, 0.7),
    "I": (400, 1950, 2500, 1, 0, 0.35, 0.75, 0.5),
    "e": (530, 1850, 2500, 1, 0, 0.55, 0.75, 0.4),
    "a": (740, 1200, 2500, 1, 0, 0.95, 0.6, 0.2),
    "V": (630, 1250, 2500, 1, 0, 0.6, 0.55, 0.2),
    "o": (500, 880, 2500, 1, 0, 0.55, 0.2, 0),
    "u": (320, 850, 2500, 1, 0, 0.22, 0.05, 0),
    "r": (430, 1250, 2500, 0.6, 0, 0.28, 0.3, 0.2),
    "n": (270, 1500, 2500, 0.35, 0, 0.25, 0.6, 0.5),
    "s": (400, 1700, 3600, 0, 0.25, 0.18, 0.75, 1),
    "z": (280, 1700, 3600, 0.25, 0.2, 0.18, 0.75, 1),
    "f": (400, 1200, 2200, 0, 0.08, 0.06, 0.55, 0.9),
    "v": (280, 1200, 2200, 0.25, 0.07, 0.06, 0.55, 0.9),
    "T": (400, 1600, 2800, 0, 0.08, 0.25, 0.6, 0.8),
    "t": (400, 1750, 3200, 0, 0.2, 0.22, 0.6, 0.7),
    "k": (400, 1900, 1800, 0, 0.15, 0.35, 0.65, 0.4),
}
SPELLINGS = ("zIrou", "uVn", "tu", "Tri", "for", "faIv", "sIks", "sevVn", "eIt", "naIn")


class _Speaker(NamedTuple):
    pitch: float
    tract: float
    pace: float
    accent: Array
    mouth: float
    skin: float


def write_speaker(folder: Path, number: int, repetitions: int) -> None:
    """Synthesise one speaker's digits, and write them as a video with sound and a label file."""
    random = generator("demo", number)
    high = number % 2 == 0
    speaker = _Speaker(
        pitch=random.uniform(170, 240) if high else random.uniform(95, 140),
        tract=random.uniform(1.0, 1.15) if high else random.uniform(0.88, 1.03),
        pace=random.uniform(0.85, 1.2),
        accent=random.normal(size=(len(PHONES), 8)),
        mouth=random.uniform(0.8, 1.15),
        skin=random.uniform(110, 190),
    )
    tracks, labels = _articulate(speaker, repetitions, random)
    stem = f"s{number:02d}{'f' if high else 'm'}"
    lines = ["#Normal in 100ns", *labels, "#Moving", ""]
    (folder / f"{stem}.lab").write_bytes("\r\n".join(lines).encode())
    _write_video(folder / f"{stem}.mkv", _voice(tracks, speaker, random), _film(tracks, speaker, random))


def _articulate(speaker: _Speaker, repetitions: int, random: np.random.Generator) -> tuple[Array, list[str]]:
    """Draw a speaker's movements, as (steps, 8) values like those in PHONES, with the label lines."""
    names, targets = list(PHONES), np.array(list(PHONES.values()))
    spread = np.array([35, 90, 150, 0, 0, 0.09, 0.09, 0.12])
    steps: list[Array] = []
    labels = []

    def hold(phone: str, seconds: float) -> None:
        index = names.index(phone)
        target = targets[index] + spread * (speaker.accent[index] + random.normal(size=8))
        steps.extend([target] * round(seconds / STEP))

    for _ in range(repetitions):
        hold("sil", 0.3)
        for digit in random.permutation(len(DIGITS)):
            start = len(steps)
            length = speaker.pace * random.uniform(0.85, 1.15) * (0.2 + 0.035 * len(SPELLINGS[digit]))
            for phone in SPELLINGS[digit]:
                hold(phone, length / len(SPELLINGS[digit]) * random.uniform(0.75, 1.25))
            labels.append(f"{round(start * STEP * 1e7)} {round(len(steps) * STEP * 1e7)} {DIGITS[digit]}")
            hold("sil", random.uniform(0.08, 0.25))
    hold("sil", 0.3)
    return cv2.GaussianBlur(np.array(steps), (1, 0), sigmaX=0, sigmaY=3), labels


def _voice(tracks: Array, speaker: _Speaker, random: np.random.Generator) -> Array:
    hop = round(STEP * RATE)
    length = (len(tracks) - 1) * hop
    pitch = speaker.pitch * (1 + 0.08 * np.sin(np.arange(length) * 5 / RATE))
    pulses = np.diff(np.floor(np.cumsum(pitch) / RATE), prepend=0) * np.sqrt(RATE / speaker.pitch)
    options = {"fs": RATE, "nperseg": 4 * hop, "noverlap": 3 * hop}
    hertz, _, (buzz, hiss) = stft([pulses, random.normal(size=length)], **options)

    def peak(centre: Array, width: float) -> Array:
        return 1 / (1 + ((hertz[:, None] - speaker.tract * centre) / width) ** 2)

    first, second, hiss_centre, voicing, hissing = tracks.T[:5]
    formants = peak(first, 110) + 0.5 * peak(second, 140) + 0.15 * peak(np.array(2700), 200)
    sound = istft(voicing * formants * buzz + hissing * peak(hiss_centre, 600) * hiss, **options)[1]
    return 0.08 * (sound / sound.std() + 0.02 * random.normal(size=len(sound)))


def _film(tracks: Array, speaker: _Speaker, random: np.random.Generator) -> Array:
    """Draw the lips, the dark between them and the teeth, as (pictures, ROWS, COLUMNS) uint8."""
    shapes = tracks[:: round(1 / (PICTURES_PER_SECOND * STEP)), 5:].clip(0.02, 1.2).astype(np.float32)
    opening, width, teeth = shapes.T[:, :, None, None]
    sway = cv2.GaussianBlur(random.normal(0, 2.5, (len(shapes), 2)), (1, 0), sigmaX=0, sigmaY=8)
    sway = (sway + random.normal(0, 1, 2)).astype(np.float32).T[:, :, None, None]
    x = (np.arange(COLUMNS, dtype=np.float32) - COLUMNS / 2 - sway[0]) / speaker.mouth
    y = (np.arange(ROWS, dtype=np.float32)[:, None] - ROWS / 2 - sway[1]) / speaker.mouth

    def inside(half_width: Array, half_height: Array) -> Array:
        return ((1 - np.hypot(x / half_width, y / half_height)) * half_height + 0.5).clip(0, 1)

    lips, gap = inside(14 + 11 * width, 5 + 10 * opening), inside(8 + 11 * width, 0.5 + 10 * opening)
    shade = 1 - 0.3 * lips - gap * (0.55 - 0.9 * teeth * (2 - 4 * opening - y).clip(0, 1))
    grain = 3 * random.standard_normal(shade.shape, dtype=np.float32)
    return (speaker.skin * shade + grain).clip(0, 255).astype(np.uint8)


def _write_video(path: Path, sound: Array, pictures: Array) -> None:
    # Exact mode leaves out random identifiers, so the same speaker is always the same bytes.
    with av.open(str(path), "w", options={"fflags": "+bitexact"}) as container:
        video = container.add_stream("mpeg4", PICTURES_PER_SECOND, bit_rate=150_000)
        codec = video.codec_context
        codec.width, codec.height, codec.thread_count = COLUMNS, ROWS, 1
        audio = container.add_stream("pcm_s16le", RATE, layout="mono")
        samples = (32767 * sound.clip(-1, 1)).astype(np.int16)
        frame = av.AudioFrame.from_ndarray(samples[None], format="s16", layout="mono")
        frame.sample_rate, frame.pts = RATE, 0
        container.mux(audio.encode(frame))
        for picture in pictures:
            container.mux(video.encode(av.VideoFrame.from_ndarray(picture, format="gray")))
        container.mux(video.encode(None))
