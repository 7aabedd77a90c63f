"""Forward, backward and Viterbi recursions over arrays of scores and arcs, in float64 logarithms.

A node either emits, taking one frame and one column of the scores, or is a junction, which takes
neither. Every junction is numbered after all the nodes with an arc to it. Row t of a trellis
holds the nodes' values after t frames, but only for the band of nodes that is active then.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from ..base.arrays import Array
from .simd import LANES, exp, largest, load, load_whole, log, maximum, splat, store

JUNCTION = -1
UNREACHABLE = 1 << 30
# exp(-37) vanishes beside 1 in float64.
NEGLIGIBLE_GAP = 37.0
NEGLIGIBLE_POSTERIOR = 1e-10


class Topology(NamedTuple):
    """Node n is the target of arcs first_arc[n] to first_arc[n + 1].

    remaining: the fewest frames from a node to the end. If nodes a to b are active in one frame,
    only next_low[a] up to next_high[b] can be in the next. Most nodes emit, and are reached only
    from themselves and the node before. `irregular` lists the others; irregular_before[n] of them precede n.
    """

    first_arc: Array
    arc_source: Array
    remaining: Array
    next_low: Array
    next_high: Array
    irregular: Array
    irregular_before: Array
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
    arc_target = np.repeat(np.arange(len(columns)), np.diff(first_arc))
    is_irregular = columns == JUNCTION
    is_irregular[arc_target[(arc_target != arc_source) & (arc_target != arc_source + 1)]] = True
    irregular = np.flatnonzero(is_irregular).astype(np.uint32)
    before = np.append(0, is_irregular.cumsum()).astype(np.uint32)
    return Topology(
        first_arc, arc_source, remaining, next_low, np.maximum.accumulate(high), irregular, before, start, end
    )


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
    frames, nodes, remaining = len(scores), len(columns), topology.remaining
    values = np.empty(min(nodes * (frames + 1), max(nodes, 1 << 20)))
    offsets, lows = np.full(frames + 2, 0), np.full(frames + 1, 0)
    # Node n is at n + 1 in these two, so that node 0 has one before it.
    old, new = np.full(nodes + 1 + LANES, -np.inf), np.full(nodes + 1 + LANES, -np.inf)
    stay, step, emitted = np.full(len(old), -np.inf), np.full(len(old), -np.inf), np.full(len(old), 0.0)
    farthest = 0
    for node in range(nodes):
        farthest = max(farthest, remaining[node])
        for arc in range(topology.first_arc[node], topology.first_arc[node + 1]):
            (stay if topology.arc_source[arc] == node else step)[node] = log_arcs[arc]

    low, high, old_low, old_high = 0, nodes, 0, 0
    for row in range(frames + 1):
        used = offsets[row]
        if used + high - low > len(values):
            values = _doubled(values)
        lows[row], offsets[row + 1] = low, used + high - low
        for n in range(np.uint64(low), np.uint64(high if row else 0)):
            emitted[n] = scores[np.uint64(row - 1), np.uint64(max(columns[n], 0))]
        # A node that can no longer reach the end must not set the beam.
        for n in range(np.uint64(low), np.uint64(high if farthest > frames - row else 0)):
            emitted[n] = emitted[n] if remaining[n] <= frames - row else -np.inf
        _advance_all(old, new, stay, step, emitted, low, high, best_only)
        _advance_irregular(topology, log_arcs, columns, old, new, emitted, low, high, row == 0, best_only)

        bests = splat(new, -np.inf)
        for at in range(low, high, LANES):
            part = load(new, at + 1, high + 1, -np.inf)
            store(values, used + at - low, used + high - low, part)
            bests = maximum(part, bests)
        best = largest(bests)
        if best == -np.inf:
            return Trellis(values, offsets, lows, -np.inf)
        for at in range(old_low, old_high, LANES):
            store(old, at + 1, old_high + 1, splat(old, -np.inf))
        old, new, old_low, old_high = new, old, low, high
        first, last = _within_beam(old, low, high, best, beam)
        low = int(topology.next_low[first])
        high = max(low, int(topology.next_high[last]))
    return Trellis(values, offsets, lows, old[topology.end + 1])


@njit(cache=True)
def _doubled(values: Array) -> Array:
    grown = np.empty(2 * len(values))
    for index in range(len(values)):
        grown[index] = values[index]
    return grown


@njit(forceinline=True, _nrt=False)
def _advance_all(
    old: Array, new: Array, stay: Array, step: Array, emitted: Array, low: int, high: int, best_only: bool
) -> None:
    """One frame, as though every node were regular."""
    for at in range(low, high, LANES):
        stayed = load_whole(old, at + 1) + load_whole(stay, at)
        stepped = load_whole(old, at) + load_whole(step, at)
        better = maximum(stayed, stepped)
        if not best_only:
            better = better + log(exp(maximum((stayed - better) + (stepped - better), -NEGLIGIBLE_GAP)) + 1.0)
        store(new, at + 1, high + 1, better + load_whole(emitted, at))


@njit(forceinline=True, _nrt=False)
def _advance_irregular(
    topology: Topology,
    log_arcs: Array,
    columns: Array,
    old: Array,
    new: Array,
    emitted: Array,
    low: int,
    high: int,
    is_first: bool,
    best_only: bool,
) -> None:
    first_arc, arc_source, one = topology.first_arc, topology.arc_source, np.uint64(1)
    for place in range(topology.irregular_before[low], topology.irregular_before[high]):
        node = topology.irregular[place]
        emits = columns[node] != JUNCTION
        value = 0.0 if is_first and node == topology.start else -np.inf
        for arc in range(first_arc[node], first_arc[node + one]):
            source = arc_source[arc] + one
            other = (old[source] if emits else new[source]) + log_arcs[arc]
            gap = abs(value - other)
            value = other if other > value else value
            if not best_only and gap < NEGLIGIBLE_GAP:
                value += math.log1p(math.exp(-gap))
        new[node + one] = value + emitted[node] if emits or emitted[node] == -np.inf else value


@njit(forceinline=True, _nrt=False)
def _within_beam(values: Array, low: int, high: int, best: float, beam: float) -> tuple[int, int]:
    first, last = low, high - 1
    while values[first + 1] <= best - beam and values[first + 1] < best:
        first += 1
    while values[last + 1] <= best - beam and values[last + 1] < best:
        last -= 1
    return first, last


@njit(forceinline=True, _nrt=False)
def _value(values: Array, offsets: Array, lows: Array, row: int, node: int) -> float:
    index = offsets[row] + node - lows[row]
    return values[np.uint64(index)] if offsets[row] <= index < offsets[row + 1] else -np.inf


@njit(cache=True)
def posteriors(
    topology: Topology,
    log_arcs: Array,
    columns: Array,
    scores: Array,
    trellis: Trellis,
    cells: Array,
    uses: Array,
) -> tuple[Array, Array, Array]:
    """The frame, emitting node and posterior of each visit that matters, from a summed trellis.

    Each arc's expected uses are added to its cell of `uses`. A node hands its posterior back along
    its arcs in proportion to what they brought in, which needs no backward probabilities.
    """
    first_arc, arc_source = topology.first_arc, topology.arc_source
    values, offsets, lows, _ = trellis
    # Memory that is never written costs nothing.
    room, count = offsets[-1], 0
    frames, nodes, shares = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room)
    now, before = np.full(len(columns), 0.0), np.full(len(columns), 0.0)
    now[topology.end] = 1.0
    low = high = topology.end
    for row in range(len(scores), -1, -1):
        node, lowest, low, high = high + 1, low, len(columns), -1
        while node > lowest:
            node -= 1
            share, now[node] = now[node], 0.0
            if share < NEGLIGIBLE_POSTERIOR:
                continue
            brought_in = _value(values, offsets, lows, row, node)
            emits = columns[node] != JUNCTION
            if emits:
                frames[count], nodes[count], shares[count] = row - 1, node, share
                count += 1
                brought_in -= scores[row - 1, columns[node]]
            for arc in range(first_arc[node], first_arc[node + 1]):
                source: Any = np.int64(arc_source[arc])
                gap = _value(values, offsets, lows, row - emits, source) + log_arcs[arc] - brought_in
                if gap > math.log(NEGLIGIBLE_POSTERIOR):
                    part = share * math.exp(gap)
                    uses[cells[arc]] += part
                    if emits:
                        before[source] += part
                        low, high = min(low, source), max(high, source)
                    else:
                        now[source] += part
                        lowest = min(lowest, source)
        now, before = before, now
    return frames[:count], nodes[:count], shares[:count]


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
