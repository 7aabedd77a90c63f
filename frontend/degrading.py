"""Applying a condition to a recording, the same way whatever else is run."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..base.errors import AvfuseError
from ..base.parts import DEGRADATIONS, Instance
from ..base.seeds import generator
from ..features.audio.transmission import convolved, delayed, room_response, telephone
from ..features.audio.voices import warped
from ..features.video.lips import Mouths
from .conditions import Condition
from .degradations.noises import chosen_talkers
from .recording import Recording, Sound


class Degrader:
    """Applies one condition to recordings. The utterance's id and the seed decide all that is random.

    talkers: the samples of the training utterances, for a noise that is made of speech.
    """

    def __init__(self, condition: Condition, seed: int, talkers: Sequence[Array] = ()) -> None:
        self.condition, self.seed, self.talkers = condition, seed, talkers
        self.degraded_tracks = condition.degraded_tracks
        self._by_track = {
            part.traits["strikes"]: Instance(condition.choice_of(part)) for part in condition.named_parts
        }

    def __call__(self, utterance: str, recording: Recording) -> Recording:
        condition, tracks = self.condition, dict(recording.tracks)
        if (sound := recording.sound) and "audio" in self.degraded_tracks:
            tracks["audio"] = Sound(self._heard(utterance, *sound), sound.rate)
        if (mouths := recording.mouths) and "video" in self._by_track:
            start, end = (
                np.multiply(condition.part, recording.duration) if condition.part else (-np.inf, np.inf)
            )
            affected, images = (mouths.times >= start) & (mouths.times < end), mouths.images.copy()
            if affected.any():
                random = generator(self.seed, utterance, "video", condition.video)
                part = Mouths(mouths.times[affected], images[affected])
                found = self._apply("video", part, part.images.shape, random)
                images[affected] = (
                    found if found.dtype == np.uint8 else np.rint(found).clip(0, 255).astype(np.uint8)
                )
            tracks["video"] = Mouths(mouths.times, images)
        return replace(recording, tracks=tracks)

    def _heard(self, utterance: str, samples: Array, rate: int) -> Array:
        """Degrade a sound. The noise is added in the room, and goes down the line with the speech."""
        condition = self.condition
        if condition.voice:
            change = generator(self.seed, utterance, "voice").uniform(-condition.voice, condition.voice)
            samples = warped(samples, rate, np.exp(change))
        if condition.offset:
            samples = delayed(samples, rate, condition.offset)
        if condition.reverb:
            random = generator(self.seed, utterance, "reverb")
            samples = convolved(samples, room_response(rate, condition.reverb, random))
        if "audio" in self._by_track:
            random = _noise_generator(condition, self.seed, utterance)
            samples = self._apply("audio", Sound(samples, rate), samples.shape, random)
        return telephone(samples, rate) if condition.channel else samples.astype(np.float32, copy=False)

    def _apply(
        self, name: str, track: Sound | Mouths, shape: tuple[int, ...], random: np.random.Generator
    ) -> Array:
        degrade = self._by_track[name]
        found = np.asarray(degrade(track, random=random, snr=self.condition.snr, talkers=self.talkers))
        if found.shape != shape or not (degrade.part.is_built_in or np.isfinite(found).all()):
            raise AvfuseError(
                f"{degrade.part} returned the shape {found.shape}, or NaN.\n"
                f"Return numbers of the shape {shape}."
            )
        return found


def competing_talker(condition: Condition, seed: int, utterance: str, talkers: int) -> int | None:
    """Tell which of so many talkers a `Degrader` adds to an utterance. None unless it adds just one."""
    part = DEGRADATIONS.get(condition.noise) if condition.needs_talkers else None
    if not (part and part.is_built_in and condition.choice_of(part).settings["voices"] == 1):
        return None
    return chosen_talkers(talkers, 1, _noise_generator(condition, seed, utterance))[0]


def _noise_generator(condition: Condition, seed: int, utterance: str) -> np.random.Generator:
    return generator(seed, utterance, condition.noise, condition.snr)


class Copy(NamedTuple):
    """One degraded copy of the training utterances. number: its place among the copies, which seeds it."""

    number: int
    condition: Condition


def numbered_copies(conditions: Sequence[Condition]) -> list[Copy | None]:
    """List a training utterance's versions: None for itself, then a copy for each condition."""
    return [None, *(Copy(number, condition) for number, condition in enumerate(conditions, 1))]


def training_degrader(
    conditions: Sequence[Condition], copy: Copy | None, seed: int
) -> Callable[[str, Recording], Recording]:
    """Make the function that degrades a training recording, given its utterance's id.

    Each utterance gets one of the conditions, drawn by its id. A copy then gets the copy's condition as well.
    """
    degraders = [Degrader(condition, seed) for condition in conditions]
    degrade_copy = Degrader(copy.condition, seed) if copy else None

    def degrade(utterance: str, recording: Recording) -> Recording:
        index = generator(seed, utterance, "training").integers(len(degraders)) if len(degraders) > 1 else 0
        recording = degraders[index](utterance, recording)
        return degrade_copy(f"{utterance} {copy.number}", recording) if copy and degrade_copy else recording

    return degrade
