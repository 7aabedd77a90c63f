"""From a recording to one stream's features: its front end, then the steps that all streams share."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..base.arrays import Array
from ..base.errors import AvfuseError
from ..base.parts import Instance, Learned
from ..features.deltas import spliced, with_deltas
from ..features.mfcc import balanced_mean
from ..features.timing import interpolate
from .front_end import as_frames
from .recording import Recording
from .settings import Clock, Stream, Streams

# Among a stream's learned arrays: the LDA (columns, width), and the held-out information that it keeps.
PROJECTION, INFORMATION = "lda.projection", "lda.information"


@dataclass(frozen=True)
class StreamSetup:
    """All that one stream's features depend on, but for what it learns."""

    name: str
    track: str
    settings: Stream
    clock: Clock

    @classmethod
    def of(cls, streams: Streams, name: str) -> "StreamSetup":
        return cls(name, streams.tracks[name], streams.all_streams()[name], streams.clock)


class Extractor:
    def __init__(self, setup: StreamSetup, learned: Learned | None = None) -> None:
        self.setup, self.learned = setup, learned or {}
        self._front_end = Instance(setup.settings.choice, learned)
        self._offered = {
            "frame_rate": setup.clock.frame_rate,
            "first_time": setup.clock.first_time,
            "remove_mean": setup.settings.remove_mean,
        }

    def learn_front_end(self, recordings: Iterable[Recording]) -> dict[str, Array]:
        if not self._front_end.part.learns:
            return {}
        return self._front_end.learn((r.tracks[self.setup.track] for r in recordings), **self._offered)

    def features(self, recording: Recording) -> Array:
        """(frames, width) float32, at the clock's times."""
        return self.reduced(self.unreduced(recording))

    def unreduced(self, recording: Recording) -> Array:
        """The features as they are before the LDA."""
        settings, clock, track = self.setup.settings, self.setup.clock, recording.tracks[self.setup.track]
        times, values, loudness = as_frames(
            self._front_end(track, **self._offered), track, self._front_end.part
        )
        if settings.remove_mean:
            values = values - (values.mean(axis=0) if loudness is None else balanced_mean(values, loudness))
        if settings.unit_variance:
            values = values / np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), 1)
        frames = interpolate(times, values, clock.times(recording.duration)).astype(np.float32, copy=False)
        if settings.splice:
            return spliced(frames, settings.splice.offsets(clock.frame_rate))
        return with_deltas(frames, settings.delta_window) if settings.deltas else frames

    def reduced(self, frames: Array) -> Array:
        if PROJECTION not in self.learned:
            return frames
        check_width(self.setup.name, frames, len(self.learned[PROJECTION]))
        return frames @ self.learned[PROJECTION]


def check_width(stream: str, frames: Array, expected: int) -> None:
    if frames.shape[1] != expected:
        raise AvfuseError(
            f"the {stream} comes to {frames.shape[1]} columns, and the model has {expected}.\n"
            "Give features like those that it was trained on."
        )
