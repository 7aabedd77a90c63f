"""Noise to add to sound, at a stated signal-to-noise ratio."""

import math
from collections.abc import Sequence

import numpy as np

from ...base.arrays import Array

BURST_SECONDS = 0.5
BABBLE_TALKERS = 6
LOWEST_SLOPING = 100.0
# A pause is so many dB below the recording's level for so many seconds. Talkers keep their natural ones.
NOISE_PAUSES = ((30, 0.1),)
TALKER_PAUSES = ((30, 2.0), (60, 0.1))
FRAME_SECONDS = 0.01
# A recording's level is what it reaches for this long in all, so that a click does not set it.
LEVEL_SECONDS = 0.5
SUMMED_AT_ONCE = 1 << 16


def add_noise(samples: Array, noise: Array, snr: float) -> Array:
    """Add a noise to a sound of the same length, scaled to a signal-to-noise ratio of `snr` dB.

    The ratio is that of the two powers over the whole utterance. A silent sound is returned as it is.
    """
    if samples.min() == samples.max():
        return samples
    gain = math.sqrt(_power(samples - samples.mean()) / _power(noise) / 10 ** (snr / 10))
    return (samples + gain * noise).astype(np.float32, copy=False)


def white(length: int, random: np.random.Generator) -> Array:
    """Draw white Gaussian noise of variance 1, as (length,) float32.

    Box and Muller's method, on whole arrays, takes a third of the time of NumPy's own.
    """
    first, second = random.random((2, (length + 1) // 2), np.float32)
    radius, angle = np.sqrt(-2 * np.log(1 - first)), 2 * np.pi * second
    return np.concatenate([radius * np.cos(angle), radius * np.sin(angle)])[:length]


def coloured(length: int, rate: int, slope: float, random: np.random.Generator) -> Array:
    """Draw noise whose power goes as the frequency to the power `slope`, and is level below 100 Hz."""
    from scipy.fft import irfft, next_fast_len, rfft, rfftfreq  # Slow to import.

    size = next_fast_len(length, real=True)
    hertz = np.maximum(rfftfreq(size, 1 / rate), LOWEST_SLOPING).astype(np.float32)
    return irfft(rfft(white(length, random), size) * hertz ** np.float32(slope / 2), size)[:length]


def burst(length: int, rate: int, random: np.random.Generator) -> Array:
    """Draw white noise that is half a second on and half a second off.

    Its phase is random, but even a short utterance gets some of a burst.
    """
    half = round(BURST_SECONDS * rate)
    first_burst_at = int(random.integers(-half // 2, min(half, length // 2) + 1))
    is_on = _looped(np.arange(2 * half) < half, -first_burst_at % (2 * half), length)
    return white(length, random) * is_on


def taps(length: int, rate: int, random: np.random.Generator) -> Array:
    """Draw a few knocks over faint noise. Each is a coloured, ringing burst that dies away quickly."""
    sound, times = 0.003 * white(length, random), np.arange(length) / rate
    slope, hertz, fall = (
        random.uniform(-3, 0),
        np.exp(random.uniform(4.5, 8)),
        np.exp(random.uniform(-5.5, -3)),
    )
    hiss = coloured(length, rate, slope, random)
    body = hiss / np.sqrt(_power(hiss)) + random.uniform(0, 3) * np.sin(2 * np.pi * hertz * times)
    for start in random.integers(length, size=1 + random.poisson(1.5 * length / rate)):
        sound[start:] += random.uniform(0.3, 1) * body[start:] * np.exp(-times[: length - start] / fall)
    return sound


def babble(length: int, sources: Sequence[Array], random: np.random.Generator) -> Array:
    """Mix some sounds at equal power, each looped from a random start. No source may be silent throughout."""
    mixed = np.zeros(length, np.float32)
    for source in sources:
        piece = _looped(source, int(random.integers(len(source))), length)
        if piece.min() == piece.max():
            piece = _looped(source, int(np.abs(np.diff(source)).argmax()), length)
        piece = piece - piece.mean()
        if power := _power(piece):
            mixed += piece / math.sqrt(power)
    return mixed


def _looped(source: Array, start: int, length: int) -> Array:
    first = source[start : start + length]
    times, rest = divmod(length - len(first), len(source))
    return np.concatenate([first, *[source] * times, source[:rest]])


def without_pauses(samples: Array, rate: int, pauses: Sequence[tuple[float, float]]) -> Array:
    """Cut the pauses out of a recording that is to serve as noise.

    A piece taken from a pause would leave the speech clean, or be another noise made loud.
    pauses: pairs of dB and seconds. A pause stays so far below the recording's level for so long.
    """
    size = round(FRAME_SECONDS * rate)
    frames = np.concatenate([samples, samples[-1:].repeat(-len(samples) % size)]).reshape(-1, size)
    frames -= frames[:, :1].copy()
    power = np.vecdot(frames, frames) - (frames @ np.ones(size, frames.dtype)) ** 2 / size
    if not (live := np.sort(power[power > 0])[::-1]).size:
        return samples
    level = live[min(round(LEVEL_SECONDS / FRAME_SECONDS), len(live) // 4)]
    kept = np.ones(len(frames), bool)
    for depth, seconds in pauses:
        is_low, shortest = power < level / 10 ** (depth / 10), round(seconds / FRAME_SECONDS)
        if np.count_nonzero(is_low) >= shortest:
            for start, end in np.flatnonzero(np.diff(is_low, prepend=False, append=False)).reshape(-1, 2):
                kept[start:end] &= end - start < shortest
    return samples if kept.all() else samples[kept.repeat(size)[: len(samples)]]


def _power(samples: Array) -> float:
    """Give the mean square. It is summed in pieces, as float32 would drop the small terms of a long sum."""
    pieces = (samples[at : at + SUMMED_AT_ONCE] for at in range(0, len(samples), SUMMED_AT_ONCE))
    return sum(float(piece @ piece) for piece in pieces) / len(samples)
