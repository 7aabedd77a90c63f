"""GRID's sentences, and long takes that are made by joining them, with the true times of their words."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from media_files import write_media

from avfuse.features.media.sound import read_sound

RATE, SECONDS, TICKS = 16_000, 3, 25_000
Timed = tuple[str, float, float]


class Sentence(NamedTuple):
    path: Path
    words: list[Timed]

    @property
    def sound(self) -> np.ndarray:
        samples = read_sound(self.path, RATE)[: SECONDS * RATE]
        return np.pad(samples, (0, SECONDS * RATE - len(samples)), "reflect")

    @property
    def row(self) -> tuple[str, Path, Path, str]:
        return self.path.stem, self.path, self.path, text_of(self.words)


def sentences_of(grid: Path) -> list[Sentence]:
    """In a fixed random order."""
    found = []
    for path in sorted((grid / "s1").glob("*.mp4")):
        lines = map(str.split, (grid / f"alignments/s1/{path.stem}.align").read_text().splitlines())
        words = [(word, int(a) / TICKS, int(b) / TICKS) for a, b, word in lines if word not in ("sil", "sp")]
        found.append(Sentence(path, words))
    return [found[at] for at in np.random.default_rng(0).permutation(len(found))]


def text_of(words: Iterable[Timed]) -> str:
    return " ".join(word for word, _, _ in words)


def joined_words(sentences: Sequence[Sentence]) -> list[Timed]:
    return [
        (word, start + SECONDS * number, end + SECONDS * number)
        for number, sentence in enumerate(sentences)
        for word, start, end in sentence.words
    ]


def write_take(stem: Path, sentences: Sequence[Sentence]) -> tuple[str, Path, Path, str]:
    """Write the sound and, without encoding them again, the pictures. Returns the take's row of a list."""
    sound = write_media(stem.with_suffix(".wav"), sound=np.concatenate([each.sound for each in sentences]))
    with av.open(stem.with_suffix(".mp4"), "w") as take:
        for number, sentence in enumerate(sentences):
            with av.open(sentence.path) as clip:
                video = clip.streams.video[0]
                track = take.streams[0] if number else take.add_stream_from_template(video)
                shift = round(number * SECONDS / video.time_base)
                for packet in (packet for packet in clip.demux(video) if packet.size):
                    packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, track
                    take.mux(packet)
    return stem.name, sound, stem.with_suffix(".mp4"), text_of(joined_words(sentences))


def write_list(path: Path, rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "audio", "video", "text"), *rows])


def rows_of(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
