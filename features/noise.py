"""Noise to add to sound, at a stated signal-to-noise ratio."""

from collections.abc import Sequence

import numpy as np

from ..base.arrays import Array

BURST_SECONDS = 0.5
BABBLE_TALKERS = 6
LOWEST_SLOPING = 100.0
# A pause is so many dB below the recording's level for so many seconds. Talkers keep their natural ones.
NOISE_PAUSES = ((30, 0.1),)
TALKER_PAUSES = ((30, 2.0), (60, 0.1))
FRAME_SECONDS = 0.01
# A recording's level is what it reaches for this long in all, so that a click does not set it.
LEVEL_SECONDS = 0.5


def add_noise(samples: Array, noise: Array, snr: float) -> Array:
    """snr: in dB, of the two powers over the whole utterance."""
    power = samples.var(dtype=np.float64)
    if not power:
        return samples
    gain = np.sqrt(power / _power(noise) / 10 ** (snr / 10))
    return (samples + gain * noise).astype(np.float32)


def white(length: int, random: np.random.Generator) -> Array:
    return random.standard_normal(length, dtype=np.float32)


def coloured(length: int, rate: int, slope: float, random: np.random.Generator) -> Array:
    """Its power goes as the frequency to the `slope`, and is level below those that speech has."""
    hertz = np.maximum(np.fft.rfftfreq(length, 1 / rate), LOWEST_SLOPING)
    return np.fft.irfft(np.fft.rfft(white(length, random)) * hertz ** (slope / 2), length).astype(np.float32)


def burst(length: int, rate: int, random: np.random.Generator) -> Array:
    """White noise, half a second on and half off, from a random phase that lets some through."""
    half = round(BURST_SECONDS * rate)
    first_burst_at = random.integers(-half // 2, min(half, length // 2) + 1)
    return white(length, random) * ((np.arange(length) - first_burst_at) % (2 * half) < half)


def taps(length: int, rate: int, random: np.random.Generator) -> Array:
    """A few knocks over faint noise: each a burst of one colour, with a ringing, that dies away quickly."""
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
    """The sources at equal power, each looped from a random start. None may be silent throughout."""
    mixed = np.zeros(length, np.float32)
    for source in sources:
        piece = source.take(random.integers(len(source)) + np.arange(length), mode="wrap")
        if not np.ptp(piece):
            piece = source.take(np.abs(np.diff(source)).argmax() + np.arange(length), mode="wrap")
        piece = piece - piece.mean()
        if piece.any():
            mixed += piece / np.sqrt(_power(piece))
    return mixed


def without_pauses(samples: Array, rate: int, pauses: Sequence[tuple[float, float]]) -> Array:
    """Noise cut from a pause would leave the speech clean, or be another noise made loud."""
    size = round(FRAME_SECONDS * rate)
    frames = np.pad(samples, (0, -len(samples) % size), "edge").reshape(-1, size)
    power = (frames - frames[:, :1]).var(axis=1)
    if not (live := np.sort(power[power > 0])[::-1]).size:
        return samples
    level = live[min(round(LEVEL_SECONDS / FRAME_SECONDS), len(live) // 4)]
    kept = np.ones(len(frames), bool)
    for depth, seconds in pauses:
        edges = np.flatnonzero(np.diff(power < level / 10 ** (depth / 10), prepend=False, append=False))
        for start, end in edges.reshape(-1, 2).tolist():
            if end - start >= round(seconds / FRAME_SECONDS):
                kept[start:end] = False
    return samples if kept.all() else samples[kept.repeat(size)[: len(samples)]]


def _power(samples: Array) -> float:
    return float(np.mean(np.square(samples), dtype=np.float64))
