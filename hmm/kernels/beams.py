"""The three ways in which a beam drops paths from a row of the trellis, where node n is at n + 1.

EDGES narrows the band from its ends. Only paths that can still reach the end set the beam.
TOKENS is token passing's: a step is taken only within the beam of the frame's best state.
MODELS is for a chain of models, taken backwards: it drops whole models from the ends of the band.
The last two keep the same paths as HVite and HERest.
"""

import numpy as np

from ...base.arrays import Array
from ...base.compiler.compiling import inlined
from ...base.compiler.simd import LANES, largest, load, load_whole, maximum, splat, store, where_greater
from .advance import BandPlan
from .reach import JUNCTION, Topology

EDGES, TOKENS, MODELS = range(3)


@inlined
def clear(row: Array, low: int, high: int) -> None:
    """Set the nodes `low` to `high` of a row to -inf."""
    for at in range(low, high, LANES):
        store(row, at + 1, high + 1, splat(row, -np.inf))


@inlined
def within_beam(row: Array, low: int, high: int, best: float, beam: float) -> tuple[int, int]:
    """Find the first and the last node from `low` to `high` whose value is within the beam of the best."""
    first, last = low, high - 1
    while row[first + 1] <= best - beam and row[first + 1] < best:
        first += 1
    while row[last + 1] <= best - beam and row[last + 1] < best:
        last -= 1
    return first, last


@inlined
def drop_tokens(
    plan: BandPlan, columns: Array, row: Array, low: int, high: int, floor: float, beam: float, is_first: bool
) -> float:
    """Prune a row as HVite does: drop the states that were entered below the last frame's floor.

    Returns this frame's floor, which is its best state's value less the beam.
    """
    if is_first:
        best = -np.inf
        for node in range(low, high):
            best = best if columns[node] == JUNCTION else max(best, row[node + 1])
        return best - beam
    nothing = bests = splat(row, -np.inf)
    for at in range(low, high, LANES):
        values = load(row, at + 1, high + 1, -np.inf)
        values = where_greater(values, load_whole(plan.emitted, at) + floor, values, nothing)
        store(row, at + 1, high + 1, values)
        bests = maximum(values, bests)
    return largest(bests) - beam


@inlined
def drop_models(
    plan: BandPlan, remaining: Array, columns: Array, row: Array, low: int, high: int, beam: float, left: int
) -> None:
    """Prune a row as HERest does: drop whole models from both ends of the band.

    The beam is on backward probabilities, which lack the frame's own score.

    Models that the frames `left` cannot reach go too. Each model's states lie between two junctions.
    """
    emitted, bests = plan.emitted, splat(row, -np.inf)
    for at in range(low, high, LANES):
        bests = maximum(load(row, at + 1, high + 1, -np.inf) - load_whole(emitted, at), bests)
    floor, first, last = largest(bests) - beam, low, high - 1
    while first < high and not row[first + 1] - emitted[first] >= floor:
        first += 1
    while last > first and not row[last + 1] - emitted[last] >= floor:
        last -= 1
    while columns[last] != JUNCTION:
        last += 1
    first = min(first, high - 1)
    while first < last and (columns[first] != JUNCTION or remaining[first] > left):
        first += 1
    if remaining[first] > left:
        first = high
    else:
        first = max(first - 1, 0)
        while columns[first] != JUNCTION:
            first -= 1
    clear(row, low, first)
    clear(row, last, high)


@inlined
def drop_unlikely(
    topology: Topology,
    columns: Array,
    pending: Array,
    low: int,
    high: int,
    bottom: int,
    top: int,
    least: float,
) -> tuple[int, int]:
    """Drop the unlikely models of a chain from the posteriors (nodes,) that are pending for the next frame.

    The models that are kept reach from node `bottom` to `top`, which had a posterior of `least` or more; or
    further, if so much is pending at a model's entry. Returns the first and last node that may be left.
    """
    if top < 0:
        return low, high
    for node in range(max(low, 1), bottom):
        if columns[node] == JUNCTION and pending[node] >= least:
            bottom = node
            break
    while columns[top] != JUNCTION:
        top += 1
    while bottom > 0:
        entry = bottom
        while columns[entry] != JUNCTION:
            entry += 1
        bottom -= 1
        while columns[bottom] != JUNCTION:
            bottom -= 1
        # After a model that can be skipped, the next one counts too.
        if topology.remaining[bottom] > topology.remaining[entry]:
            break
    for node in range(low, bottom + 1):
        pending[node] = 0.0
    for node in range(top + 1, high + 1):
        pending[node] = 0.0
    return max(low, bottom + 1), min(high, top)
