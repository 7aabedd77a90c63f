"""Bringing a stream to the frame times of another."""

import numpy as np

from ...base.arrays import Array

# In seconds.
SAME_TIME = 1e-9


def interpolate(times: Array, values: Array, new_times: Array) -> Array:
    """Resample features (times, columns) at new times: linearly between frames, and held beyond the ends."""
    if len(times) == len(new_times) and np.abs(times - new_times).max(initial=0) < SAME_TIME:
        return values
    position = np.interp(new_times, times, np.arange(len(times)))
    before = position.astype(int)
    share = (position - before).astype(values.dtype)[:, None]
    first, after = values.take(before, axis=0), values.take(before + 1, axis=0, mode="clip")
    return first + share * (after - first)
