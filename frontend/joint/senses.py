"""What the joint network is given of a recording: the sound's spectrum, the mouth's pixels, and features.

A stored network holds for these constants, so a change of one needs a new model format.
"""

import math
from collections.abc import Mapping

import numpy as np

from ...base.arrays import Array
from ...features.audio.declipping import declipped
from ...features.audio.mel import mel_powers
from ...features.audio.mfcc import conditioned
from ...features.transforms.timing import interpolate
from ...features.video.lips import Mouths
from ..extractor import DELAY, Extractor
from ..recording import Recording, Sound

# The network's steps in a second.
STEP_RATE = 25
SPECTRUM, MOUTH = "audio spectrum", "video pixels"
BANDS = 40
# In rows and columns. The network sees the middle, and training moves that about.
WHOLE_MOUTH, SEEN_MOUTH = (30, 40), (24, 32)
# Of a band's mean power: anything fainter counts as silence.
FLOOR = 1e-4

# By the input's name, its values (steps * rows_per_step(name), ...) at regular times.
Senses = dict[str, Array]


def rows_per_step(name: str) -> int:
    """Give the number of frames or pictures that one step of the network takes of an input."""
    return {SPECTRUM: 4, MOUTH: 1}.get(name, 2)


def step_count(duration: float) -> int:
    """Count the network's steps in a recording of so many seconds."""
    return max(1, math.ceil(duration * STEP_RATE))


def row_times(steps: int, rows: int) -> Array:
    """Give the times (steps * rows,) in seconds of an input that has so many rows in each step."""
    return (np.arange(steps * rows) + 0.5) / (rows * STEP_RATE)


def senses_of(extractor: Extractor, recording: Recording) -> Senses:
    """Give the network's input that comes from a stream's track, unless another stream stands for that track.

    Sound and pictures are taken as they are, and not from their front ends, as training can change only
    those afresh. A network learns fixed features by heart, so it gets them only where there is nothing else.
    """
    setup, steps = extractor.setup, step_count(recording.duration)
    track, delay = recording.tracks[setup.track], extractor.learned.get(DELAY, 0)
    if setup.name != setup.track:
        return {}
    if isinstance(track, Sound):
        samples = conditioned(declipped(*track), track.rate, level=1, dither=FLOOR)
        times = row_times(steps, rows_per_step(SPECTRUM)) + delay
        return {SPECTRUM: mel_powers(samples, track.rate, times, BANDS)}
    if isinstance(track, Mouths):
        return {MOUTH: _small_mouths(track, row_times(steps, rows_per_step(MOUTH)) + delay)}
    name, made = f"{setup.name} features", extractor.frames(recording)
    times = row_times(steps, rows_per_step(name)) + delay
    return {name: interpolate(made.times, made.values, times).astype(np.float32)}


def _small_mouths(mouths: Mouths, times: Array) -> Array:
    import cv2  # Slow to import.

    from ...features.video.motion import stabilised

    still = stabilised(mouths.images, margin=4, rounds=4)
    small = np.array([cv2.resize(each, WHOLE_MOUTH[::-1], interpolation=cv2.INTER_AREA) for each in still])
    pixels = interpolate(mouths.times, small.reshape(len(small), -1), times)
    return np.rint(pixels).astype(np.uint8).reshape(-1, *WHOLE_MOUTH)


def resampled(values: Array, rows: int, steps: Array) -> Array:
    """Read an input, which has so many rows in a step, at other places. steps: (rows wanted,), fractional."""
    flat = values.reshape(len(values), -1).astype(np.float32, copy=False)
    return interpolate(np.arange(len(values)) + 0.5, flat, steps * rows).reshape(-1, *values.shape[1:])


def network_input(name: str, values: Array, deviations: Mapping[str, Array]) -> Array:
    """Normalise an input within its recording, and group its rows into steps.

    Its mean is removed, which holds the microphone or the face. So a frozen picture, or any other input that
    never changes, becomes zeros, just like one that is missing. deviations: of the features' columns.
    """
    if name == SPECTRUM:
        levels = np.log(values / (values.mean(axis=0) + 1e-4 * values.mean() + 1e-20) + FLOOR)
        levels = (levels - levels.mean(axis=0)) / 2
        return levels.reshape(-1, 1, rows_per_step(name), BANDS).transpose(0, 1, 3, 2)
    if name == MOUTH:
        top, left = (np.subtract(values.shape[1:], SEEN_MOUTH) // 2).tolist()
        seen = values[:, top : top + SEEN_MOUTH[0], left : left + SEEN_MOUTH[1], None].astype(np.float32)
        seen -= seen.mean(axis=0)
        return seen / (np.sqrt(np.mean(seen**2)) + 1)
    standard = (values - values.mean(axis=0)) / deviations[name]
    return standard.reshape(-1, rows_per_step(name) * values.shape[1])
