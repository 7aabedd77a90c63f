"""Bringing a stream to the frame times of another."""

import numpy as np

from ..base.arrays import Array


def interpolate(times: Array, values: Array, new_times: Array) -> Array:
    """Rows of `values` at the new times: linear between neighbours, held beyond the ends."""
    position = np.interp(new_times, times, np.arange(len(times)))
    before = position.astype(int)
    after = np.minimum(before + 1, len(times) - 1)
    share = (position - before).astype(values.dtype)[:, None]
    return values[before] + share * (values[after] - values[before])
