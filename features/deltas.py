"""Time derivatives by linear regression, as HTK and python_speech_features define them."""

import numpy as np

from ..base.arrays import Array


def deltas(frames: Array, window: int = 2) -> Array:
    """The slope of (frames, width) over `window` frames to each side, edge frames repeated."""
    padded = np.concatenate([frames[:1].repeat(window, 0), frames, frames[-1:].repeat(window, 0)])
    slope = np.zeros_like(frames)
    for step in range(1, window + 1):
        slope += step * (padded[window + step :][: len(frames)] - padded[window - step :][: len(frames)])
    return slope / (2 * sum(step * step for step in range(1, window + 1)))


def with_deltas(frames: Array) -> Array:
    """(frames, 3 * width): the columns, then their first and second derivatives."""
    first = deltas(frames)
    return np.hstack([frames, first, deltas(first)])
