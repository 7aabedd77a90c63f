"""From a recording to one stream's features: its front end, then the steps that all streams share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..base.arrays import Array
from ..base.errors import AvfuseError
from ..base.lazy import LazyList
from ..base.linear import transformed
from ..base.moments import Moments
from ..base.parts import Choice, Instance, Learned
from ..features.audio.mfcc import balanced_mean
from ..features.transforms.deltas import spliced, with_deltas
from ..features.transforms.timing import interpolate
from ..features.video.lips import Mouths
from .front_end import as_frames
from .recording import Frames, Recording, Sound
from .settings import SPEECH, Clock, Splice, Streams

# Among a stream's learned arrays: the LDA (columns, width), and the held-out information that it keeps.
PROJECTION, INFORMATION = "lda.projection", "lda.information"
# For compensation: the mean (cepstra,) of what was removed from the training utterances.
CHANNEL = "compensation.channel"
# The seconds by which the stream came after the words' times in the training corpus, if it did.
DELAY = "timing.delay"
# What a pretrained network gave in training for a test signal (columns,).
RESPONSE = "pretrained.response"
# The share by which that may differ. Other processors differ by far less, and other layers by far more.
RESPONSE_TOLERANCE = 0.01
# A speaker's: the mean and deviation (columns,) before the LDA, and the fMLLR (width, width + 1) after it.
MEAN, DEVIATION, TRANSFORM = "speaker.mean", "speaker.deviation", "speaker.transform"


@dataclass(frozen=True)
class FrontEndSetup:
    """All that a front end's output depends on, but for what it learns. choice: the front end itself."""

    track: str
    choice: Choice
    clock: Clock
    remove_mean: bool | str
    is_compensated: bool


@dataclass(frozen=True)
class StreamSetup(FrontEndSetup):
    """All that one stream's features depend on, but for what it learns. The fields are as in `Stream`."""

    name: str
    unit_variance: bool
    deltas: bool
    delta_window: int
    splice: Splice | str | None

    @classmethod
    def of(cls, streams: Streams, name: str) -> "StreamSetup":
        """Gather the setup of the stream of that name."""
        own = streams.all_streams()[name]
        first = streams.tracks[name], own.choice, streams.clock, own.remove_mean, own.is_compensated
        return cls(*first, name, own.unit_variance, own.deltas, own.delta_window, own.splice)

    @property
    def front_end(self) -> FrontEndSetup:
        """The part of the setup that the front end alone depends on."""
        return FrontEndSetup(self.track, self.choice, self.clock, self.remove_mean, self.is_compensated)

    @property
    def section(self) -> str:
        """Give the dotted key of its settings in a recipe."""
        return self.name if self.name in ("audio", "video") else f"streams.{self.name}"


class FrontEnd:
    """A front end at work, with the arrays that it has learned."""

    def __init__(self, setup: FrontEndSetup, learned: Learned | None = None) -> None:
        self._front_end, self._track = Instance(setup.choice, learned), setup.track
        self._offered = {
            "frame_rate": setup.clock.frame_rate,
            "first_time": setup.clock.first_time,
            "remove_mean": bool(setup.remove_mean),
            "c0": setup.is_compensated,
        }

    def frames(self, recording: Recording) -> Frames:
        """Give what the front end alone makes of a recording."""
        track = recording.tracks[self._track]
        return as_frames(self._front_end(track, **self._offered), track, self._front_end.part)


class Extractor(FrontEnd):
    """Makes one stream's features of recordings. learned: the stream's arrays, by the names above."""

    def __init__(self, setup: StreamSetup, learned: Learned | None = None) -> None:
        super().__init__(setup, learned)
        self.setup, self.learned = setup, learned or {}
        self._is_checked = RESPONSE not in self.learned

    def learn_front_end(self, recordings: Sequence[Recording], **labels: Any) -> dict[str, Array]:
        """Give the arrays that the front end itself learns from a training side, or is later checked by.

        labels: further inputs that its `learn` may name.
        """
        if self.setup.choice.name == "pretrained":
            return {RESPONSE: self._response()}
        if not self._front_end.part.learns:
            return {}
        tracks = LazyList(lambda at: recordings[at].tracks[self._track], range(len(recordings)))
        return self._front_end.learn(tracks, **self._offered, **labels)

    def features(self, recording: Recording) -> Array:
        """Make the stream's features (frames, width) of a recording, as float32 at the clock's times."""
        return self.reduced(self.unreduced(self.frames(recording), recording.duration))

    def frames(self, recording: Recording) -> Frames:
        """Give the front end's output for a recording. A pretrained network is first checked, once."""
        if not self._is_checked:
            self._check_response()
        return super().frames(recording)

    def _response(self) -> Array:
        """Give the front end's mean frame for a fixed sweep, or for fixed stripes."""
        sweep = np.sin(np.arange(16_000) ** 2 / 16_000).astype(np.float32)
        stripes = (128 + 100 * sweep[: 2 * 48 * 64]).astype(np.uint8).reshape(2, 48, 64)
        track = Sound(sweep, 16_000) if self.setup.track == "audio" else Mouths(np.arange(2.0), stripes)
        return self._front_end(track, **self._offered).values.mean(axis=0)

    def _check_response(self) -> None:
        then, now = self.learned[RESPONSE], self._response()
        if then.shape != now.shape or np.linalg.norm(now - then) > RESPONSE_TOLERANCE * np.linalg.norm(then):
            raise AvfuseError(
                f"{self.setup.choice.settings['model']}: it no longer gives the states that the "
                f"{self.setup.name} was trained on.\n"
                "Put back its weights and the version of transformers in versions.json, or train again."
            )
        self._is_checked = True

    def removed_mean(self, made: Frames) -> Array:
        """Give the mean (columns,) that is taken from each frame. In cepstra it stands for the channel."""
        if not self.setup.remove_mean:
            return np.zeros_like(made.values[0])
        if made.loudness is None:
            return made.values.mean(axis=0)
        return balanced_mean(made.values, made.loudness, 1.0 if self.setup.remove_mean == SPEECH else 0.5)

    def statics(self, made: Frames, duration: float) -> Array:
        """Normalise the front end's output within its utterance, and interpolate it at the clock's times."""
        values = made.values - self.removed_mean(made)
        if self.setup.unit_variance:
            values = values / np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), 1)
        times = made.times - self.learned.get(DELAY, 0)
        return interpolate(times, values, self.setup.clock.times(duration)).astype(np.float32, copy=False)

    def unreduced(self, made: Frames, duration: float) -> Array:
        """Give the statics with their context, which is their derivatives or their spliced neighbours."""
        settings, frames = self.setup, self.statics(made, duration)
        if isinstance(settings.splice, Splice):
            return spliced(frames, settings.splice.offsets(self.setup.clock.frame_rate))
        return with_deltas(frames, settings.delta_window) if settings.deltas else frames

    def projected(self, frames: Array) -> Array:
        """Normalise unreduced frames for their speaker, and apply the LDA and MLLT."""
        if MEAN in self.learned:
            check_width(self.setup.name, frames, len(self.learned[MEAN]))
            frames = (frames - self.learned[MEAN]) / self.learned[DEVIATION]
        if PROJECTION in self.learned:
            check_width(self.setup.name, frames, len(self.learned[PROJECTION]))
            frames = frames @ self.learned[PROJECTION]
        return frames

    def reduced(self, frames: Array) -> Array:
        """Apply to unreduced frames all that was learned: `projected`, and then a speaker's fMLLR."""
        frames = self.projected(frames)
        return transformed(frames, self.learned[TRANSFORM]) if TRANSFORM in self.learned else frames


def speaker_normalisation(
    own: Moments, usual: Learned, prior_frames: float, trust: float = 1.0
) -> dict[str, Array]:
    """Estimate a speaker's mean and deviation, from their own moments and those of the usual speaker.

    prior_frames: with so many frames of their own, a speaker is taken to lie halfway between the two.
    trust: from 0 to 1, how far their frames are a fair sample of their speech.
    """
    share = trust * own.count / (own.count + prior_frames)
    mean = usual[MEAN] + share * (own.mean - usual[MEAN])
    variance = usual[DEVIATION] ** 2 + share * (own.variance - usual[DEVIATION] ** 2)
    return {MEAN: mean.astype(np.float32), DEVIATION: np.sqrt(variance).astype(np.float32)}


def check_width(stream: str, frames: Array, expected: int) -> None:
    """Refuse a stream's frames unless they have the number of columns that the model expects."""
    if frames.shape[1] != expected:
        raise AvfuseError(
            f"the {stream} comes to {frames.shape[1]} columns, and the model has {expected}.\n"
            "Give features like those that it was trained on."
        )
