"""A frame's context: its neighbours, or time derivatives as HTK and python_speech_features define them."""

from collections.abc import Sequence

import numpy as np

from ...base.arrays import Array


def deltas(frames: Array, window: int = 2) -> Array:
    """Compute each column's time derivative, by regression over `window` frames to each side.

    The frames and the result are (frames, width). The first and the last frame are repeated beyond the ends.
    """
    padded = np.concatenate([frames[:1].repeat(window, 0), frames, frames[-1:].repeat(window, 0)])
    slope = padded[window + 1 :][: len(frames)] - padded[window - 1 :][: len(frames)]
    for step in range(2, window + 1):
        slope += step * (padded[window + step :][: len(frames)] - padded[window - step :][: len(frames)])
    return slope / (2 * sum(step * step for step in range(1, window + 1)))


def with_deltas(frames: Array, window: int = 2) -> Array:
    """Append the first and second time derivatives to (frames, width), which gives (frames, 3 * width)."""
    first = deltas(frames, window)
    return np.hstack([frames, first, deltas(first, window)])


def spliced(frames: Array, offsets: Sequence[int]) -> Array:
    """Put each frame's neighbours at these distances side by side, as (frames, len(offsets) * width).

    The first and the last frame are repeated beyond the ends.
    """
    neighbours = np.clip(np.arange(len(frames))[:, None] + offsets, 0, len(frames) - 1)
    return frames.take(neighbours, axis=0).reshape(len(frames), -1)
