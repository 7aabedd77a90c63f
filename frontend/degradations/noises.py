"""Noises that are added to the sound."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Annotated

import numpy as np
from annotated_types import Interval
from numpy.random import Generator

from ...base.arrays import Array
from ...base.errors import AvfuseError
from ...features.audio import noise
from ...features.media.suffixes import SOUND_SUFFIXES
from ..degradation import degradation
from ..recording import Sound

NOISE_SUFFIXES = (*SOUND_SUFFIXES, ".wma", ".mp4")
NOISES_KEPT = 32
# Of the power's logarithm over the frequency's: from rumble to hiss.
SLOPES = (-2.0, 0.5)


@degradation("white", strikes="audio")
def white(sound: Sound, snr: float, random: Generator) -> Array:
    """Add white Gaussian noise to the sound, at this signal-to-noise ratio in dB."""
    return noise.add_noise(sound.samples, noise.white(len(sound.samples), random), snr)


@degradation("coloured", strikes="audio")
def coloured(
    sound: Sound, snr: float, random: Generator, slope: Annotated[float, Interval(ge=-4, le=4)] | None = None
) -> Array:
    """Add noise whose power goes as the frequency to the power `slope`, so that -1 is pink.

    Without a slope, each utterance draws its own.
    """
    slope = random.uniform(*SLOPES) if slope is None else slope
    return noise.add_noise(sound.samples, noise.coloured(len(sound.samples), sound.rate, slope, random), snr)


@degradation("burst", strikes="audio")
def burst(sound: Sound, snr: float, random: Generator) -> Array:
    """Add white noise that is on for half a second and off for half a second, in turn."""
    return noise.add_noise(sound.samples, noise.burst(len(sound.samples), sound.rate, random), snr)


@degradation("recorded", strikes="audio")
@dataclass
class Recorded:
    """Adds a recorded noise. source: a sound file, or a folder from which each utterance draws one."""

    source: Path

    def __call__(self, sound: Sound, snr: float, random: Generator) -> Array:
        path = self._files[random.integers(len(self._files)) if len(self._files) > 1 else 0]
        return _mixed(sound, [self._read(path, sound.rate)], snr, random)

    def __post_init__(self) -> None:
        self._read = lru_cache(NOISES_KEPT)(_read_noise)

    @cached_property
    def _files(self) -> list[Path]:
        if not self.source.is_dir():
            return [self.source]
        named = (path for path in self.source.rglob("*") if path.suffix.lower() in NOISE_SUFFIXES)
        if files := sorted(path for path in named if path.is_file() and not path.name.startswith(".")):
            return files
        raise AvfuseError(
            f"{self.source}: it holds no sound files.\nGive a folder of noises, such as WAV files."
        )


@degradation("babble", strikes="audio")
@dataclass
class Babble:
    """Adds babble: the sum of `voices` training utterances, or else the recording or folder `source`."""

    source: Path | None = None
    voices: Annotated[int, Interval(ge=1, le=100)] = noise.BABBLE_TALKERS

    def __post_init__(self) -> None:
        self._recorded = Recorded(self.source) if self.source else None

    def __call__(self, sound: Sound, snr: float, random: Generator, talkers: Sequence[Array]) -> Array:
        if self._recorded:
            return self._recorded(sound, snr, random)
        chosen = chosen_talkers(len(talkers), self.voices, random)
        return _mixed(sound, [_talk(talkers, index, sound.rate) for index in chosen], snr, random)


@degradation("talker", strikes="audio")
@dataclass
class Talker(Babble):
    """Adds one competing talker, which is babble of a single voice."""

    voices: Annotated[int, Interval(ge=1, le=100)] = 1


def chosen_talkers(talkers: int, voices: int, random: Generator) -> list[int]:
    """Draw the numbers of so many voices among the talkers. None comes twice, unless they are too few."""
    return random.choice(talkers, voices, replace=talkers < voices).tolist()


def _mixed(sound: Sound, sources: Sequence[Array], snr: float, random: Generator) -> Array:
    return noise.add_noise(sound.samples, noise.babble(len(sound.samples), sources, random), snr)


def _talk(talkers: Sequence[Array], index: int, rate: int) -> Array:
    """Give a talker's sound without its long pauses or, if that sound is silent, the next talker's."""
    for step in range(len(talkers)):
        if np.ptp(samples := talkers[(index + step) % len(talkers)]):
            return noise.without_pauses(samples, rate, noise.TALKER_PAUSES)
    raise AvfuseError(
        "babble: all the training recordings are silent.\nGive a recording of the noise as source."
    )


def _read_noise(path: Path, rate: int) -> Array:
    from ...features.media.containers import MediaFault  # PyAV is slow to import.
    from ...features.media.sound import read_sound

    try:
        samples = read_sound(path, rate)
    except MediaFault as fault:
        raise AvfuseError(f"{path}: {fault}") from None
    if not np.ptp(samples):
        raise AvfuseError(f"{path}: it is silent.\nGive a recording of the noise.")
    return noise.without_pauses(samples, rate, noise.NOISE_PAUSES)
