"""Applying a condition to a recording, the same way whatever else is run."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from ..base.arrays import Array
from ..base.errors import AvfuseError
from ..base.seeds import generator
from ..features.lips import Mouths
from ..features.noise import (
    BABBLE_TALKERS,
    NOISE_PAUSES,
    TALKER_PAUSES,
    add_noise,
    babble,
    burst,
    white,
    without_pauses,
)
from ..features.video_faults import damage
from .conditions import Condition
from .signals import Recording


class Degrader:
    """talkers: the training utterances that babble is mixed from; sound_of reads one."""

    def __init__(
        self,
        condition: Condition,
        seed: int,
        rate: int,
        talkers: Sequence[str] = (),
        sound_of: Callable[[str], Array] | None = None,
    ) -> None:
        self.condition, self.seed, self.rate = condition, seed, rate
        self.talkers, self.sound_of = talkers, sound_of

    def __call__(self, utterance: str, recording: Recording) -> Recording:
        condition, changed = self.condition, dict(recording)
        if condition.snr is not None and "audio" in recording:
            random = generator(self.seed, utterance, condition.noise, condition.snr)
            added = self._noise(len(recording["audio"]), random)
            changed["audio"] = add_noise(recording["audio"], added, condition.snr)
        if condition.video != "clean" and "video" in recording:
            start, end = (
                np.multiply(condition.part, recording["duration"]) if condition.part else (-np.inf, np.inf)
            )
            mouths = Mouths(recording["video.times"], recording["video"])
            random = generator(self.seed, utterance, "video", condition.video)
            changed["video"] = damage(mouths, condition.video, start, end, random).images
        return changed

    def _noise(self, length: int, random: np.random.Generator) -> Array:
        if self.condition.noise == "white":
            return white(length, random)
        if self.condition.noise == "burst":
            return burst(length, self.rate, random)
        if self.condition.source:
            return babble(length, [self._source], random)
        chosen = random.choice(len(self.talkers), BABBLE_TALKERS, replace=len(self.talkers) < BABBLE_TALKERS)
        return babble(length, [self._talk(index) for index in chosen], random)

    def _talk(self, index: int) -> Array:
        """That talker's sound or, if it is silent, the next one's."""
        assert self.sound_of
        for step in range(len(self.talkers)):
            samples = self.sound_of(self.talkers[(index + step) % len(self.talkers)])
            if np.ptp(samples):
                return without_pauses(samples, self.rate, TALKER_PAUSES)
        raise AvfuseError(
            "babble: all the training recordings are silent.\nGive a recording of the noise as source."
        )

    @cached_property
    def _source(self) -> Array:
        from ..features.containers import MediaFault
        from ..features.sound import read_sound

        assert self.condition.source
        try:
            samples = read_sound(self.condition.source, self.rate)
        except MediaFault as fault:
            raise AvfuseError(f"{self.condition.source}: {fault}") from None
        if not np.ptp(samples):
            raise AvfuseError(f"{self.condition.source}: it is silent.\nGive a recording of the noise.")
        return without_pauses(samples, self.rate, NOISE_PAUSES)


def one_for_each(
    conditions: Sequence[Condition], seed: int, rate: int
) -> Callable[[str, Recording], Recording]:
    """For training: each utterance gets one of the conditions, drawn by its id."""
    degraders = [Degrader(condition, seed, rate) for condition in conditions]

    def degrade(utterance: str, recording: Recording) -> Recording:
        index = generator(seed, utterance, "training").integers(len(degraders)) if len(degraders) > 1 else 0
        return degraders[index](utterance, recording)

    return degrade
