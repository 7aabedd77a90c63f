"""What a front end is given, and what it returns."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ..base.arrays import Array
from ..base.errors import AvfuseError, UsageError
from ..base.parts import FRONT_ENDS, Definition, Part
from .recording import Frames, Sound, Track


def front_end(
    name: str, reads: str | tuple[str, ...], steps: Mapping[str, Mapping[str, Any]] | None = None
) -> Callable[[Definition], Definition]:
    """Register a front end, which turns one track of a recording into a stream's features.

    reads: "audio" gives it a `Sound`, "video" `Mouths`, and "features" `Frames`. A class may also have
    `learn`.
    steps: for each kind that it reads, its own defaults for the stream's steps, such as {"deltas": False}.
    """
    tracks = (reads,) if isinstance(reads, str) else reads
    if not tracks or not {"audio", "video", "features"}.issuperset(tracks):
        raise UsageError(f'the front end "{name}" reads "{reads}".\nGive audio, video or features.')
    return FRONT_ENDS.register(name, reads=tracks, steps=steps or {})


def as_frames(result: Array | Frames, track: Track, part: Part) -> Frames:
    """Check what a front end has returned, and give it as `Frames` with times.

    A bare array has a row for each picture or frame of the track, or rows that are evenly spread over the
    sound.
    """
    if part.is_built_in and isinstance(result, Frames):
        return result
    with part.blamed():
        values = np.asarray(result.values if isinstance(result, Frames) else result, np.float32)
        values = values[:, None] if values.ndim == 1 else values
        if isinstance(result, Frames):
            times = np.asarray(result.times, float)
        elif isinstance(track, Sound):
            times = (np.arange(len(values)) + 0.5) * len(track.samples) / track.rate / max(len(values), 1)
        else:
            times = track.times
    if values.ndim != 2 or not values.size or times.shape != values.shape[:1] or (np.diff(times) < 0).any():
        raise AvfuseError(
            f"{part} returned the shape {values.shape} for {times.size} times.\n"
            "Return (frames, columns), or Frames with a rising time for each row."
        )
    if not np.isfinite(values).all():
        raise AvfuseError(f"{part} returned NaN or infinity.\nCorrect it, as by a floor under a logarithm.")
    return Frames(times, values, result.loudness if isinstance(result, Frames) else None)
