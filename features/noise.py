"""Noise to add to sound, at a stated signal-to-noise ratio."""

from collections.abc import Sequence

import numpy as np

from ..base.arrays import Array

BURST_SECONDS = 0.5
BABBLE_TALKERS = 6


def add_noise(samples: Array, noise: Array, snr: float) -> Array:
    """snr: in dB, of the two powers over the whole utterance."""
    if not noise.any():
        return samples
    gain = np.sqrt(samples.var(dtype=np.float64) / _power(noise) / 10 ** (snr / 10))
    return (samples + gain * noise).astype(np.float32)


def white(length: int, random: np.random.Generator) -> Array:
    return random.standard_normal(length, dtype=np.float32)


def burst(length: int, rate: int, random: np.random.Generator) -> Array:
    """White noise, half a second on and half off, from a random phase that lets some through."""
    half = round(BURST_SECONDS * rate)
    first_burst_at = random.integers(-half // 2, min(half, length // 2) + 1)
    return white(length, random) * ((np.arange(length) - first_burst_at) % (2 * half) < half)


def babble(length: int, sources: Sequence[Array], random: np.random.Generator) -> Array:
    """The sources at equal power, each looped from a random start."""
    mixed = np.zeros(length, np.float32)
    for source in sources:
        piece = source.take(random.integers(len(source)) + np.arange(length), mode="wrap")
        piece = piece - piece.mean()
        if piece.any():
            mixed += piece / np.sqrt(_power(piece))
    return mixed


def _power(samples: Array) -> float:
    return float(np.mean(np.square(samples), dtype=np.float64))
