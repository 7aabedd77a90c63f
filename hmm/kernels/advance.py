"""One frame of the forward or Viterbi recursion.

Most nodes emit, and have one arc besides their loop. They advance in whole vectors; the others one by one.
In rows of values, node n is at n + 1, so that node 0 has one before it.
"""

import math
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.compiler.compiling import inlined, kernel
from ...base.compiler.simd import (
    LANES,
    LINE,
    aligned,
    exp,
    load,
    load_whole,
    log,
    maximum,
    store,
    store_whole,
    widen,
)
from .reach import JUNCTION, Topology

# exp(-37) vanishes beside 1 in float64.
NEGLIGIBLE_GAP = 37.0


class BandPlan(NamedTuple):
    """A network's arcs, arranged so that most nodes can advance in vectors.

    By node: `stay` and `step`, its arcs from itself and from the node before; `run_end`, where the
    nodes with consecutive columns end; and room for `emitted` and `jumped`.

    jumps: (target, source, arc) for nodes whose other arc comes from afar. irregular: the emitting nodes
    that no vector serves. Of these two lists and `junctions`, `before[n]` has how many precede node n.
    """

    stay: Array
    step: Array
    run_end: Array
    emitted: Array
    jumped: Array
    jumps: Array
    irregular: Array
    junctions: Array
    before: Array


@kernel
def plan_band(topology: Topology, log_arcs: Array, columns: Array) -> BandPlan:
    """Arrange a network's arcs for the band. columns: (nodes,), each one's column of scores, or JUNCTION."""
    nodes, first_arc, arc_source = len(columns), topology.first_arc, topology.arc_source
    stay, step, emitted, jumped = new_row(nodes), new_row(nodes), new_row(nodes), new_row(nodes)
    jumps, irregular = np.empty((nodes, 3), np.uint32), np.empty(nodes, np.uint32)
    junctions = np.empty(nodes, np.uint32)
    before, run_end = np.zeros((nodes + 1, 3), np.uint32), np.empty(nodes, np.int64)
    jump_count = irregular_count = junction_count = 0
    for node in range(nodes):
        others, other = 0, np.int64(0)
        for arc in range(first_arc[node], first_arc[node + 1]):
            if arc_source[arc] == node:
                stay[node] = log_arcs[arc]
            else:
                others, other = others + 1, np.int64(arc)
        if columns[node] == JUNCTION:
            junctions[junction_count] = node
            junction_count += 1
        elif others > 1:
            irregular[irregular_count] = node
            irregular_count += 1
        elif others and arc_source[other] == node - 1:
            step[node] = log_arcs[other]
        elif others:
            jumps[jump_count, 0], jumps[jump_count, 1], jumps[jump_count, 2] = node, arc_source[other], other
            jump_count += 1
        before[node + 1, 0], before[node + 1, 1] = jump_count, irregular_count
        before[node + 1, 2] = junction_count
    for node in range(nodes - 1, -1, -1):
        goes_on = node + 1 < nodes and columns[node] != JUNCTION
        if goes_on and columns[node + 1] == columns[node] + 1:
            run_end[node] = run_end[node + 1]
        else:
            # A junction takes no score, so any will do.
            run_end[node] = node + 1 + (goes_on and columns[node + 1] == JUNCTION)
    return BandPlan(stay, step, run_end, emitted, jumped, jumps, irregular, junctions, before)


@kernel
def new_row(nodes: int) -> Array:
    """Make a row of the trellis, filled with -inf, with room for a whole vector after the last node."""
    row = aligned(np.empty(nodes + 1 + LANES + LINE))
    for index in range(len(row)):
        row[index] = -np.inf
    return row


@inlined
def take_scores(plan: BandPlan, columns: Array, scores: Array, frame: int, low: int, high: int) -> None:
    """Copy one frame's scores (frames, columns) of the nodes `low` to `high` into the plan's `emitted`."""
    node = low
    while node < high:
        end, shift = min(plan.run_end[node], high), frame * scores.shape[1] + max(columns[node], 0) - node
        for at in range(node, end, LANES):
            store_whole(plan.emitted, at, widen(load(scores, shift + at, scores.size, 0)))
        node = end


@inlined
def advance_regular(
    plan: BandPlan, log_arcs: Array, old: Array, new: Array, low: int, high: int, best_only: bool
) -> None:
    """Advance the nodes `low` to `high` by one frame, from the row `old` to the row `new`.

    The irregular nodes come out wrong, and the junctions as -inf. The next two functions correct them.
    """
    jumps = plan.jumps
    for jump in range(plan.before[low, 0], plan.before[high, 0]):
        plan.jumped[jumps[jump, 0]] = old[jumps[jump, 1] + np.uint64(1)] + log_arcs[jumps[jump, 2]]
    for at in range(low, high, LANES):
        stayed = load_whole(old, at + 1) + load_whole(plan.stay, at)
        stepped = maximum(load_whole(old, at) + load_whole(plan.step, at), load_whole(plan.jumped, at))
        better = maximum(stayed, stepped)
        if not best_only:
            better = better + log(exp(maximum((stayed - better) + (stepped - better), -NEGLIGIBLE_GAP)) + 1.0)
        store(new, at + 1, high + 1, better + load_whole(plan.emitted, at))


@inlined
def advance_merging(
    plan: BandPlan,
    topology: Topology,
    log_arcs: Array,
    old: Array,
    new: Array,
    low: int,
    high: int,
    frames_left: int,
    best_only: bool,
) -> None:
    """Advance the emitting nodes that several arcs lead to. One that cannot reach the end gets -inf."""
    for place in range(plan.before[low, 1], plan.before[high, 1]):
        node = plan.irregular[place]
        value = _arriving(topology, log_arcs, old, node, -np.inf, best_only) + plan.emitted[node]
        new[node + np.uint64(1)] = value if topology.remaining[node] <= frames_left else -np.inf


@inlined
def advance_junctions(
    plan: BandPlan,
    topology: Topology,
    log_arcs: Array,
    new: Array,
    low: int,
    high: int,
    is_first: bool,
    frames_left: int,
    best_only: bool,
) -> None:
    """Fill a row's junctions from the same row. One that cannot reach the end in time gets -inf."""
    for place in range(plan.before[low, 2], plan.before[high, 2]):
        node = plan.junctions[place]
        initial = 0.0 if is_first and node == topology.start else -np.inf
        value = _arriving(topology, log_arcs, new, node, initial, best_only)
        new[node + np.uint64(1)] = value if topology.remaining[node] <= frames_left else -np.inf


@inlined
def _arriving(
    topology: Topology, log_arcs: Array, row: Array, node: int, value: float, best_only: bool
) -> float:
    """The value, joined with what the node's arcs bring from a row."""
    one, best = np.uint64(1), value
    arcs = range(topology.first_arc[node], topology.first_arc[node + one])
    for arc in arcs:
        other = row[topology.arc_source[arc] + one] + log_arcs[arc]
        best = other if other > best else best
    if best_only or best == -np.inf:
        return best
    odds = odds_of(value - best, -NEGLIGIBLE_GAP)
    for arc in arcs:
        odds += odds_of(row[topology.arc_source[arc] + one] + log_arcs[arc] - best, -NEGLIGIBLE_GAP)
    return best + math.log(odds) if odds > 1 else best


@inlined
def odds_of(gap: float, negligible: float) -> float:
    """Turn a log probability, relative to the best, into a ratio. A gap of `negligible` or below gives 0."""
    if not gap > negligible:
        return 0.0
    return math.exp(gap) if gap < 0 else 1.0
