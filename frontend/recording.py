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
    """samples: (samples,) float32, mono, full scale being 1. rate: in Hz."""

    samples: Array
    rate: int


class Frames(NamedTuple):
    """times: (frames,) in seconds, rising. values: (frames, columns).

    loudness: (frames,). With it, the mean that `remove_mean` takes does not depend on the share of silence.
    """

    times: Array
    values: Array
    loudness: Array | None = None


Track = Sound | Mouths | Frames


class Clip(NamedTuple):
    """Where a recording is. sources: a file for each track. The rest is as in `Utterance`."""

    id: str
    sources: dict[str, Path]
    start: float = 0.0
    end: float | None = None
    overshoot: float = 0.0
    channels: tuple[Channel, ...] = ()


@dataclass(frozen=True)
class Recording:
    """duration: in seconds. tracks: "audio", "video", and further ready features under their names."""

    duration: float
    tracks: Mapping[str, Track]

    @property
    def sound(self) -> Sound | None:
        return track if isinstance(track := self.tracks.get("audio"), Sound) else None

    @property
    def mouths(self) -> Mouths | None:
        return track if isinstance(track := self.tracks.get("video"), Mouths) else None

    def to_arrays(self) -> dict[str, Array]:
        arrays = {
            f"{name}.{field}": np.asarray(values)
            for name, track in self.tracks.items()
            for field, values in track._asdict().items()
            if values is not None
        }
        return {"duration": np.array(self.duration), **arrays}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "Recording":
        tracks: dict[str, Track] = {}
        for key, values in arrays.items():
            name, _, field = key.partition(".")
            if field == "samples":
                tracks[name] = Sound(values, int(arrays[f"{name}.rate"]))
            elif field in ("images", "values"):
                tracks[name] = (Mouths if field == "images" else Frames)(arrays[f"{name}.times"], values)
        return cls(float(arrays["duration"]), tracks)


def content_of(track: Track) -> Array:
    """Its samples, crops or frames."""
    return track.samples if isinstance(track, Sound) else track[1]
