"""From a recording to one array of features for each stream, all at the same frame times."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from ..base.arrays import Array, read_arrays
from ..base.errors import AvfuseError
from ..features.deltas import with_deltas
from ..features.htk_mfcc import TICKS_PER_SECOND, HtkCoding, htk_features
from ..features.lips import LipCoder, Mouths
from ..features.mfcc import balanced_mean, conditioned, mfcc
from ..features.timing import interpolate
from .front_end_settings import FrontEndSettings
from .schema import Audio
from .signals import Recording


@dataclass(frozen=True)
class FrontEnd:
    """learned: by stream, the lips' "coefficients" and an LDA's "projection" and "information"."""

    settings: FrontEndSettings
    learned: Mapping[str, Mapping[str, Array]] = field(default_factory=dict)

    @classmethod
    def load(cls, settings: FrontEndSettings, folders: Iterable[Path]) -> "FrontEnd":
        paths = (
            (s, folder / learned_file(settings, s)) for folder in folders for s in settings.all_streams()
        )
        return cls(settings, {stream: read_arrays(path) for stream, path in paths if path.is_file()})

    def times(self, recording: Recording) -> Array:
        return self.settings.frame_times(float(recording["duration"]))

    def features(self, recording: Recording, streams: Iterable[str] | None = None) -> list[Array]:
        """(frames, width) float32 for each of the streams, or for all."""
        times, names = self.times(recording), streams or self.settings.all_streams()
        return [self.projected(name, self._stream(name, recording, times)) for name in names]

    def projected(self, stream: str, frames: Array) -> Array:
        projection = self.learned.get(stream, {}).get("projection")
        if projection is None:
            return frames
        if frames.shape[1] != len(projection):
            raise wrong_width(stream, frames.shape[1], len(projection))
        return frames @ projection

    @cached_property
    def _lips(self) -> LipCoder:
        video = self.settings.lips
        assert video
        offsets: tuple[int, ...] = () if video.deltas else (0,)
        if video.splice:
            offsets = video.splice.offsets(self.settings.frame_rate)
        return LipCoder(self.learned["video"]["coefficients"], offsets, video.remove_mean)

    def _stream(self, name: str, recording: Recording, times: Array) -> Array:
        settings = self.settings.all_streams()[name]
        if settings is self.settings.lips:
            return self._lips.features(Mouths(recording["video.times"], recording["video"]), times)
        if self.settings.sound and name == "audio":
            frames, own_times = self._cepstra(recording[name], self.settings.sound)
        else:
            frames, own_times = recording[name], recording[f"{name}.times"]
            frames = frames - frames.mean(axis=0) if settings.remove_mean else frames
        frames = interpolate(self.settings.first_time + own_times, frames, times).astype(np.float32)
        return with_deltas(frames) if settings.deltas else frames

    def _cepstra(self, samples: Array, audio: Audio) -> tuple[Array, Array]:
        rate = self.settings.media.rate
        # A step of whole samples, whose true times are kept, so that no sampling rate drifts.
        step = round(rate / self.settings.frame_rate) / rate
        samples = conditioned(np.pad(samples, (0, max(0, round(audio.window * rate) - len(samples)))), rate)
        if audio.front_end == "mfcc":
            frames = mfcc(samples, rate, 1 / step, audio.window, audio.coefficients, audio.filters)
            loudness = frames[:, 0]
        else:
            coding = HtkCoding(
                c0=True,
                targetrate=(step + 0.1 / rate) * TICKS_PER_SECOND,
                windowsize=audio.window * TICKS_PER_SECOND,
                numchans=audio.filters,
                numceps=audio.coefficients - 1,
            )
            frames = htk_features(samples, rate, coding)
            loudness = frames[:, -1]
        if audio.remove_mean:
            frames = frames - balanced_mean(frames, loudness)
        return frames, step * np.arange(len(frames))


def learned_file(settings: FrontEndSettings, stream: str) -> str:
    return "lips.npz" if settings.lips and stream == "video" else f"lda-{stream}.npz"


def wrong_width(stream: str, columns: int, expected: int) -> AvfuseError:
    return AvfuseError(
        f"the {stream} comes to {columns} columns, and the model has {expected}.\n"
        "Give features like those that it was trained on."
    )
