"""Mixing channels to mono so that none cancels or drowns the speech."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array

# A channel with less than this share of the strongest one's power is dead.
DEAD = 0.01
# A channel whose correlation with the strongest is below this is wired the other way round.
OPPOSED = -0.1


class Channel(NamedTuple):
    """A part of an utterance's sound, where that is not simply all channels of its file.

    number: in its track, from 0, or None for all. file: if not the utterance's own.
    track: among the file's sound tracks, if not the default one.
    """

    number: int | None = None
    file: Path | None = None
    track: int | None = None


class Mixer:
    """Mixes channels to mono. It starts with the plain mean, and learns whether that is right."""

    def __init__(self, names: Sequence[str]) -> None:
        self.effects = np.array([name.startswith("LFE") for name in names])
        self.weights: Array | None = None
        self.count, self.sums, self.products = 0, np.zeros(len(names)), np.zeros((len(names),) * 2)

    def __call__(self, channels: Array) -> Array:
        """Mix (channels, samples) to (samples,) float32, and learn from them."""
        if len(channels) == 1:
            return channels[0]
        wide = np.nan_to_num(channels, posinf=0, neginf=0).astype(np.float64)
        self.count += wide.shape[1]
        self.sums += wide.sum(axis=1)
        self.products += wide @ wide.T
        if self.weights is not None:
            return self.weights @ channels
        return channels.sum(axis=0) / np.float32(len(channels))

    def revise(self) -> bool:
        """Choose the weights by all that was mixed so far, and tell whether the plain mean is wrong."""
        if not self.count:
            return False
        means = self.sums / self.count
        covariance = self.products / self.count - np.outer(means, means)
        power = covariance.diagonal().clip(0)
        # Some recorders number their microphones through, whatever the layout calls them.
        if power[~self.effects].max(initial=0) > DEAD**2 * power.max():
            power = np.where(self.effects, 0, power)
        strongest = power.argmax()
        opposed = covariance[strongest] < OPPOSED * np.sqrt(power * power[strongest])
        signs = np.where(opposed, -1, 1) * (power >= DEAD * power[strongest])
        if (signs == 1).all():
            self.weights = None
            return False
        self.weights = (signs * signs[signs != 0][0] / np.abs(signs).sum()).astype(np.float32)
        return True
