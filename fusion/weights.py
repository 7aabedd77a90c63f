"""Static exponents: those that a recipe gives, and grids of them."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import combinations
from typing import Annotated

import numpy as np
from annotated_types import Ge, Interval

from ..base.arrays import Array

# The first stream's exponent, or exponents by name, or none.
Weight = Annotated[float, Interval(ge=0, le=1)] | dict[str, Annotated[float, Ge(0)]] | None
MOST_GRID_POINTS = 300


def named_weights(weight: Weight, streams: Sequence[str]) -> dict[str, float]:
    """Give a recipe's weights by the streams' names. A single number is the first stream's."""
    if isinstance(weight, Mapping):
        return dict(weight)
    return {} if weight is None else {streams[0]: weight}


def exponents_of(named: Mapping[str, float], streams: Sequence[str], worth: Array | None = None) -> Array:
    """Complete some streams' weights into exponents (streams,) that sum to one.

    The other streams share what is left: in proportion to `worth` (streams,), or else alike.
    """
    given = np.array([named.get(stream, 0.0) for stream in streams])
    unnamed = np.array([stream not in named for stream in streams], float)
    claims = unnamed if worth is None or not (unnamed * worth).any() else unnamed * worth
    if claims.any():
        given += max(0.0, 1 - sum(named.values())) * claims / claims.sum()
    return given / given.sum() if given.any() else np.full(len(streams), 1 / len(streams))


@cache
def weight_grid(streams: int, steps: int) -> Array:
    """List all weights (points, streams) that sum to one in so many steps, or in fewer for many streams."""
    while steps > 1 and math.comb(steps + streams - 1, steps) > MOST_GRID_POINTS:
        steps -= 1
    bars = np.array(
        [(-1, *cut, steps + streams - 1) for cut in combinations(range(steps + streams - 1), streams - 1)]
    )
    return (np.diff(bars, axis=1) - 1) / steps
