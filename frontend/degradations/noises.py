"""Noises that are added to the sound."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.random import Generator

from ...base.arrays import Array
from ...base.errors import AvfuseError
from ...features import noise
from ..degradation import degradation
from ..recording import Sound


@degradation("white", strikes="audio")
def white(sound: Sound, snr: float, random: Generator) -> Array:
    return noise.add_noise(sound.samples, noise.white(len(sound.samples), random), snr)


@degradation("burst", strikes="audio")
def burst(sound: Sound, snr: float, random: Generator) -> Array:
    return noise.add_noise(sound.samples, noise.burst(len(sound.samples), sound.rate, random), snr)


@degradation("babble", strikes="audio")
@dataclass
class Babble:
    """source: a recording of the noise. Without one, training utterances are mixed."""

    source: Path | None = None
    _samples: Array | None = field(default=None, init=False)

    def __call__(self, sound: Sound, snr: float, random: Generator, talkers: Sequence[Array]) -> Array:
        if self.source:
            if self._samples is None:
                self._samples = _read_noise(self.source, sound.rate)
            sources = [self._samples]
        else:
            count = noise.BABBLE_TALKERS
            chosen = random.choice(len(talkers), count, replace=len(talkers) < count)
            sources = [_talk(talkers, index, sound.rate) for index in chosen]
        return noise.add_noise(sound.samples, noise.babble(len(sound.samples), sources, random), snr)


def _talk(talkers: Sequence[Array], index: int, rate: int) -> Array:
    """That talker's sound or, if it is silent, the next one's."""
    for step in range(len(talkers)):
        if np.ptp(samples := talkers[(index + step) % len(talkers)]):
            return noise.without_pauses(samples, rate, noise.TALKER_PAUSES)
    raise AvfuseError(
        "babble: all the training recordings are silent.\nGive a recording of the noise as source."
    )


def _read_noise(path: Path, rate: int) -> Array:
    from ...features.containers import MediaFault  # PyAV is slow to import.
    from ...features.sound import read_sound

    try:
        samples = read_sound(path, rate)
    except MediaFault as fault:
        raise AvfuseError(f"{path}: {fault}") from None
    if not np.ptp(samples):
        raise AvfuseError(f"{path}: it is silent.\nGive a recording of the noise.")
    return noise.without_pauses(samples, rate, noise.NOISE_PAUSES)
