"""A recording: one utterance's sound, mouth crops and ready features, on one clock."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..features.media.channels import Channel
from ..features.video.lips import Mouths

# Labels often end a little after the sound does.
END_TOLERANCE = 0.1


class Sound(NamedTuple):
    """A track of sound. samples: (samples,) float32, mono, full scale being 1. rate: in Hz."""

    samples: Array
    rate: int


class Frames(NamedTuple):
    """A track of feature vectors, each with its time.

    times: (frames,) in seconds, rising. values: (frames, columns).
    loudness: (frames,). With it, the mean that `remove_mean` takes does not depend on the share of
    silence.
    """

    times: Array
    values: Array
    loudness: Array | None = None


Track = Sound | Mouths | Frames


class Clip(NamedTuple):
    """The files, and the stretch of them, that hold one utterance's recording.

    sources: a file for each track. The other fields are as in `Utterance`.
    """

    id: str
    sources: dict[str, Path]
    start: float = 0.0
    end: float | None = None
    overshoot: float = 0.0
    channels: tuple[Channel, ...] = ()


@dataclass(frozen=True)
class Recording:
    """One utterance as it is decoded: its tracks, on one clock.

    duration: in seconds. tracks: "audio", "video", and further ready features under their names.
    """

    duration: float
    tracks: Mapping[str, Track]

    @property
    def sound(self) -> Sound | None:
        """The track "audio", or None if that is missing or is ready features."""
        return track if isinstance(track := self.tracks.get("audio"), Sound) else None

    @property
    def mouths(self) -> Mouths | None:
        """The track "video" as mouth crops, or None if that is missing or is ready features."""
        return track if isinstance(track := self.tracks.get("video"), Mouths) else None

    def to_arrays(self) -> dict[str, Array]:
        """Flatten the recording into named arrays, such as "audio.samples", to store it."""
        arrays = {
            f"{name}.{field}": np.asarray(values)
            for name, track in self.tracks.items()
            for field, values in track._asdict().items()
            if values is not None
        }
        return {"duration": np.array(self.duration), **arrays}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "Recording":
        """Rebuild a recording from the arrays that `to_arrays` gave."""
        tracks: dict[str, Track] = {}
        for key, values in arrays.items():
            name, _, field = key.partition(".")
            if field == "samples":
                tracks[name] = Sound(values, int(arrays[f"{name}.rate"]))
            elif field in ("images", "values"):
                tracks[name] = (Mouths if field == "images" else Frames)(arrays[f"{name}.times"], values)
        return cls(float(arrays["duration"]), tracks)


def content_of(track: Track) -> Array:
    """Give a track's samples, mouth crops or feature vectors, whichever it holds."""
    return track.samples if isinstance(track, Sound) else track[1]
