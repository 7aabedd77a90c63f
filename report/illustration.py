"""One utterance on its way through the recogniser, as figures and pages get it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..base.arrays import Array

DECIBELS_SHOWN = 70
MOST_COLUMNS = 4000

# Each word with its start and end, in seconds.
Words = Sequence[tuple[str, float, float]]


@dataclass(frozen=True)
class Illustration:
    """sound: samples and their rate. mouths: times and crops. heard: by method.

    said: the reference, and timing: where its times are from. entropy: (frames,) by stream.
    weights: (frames, streams), by the methods that work through them. Frames are at `times`.
    """

    title: str
    duration: float
    sound: tuple[Array, int] | None
    mouths: tuple[Array, Array] | None
    times: Array
    entropy: Mapping[str, Array]
    weights: Mapping[str, Array]
    said: Words
    timing: str
    heard: Mapping[str, Words]

    def spectrogram(self, start: float, end: float) -> Array:
        """(frequencies, times) from 0 for silence to 1 for the loudest, the highest frequency first."""
        assert self.sound
        samples, rate = self.sound
        size = round(0.02 * rate)
        padded = np.pad(samples[round(start * rate) : round(end * rate)], size // 2 + 1)
        step = max(size // 4, len(padded) // MOST_COLUMNS)
        windows = np.lib.stride_tricks.sliding_window_view(padded, size)[::step]
        level = 20 * np.log10(np.abs(np.fft.rfft(windows * np.hanning(size))).T + 1e-9)
        return (1 + (level[::-1] - max(level.max(), -100)) / DECIBELS_SHOWN).clip(0, 1)

    def mouths_between(self, start: float, end: float, count: int) -> Array:
        """(count, rows, columns): the crops in the middle of so many equal stretches."""
        assert self.mouths
        times, images = self.mouths
        wanted = start + (np.arange(count) + 0.5) * (end - start) / count
        return images[np.abs(times[:, None] - wanted).argmin(axis=0)]


@dataclass(frozen=True)
class Inspection:
    """state_names: each state's word or phone, and its number. spellings: those that each word is made of.

    best_states: (frames,) by stream. preferences: for each wrong text, by stream, its log likelihood less
    that of the reference.
    """

    shown: Illustration
    about: str
    warnings: Sequence[str]
    state_names: Sequence[tuple[str, int]]
    spellings: Mapping[str, Collection[str]]
    best_states: Mapping[str, Array]
    preferences: Mapping[tuple[str, ...], Mapping[str, float]]
