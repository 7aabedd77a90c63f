"""A frame's context: its neighbours, or time derivatives as HTK and python_speech_features define them."""

from collections.abc import Sequence

import numpy as np

from ...base.arrays import Array


def deltas(frames: Array, window: int = 2) -> Array:
    """The slope of (frames, width) over `window` frames to each side, edge frames repeated."""
    padded = np.concatenate([frames[:1].repeat(window, 0), frames, frames[-1:].repeat(window, 0)])
    slope = padded[window + 1 :][: len(frames)] - padded[window - 1 :][: len(frames)]
    for step in range(2, window + 1):
        slope += step * (padded[window + step :][: len(frames)] - padded[window - step :][: len(frames)])
    return slope / (2 * sum(step * step for step in range(1, window + 1)))


def with_deltas(frames: Array, window: int = 2) -> Array:
    """(frames, 3 * width): the columns, then their first and second derivatives."""
    first = deltas(frames, window)
    return np.hstack([frames, first, deltas(first, window)])


def spliced(frames: Array, offsets: Sequence[int]) -> Array:
    """(frames, len(offsets) * width): each frame's neighbours at these distances, edge frames repeated."""
    neighbours = np.clip(np.arange(len(frames))[:, None] + offsets, 0, len(frames) - 1)
    return frames.take(neighbours, axis=0).reshape(len(frames), -1)
