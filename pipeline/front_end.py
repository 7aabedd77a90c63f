"""From a recording to one array of features for each stream, all at the same frame times."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..base.arrays import Array, read_arrays
from ..features.deltas import with_deltas
from ..features.htk_mfcc import TICKS_PER_SECOND, HtkCoding, htk_features
from ..features.lips import LipCoder, Mouths
from ..features.mfcc import balanced_mean, conditioned, mfcc
from ..features.timing import interpolate
from .front_end_settings import FrontEndSettings
from .schema import Audio
from .signals import Recording

LIPS_FILE = "lips.npz"


@dataclass(frozen=True)
class FrontEnd:
    settings: FrontEndSettings
    lips: LipCoder | None = None

    @classmethod
    def load(cls, settings: FrontEndSettings, folder: Path | None) -> "FrontEnd":
        """folder: holds what was learned about the lips."""
        if folder is None or settings.lips is None:
            return cls(settings)
        arrays = read_arrays(folder / LIPS_FILE)
        return cls(settings, lip_coder(settings, arrays["coefficients"], arrays.get("projection")))

    def times(self, recording: Recording) -> Array:
        count = self.settings.frame_count(float(recording["duration"]))
        return self.settings.first_time + np.arange(count) / self.settings.frame_rate

    def features(self, recording: Recording, streams: Iterable[str] | None = None) -> list[Array]:
        """(frames, width) float32 for each of the streams, or for all."""
        times = self.times(recording)
        return [self._stream(name, recording, times) for name in streams or self.settings.all_streams()]

    def _stream(self, name: str, recording: Recording, times: Array) -> Array:
        settings = self.settings.all_streams()[name]
        if settings is self.settings.lips:
            assert self.lips
            return self.lips.features(Mouths(recording["video.times"], recording["video"]), times)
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


def lip_coder(settings: FrontEndSettings, coefficients: Array, projection: Array | None = None) -> LipCoder:
    video = settings.lips
    assert video
    offsets: tuple[int, ...] = () if video.deltas else (0,)
    if video.splice:
        offsets = video.splice.offsets(settings.frame_rate)
    return LipCoder(coefficients, offsets, video.remove_mean, projection)
