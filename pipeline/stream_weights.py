"""From a recipe's `weight` to an exponent for each stream."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..base.arrays import Array

# The first stream's exponent, or exponents by name, or none.
Weight = float | Mapping[str, float] | None


def named_weights(weight: Weight, streams: Sequence[str]) -> dict[str, float]:
    if isinstance(weight, Mapping):
        return dict(weight)
    return {} if weight is None else {streams[0]: weight}


def exponents_of(named: Mapping[str, float], streams: Sequence[str], worth: Array | None = None) -> Array:
    """(streams,), summing to one. Streams that are not named share what is left: alike, or by their worth."""
    given = np.array([named.get(stream, 0.0) for stream in streams])
    unnamed = np.array([stream not in named for stream in streams], float)
    claims = unnamed if worth is None or not (unnamed * worth).any() else unnamed * worth
    if claims.any():
        given += max(0.0, 1 - sum(named.values())) * claims / claims.sum()
    return given / given.sum() if given.any() else np.full(len(streams), 1 / len(streams))
