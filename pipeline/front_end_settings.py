"""The settings that turn recordings into features."""

import math

import numpy as np

from ..base.arrays import Array
from ..features.activity import is_steady
from .schema import Audio, Streams, Video
from .signals import MediaSettings

USUAL_RATE = 16_000


class FrontEndSettings(Streams):
    """Holds the streams in use and no path, as it is stored with the model."""

    audio: Audio | None = None
    video: Video | None = None

    @property
    def sound(self) -> Audio | None:
        """The audio settings, where the audio is a waveform."""
        return self.audio if self.audio and not self.audio.is_ready else None

    @property
    def lips(self) -> Video | None:
        """The video settings, where the video is pictures."""
        return self.video if self.video and not self.video.is_ready else None

    @property
    def media(self) -> MediaSettings:
        return MediaSettings(
            rate=(self.sound and self.sound.rate) or USUAL_RATE,
            mouth=self.lips.mouth if self.lips else "frame",
            ready={name: stream.frame_rate for name, stream in self.all_streams().items() if stream.is_ready},
        )

    @property
    def first_time(self) -> float:
        """Of frame 0: the middle of the sound's first window."""
        return self.sound.window / 2 if self.sound else 0.0

    def why_speechless(self, audio: Array) -> str | None:
        """audio: a recording's. Scaled to the usual level, silence or hiss would pass for words."""
        if self.sound and audio.min() == audio.max():
            return "its sound track is silent"
        # With its mean removed, nothing is left of a steady sound.
        if self.sound and self.sound.remove_mean and is_steady(audio, self.media.rate):
            return "its sound is only steady noise"
        return None

    def frame_count(self, duration: float) -> int:
        first_ends = self.sound.window if self.sound else 1 / self.frame_rate
        return max(1, 1 + math.ceil((duration - first_ends) * self.frame_rate - 1e-6))

    def frame_times(self, duration: float) -> Array:
        return self.first_time + np.arange(self.frame_count(duration)) / self.frame_rate
