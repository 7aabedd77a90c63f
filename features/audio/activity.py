"""Where the speech is, with no word times to go by."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...base.arrays import Array
from ...base.moments import moving_average, moving_maximum
from ..transforms.lda import ClassSums, Discriminant

# Frames are averaged over so many seconds, and their movement over so many, to bridge a stop's closure.
SHAPE_SECONDS, MOVEMENT_SECONDS = 0.1, 0.3
# The first guess at silence is this share of each end of an utterance.
EDGE_SHARE = 0.1
ROUNDS = 3
SHRINKAGE = 1.0

# In Hz: bands wide enough for noise to be even in each.
BAND_EDGES = (250, 600, 1100, 1800, 2800, 4000)
WINDOW_SECONDS = 0.032
# A click is over in fewer than half of so many windows, and a syllable is not.
WINDOWS_IN_A_SYLLABLE = 7
# In dB. Steady noise swings by up to 4, and speech 10 dB below white noise by 6 or more.
LEAST_SWING = 6.0
SHORTEST_STEADY_SECONDS, SECONDS_AT_ONCE = 0.5, 60
# In dB: a syllable rises so far above the background, and holds its level so near to its peak.
SYLLABLES_SWING, SYLLABLES_FALL = 12.0, 5.0


class SpeechFinder:
    """Tells speech from silence by a linear discriminant, which it learns without labels from any features.

    It starts by taking the utterances' edges for silence, and then learns from its own decisions. For sound
    it comes to weigh mainly the loudness, and for lips the movement.
    utterances: each call gives every utterance's features (frames, columns).
    """

    def __init__(self, utterances: Callable[[], Iterable[Array]], frame_rate: float) -> None:
        self.frame_rate = frame_rate
        self._direction: Array | None = None
        for _ in range(ROUNDS):
            sums = None
            for cues in map(self._cues, utterances()):
                sums = sums or ClassSums.empty(2, cues.shape[1])
                sums.add(cues, self._decide(cues).astype(int))
            assert sums
            found = Discriminant(sums)
            direction = found.directions(1, SHRINKAGE)[:, 0]
            self._direction = direction * np.sign((found.means[-1] - found.means[0]) @ direction)

    def is_speech(self, frames: Array) -> Array:
        """Tell which of an utterance's frames (frames, columns) hold speech, as (frames,) bool."""
        return self._decide(self._cues(frames))

    def _cues(self, frames: Array) -> Array:
        speed = np.linalg.norm(np.diff(frames, axis=0, prepend=frames[:1]), axis=1, keepdims=True)
        shape = moving_average(frames, round(SHAPE_SECONDS * self.frame_rate))
        return np.hstack([shape, moving_average(speed, round(MOVEMENT_SECONDS * self.frame_rate))])

    def _decide(self, cues: Array) -> Array:
        if self._direction is None:
            return np.abs(np.linspace(-0.5, 0.5, len(cues))) < 0.5 - EDGE_SHARE
        return above_midpoint(cues @ self._direction)


def above_midpoint(values: Array) -> Array:
    """Split values into two clusters by k-means, and mark those of the higher, as (values,) bool.

    Where all values are equal, all are marked.
    """
    high = values > values.mean()
    for _ in range(10):
        if high.all() or not high.any():
            return np.ones(len(values), bool)
        high = values > (values[high].mean() + values[~high].mean()) / 2
    return high


def is_steady(samples: Array, rate: int) -> bool:
    """Tell whether no band of the sound ever rises above its usual level, as in silence, hiss or hum."""
    if (parts := len(samples) // (SECONDS_AT_ONCE * rate)) > 1:
        return all(is_steady(part, rate) for part in np.array_split(samples, parts + 1))
    live = np.trim_zeros(samples)
    if len(live) < SHORTEST_STEADY_SECONDS * rate:
        return not len(live) or bool(live.min() == live.max())
    held = _held(_band_levels(live, rate))
    return bool((held.max(axis=0) - np.percentile(held, 20, axis=0)).max() < LEAST_SWING)


def has_a_syllable(samples: Array, rate: int, start: float, end: float) -> bool:
    """Tell whether the sound between two times, in seconds, rises far above its background and stays there.

    That is so of any voice. Babble does not rise so far, and a tap dies away at once. A recording that is too
    short to show its background gets the benefit of the doubt.
    """
    if len(samples) < SHORTEST_STEADY_SECONDS * rate:
        return True
    levels = _band_levels(samples, rate)
    held, reach = _held(levels), WINDOWS_IN_A_SYLLABLE // 2
    peaks = moving_maximum(levels, 2 * WINDOWS_IN_A_SYLLABLE)[reach:-reach]
    is_syllable = (held > np.percentile(held, 20, axis=0) + SYLLABLES_SWING) & (held > peaks - SYLLABLES_FALL)
    times = (np.arange(len(held)) + reach + 1) * WINDOW_SECONDS / 2
    return bool(is_syllable[(times >= start) & (times <= end)].any())


def _band_levels(samples: Array, rate: int) -> Array:
    """Give the level of each band in dB, as (windows, bands). The windows overlap by half."""
    from scipy.fft import rfft  # Slow to import.

    size = round(WINDOW_SECONDS * rate)
    windows = sliding_window_view(samples - samples.mean(), size)[:: size // 2]
    edges = np.array([edge * size // rate for edge in BAND_EDGES if 2 * edge <= rate])
    powers = np.abs(rfft(windows * np.hanning(size).astype(np.float32))[:, : edges[-1]]) ** 2
    return 10 * np.log10(np.add.reduceat(powers, edges[:-1], axis=1) + 1e-30)


def _held(levels: Array) -> Array:
    """Give the running median over a syllable's length, which a click does not move."""
    return np.sort(sliding_window_view(levels, WINDOWS_IN_A_SYLLABLE, axis=0))[
        :, :, WINDOWS_IN_A_SYLLABLE // 2
    ]
