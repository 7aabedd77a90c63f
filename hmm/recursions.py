"""Forward, backward and Viterbi recursions over arrays of scores and arcs, in float64 logarithms.

A node either emits, taking one frame and one column of the scores, or is a junction, which takes
neither. Every junction is numbered after all the nodes with an arc to it. Row t of a trellis
holds the nodes' values after t frames, but only for the band of nodes that is active then.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from ..base.arrays import Array

JUNCTION = -1
UNREACHABLE = 1 << 30
# exp(-37) vanishes beside 1 in float64.
NEGLIGIBLE_GAP = 37.0
NEGLIGIBLE_POSTERIOR = 1e-14


class Topology(NamedTuple):
    """Node n is the target of arcs first_arc[n] to first_arc[n + 1].

    remaining: the fewest frames from a node to the end. If nodes a to b are active in one frame,
    only next_low[a] up to next_high[b] can be in the next.
    """

    first_arc: Array
    arc_source: Array
    remaining: Array
    next_low: Array
    next_high: Array
    start: int
    end: int


class Trellis(NamedTuple):
    """Row t is values[offsets[t]:offsets[t + 1]], and begins at node lows[t]."""

    values: Array
    offsets: Array
    lows: Array
    total: float


def survey(first_arc: Array, arc_source: Array, columns: Array, start: int, end: int) -> Topology:
    # Unsigned indices spare the kernels a check for negative ones.
    first_arc, arc_source = first_arc.astype(np.uint32), arc_source.astype(np.uint32)
    remaining, low, high = _reach(first_arc, arc_source, columns, end)
    next_low = np.minimum.accumulate(low[::-1])[::-1].copy()
    return Topology(first_arc, arc_source, remaining, next_low, np.maximum.accumulate(high), start, end)


@njit(cache=True)
def _reach(first_arc: Array, arc_source: Array, columns: Array, end: int) -> tuple[Array, Array, Array]:
    nodes = len(columns)
    remaining = np.full(nodes, UNREACHABLE, np.int32)
    low = np.full(nodes, nodes, np.int32)
    high = np.full(nodes, 0, np.int32)
    furthest_this_frame = np.full(nodes, 0, np.int32)
    remaining[end] = 0
    changed = True
    while changed:
        changed = False
        for node in range(nodes - 1, -1, -1):
            emits = columns[node] != JUNCTION
            furthest = max(node, furthest_this_frame[node])
            for arc in range(first_arc[node], first_arc[node + 1]):
                source = arc_source[arc]
                if remaining[node] + emits < remaining[source]:
                    remaining[source] = remaining[node] + emits
                    changed = True
                if emits:
                    low[source] = min(low[source], node)
                    high[source] = max(high[source], furthest + 1)
                else:
                    furthest_this_frame[source] = max(furthest_this_frame[source], furthest)
    return remaining, low, high


@njit(cache=True)
def forward(
    topology: Topology, log_arcs: Array, columns: Array, scores: Array, beam: float, best_only: bool
) -> Trellis:
    """Sum over all paths through scores (frames, columns), or with `best_only` keep the best.

    The beam narrows the band from its edges. The total is -inf where no path reaches the end.
    """
    first_arc, arc_source, remaining = topology.first_arc, topology.arc_source, topology.remaining
    frames, nodes = len(scores), len(columns)
    values = np.empty(min(nodes * (frames + 1), max(nodes, 1 << 20)))
    offsets = np.full(frames + 2, 0, np.int64)
    lows = np.full(frames + 1, 0, np.int64)
    old, new = np.full(nodes, -np.inf), np.full(nodes, -np.inf)
    low, high, old_low, old_high = 0, nodes, 0, 0

    for row in range(frames + 1):
        used = offsets[row]
        if used + high - low > len(values):
            grown = np.empty(2 * len(values))
            for index in range(used):
                grown[index] = values[index]
            values = grown
        lows[row], offsets[row + 1] = low, used + high - low

        best = -np.inf
        for node in range(np.uint64(low), np.uint64(high)):
            column = columns[node]
            value = 0.0 if row == 0 and node == topology.start else -np.inf
            if remaining[node] <= frames - row:
                for arc in range(first_arc[node], first_arc[node + np.uint64(1)]):
                    source = arc_source[arc]
                    other = (new[source] if column == JUNCTION else old[source]) + log_arcs[arc]
                    gap = abs(value - other)
                    value = max(value, other)
                    if not best_only and gap < NEGLIGIBLE_GAP:
                        value += math.log1p(math.exp(-gap))
                if column != JUNCTION and row > 0:
                    value += scores[np.uint64(row - 1), np.uint64(column)]
            new[node] = value
            values[np.uint64(used)] = value
            used += 1
            best = max(best, value)

        if best == -np.inf:
            return Trellis(values, offsets, lows, -np.inf)
        for index in range(old_low, old_high):
            old[index] = -np.inf
        old, new, old_low, old_high = new, old, low, high
        first, last = low, high - 1
        while old[first] <= best - beam and old[first] < best:
            first += 1
        while old[last] <= best - beam and old[last] < best:
            last -= 1
        low = int(topology.next_low[first])
        high = max(low, int(topology.next_high[last]))
    return Trellis(values, offsets, lows, old[topology.end])


@njit(cache=True, inline="always")
def _value(values: Array, offsets: Array, lows: Array, row: int, node: int) -> float:
    index = offsets[row] + node - lows[row]
    return values[index] if offsets[row] <= index < offsets[row + 1] else -np.inf


@njit(cache=True)
def posteriors(
    topology: Topology, log_arcs: Array, columns: Array, scores: Array, trellis: Trellis
) -> tuple[Array, Array]:
    """Occupancy (frames, columns) and each arc's expected uses, from a summed trellis.

    Each node hands its posterior back along its arcs in proportion to what they brought in,
    which needs no backward probabilities and visits only the nodes that matter.
    """
    first_arc, arc_source = topology.first_arc, topology.arc_source
    values, offsets, lows, _ = trellis
    occupancy = np.full(scores.shape, 0.0)
    uses = np.full(len(log_arcs), 0.0)
    now, before = np.full(len(columns), 0.0), np.full(len(columns), 0.0)
    now[topology.end] = 1.0
    for row in range(len(scores), -1, -1):
        for node in range(lows[row] + offsets[row + 1] - offsets[row] - 1, lows[row] - 1, -1):
            share, now[node] = now[node], 0.0
            if share < NEGLIGIBLE_POSTERIOR:
                continue
            brought_in = _value(values, offsets, lows, row, node)
            emits = columns[node] != JUNCTION
            if emits:
                occupancy[row - 1, columns[node]] += share
                brought_in -= scores[row - 1, columns[node]]
            for arc in range(first_arc[node], first_arc[node + 1]):
                source = arc_source[arc]
                gap = _value(values, offsets, lows, row - emits, source) + log_arcs[arc] - brought_in
                if gap > -NEGLIGIBLE_GAP:
                    part = share * math.exp(gap)
                    uses[arc] += part
                    if emits:
                        before[source] += part
                    else:
                        now[source] += part
        now, before = before, now
    return occupancy, uses


@njit(cache=True)
def trace_back(topology: Topology, log_arcs: Array, columns: Array, trellis: Trellis) -> tuple[Array, Array]:
    """The best path's arcs from last to first, and its score after each, from a best-only trellis."""
    first_arc, arc_source = topology.first_arc, topology.arc_source
    values, offsets, lows, _ = trellis
    arcs, totals = [], []
    row, node = len(lows) - 1, topology.end
    while row > 0 or node != topology.start:
        totals.append(_value(values, offsets, lows, row, node))
        if columns[node] != JUNCTION:
            row -= 1
        best, chosen = -np.inf, np.int64(0)
        for arc in range(first_arc[node], first_arc[node + 1]):
            value = _value(values, offsets, lows, row, arc_source[arc]) + log_arcs[arc]
            if value > best:
                best, chosen = value, np.int64(arc)
        arcs.append(chosen)
        node = arc_source[chosen]
    return np.array(arcs), np.array(totals)
