"""Forward, backward and Viterbi recursions over arrays of scores and arcs, in float64 logarithms.

Row t of a trellis holds the nodes' values after t frames, but only for the band of nodes that is
active then. A long utterance is taken in pieces, so that memory does not grow with frames times nodes.
"""

import math
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.compiler.compiling import inlined, kernel
from ...base.compiler.simd import LANES, largest, load, maximum, splat, store
from .advance import (
    advance_junctions,
    advance_merging,
    advance_regular,
    new_row,
    odds_of,
    plan_band,
    take_scores,
)
from .band_scores import make_scores, new_band_scores
from .beams import EDGES, MODELS, TOKENS, clear, drop_models, drop_tokens, drop_unlikely, within_beam
from .densities import NO_SCORING, Scoring
from .reach import JUNCTION, UNREACHABLE, Topology

CELLS_IN_A_PIECE = 16_000_000
NEGLIGIBLE_POSTERIOR = 1e-10


class Trellis(NamedTuple):
    """The forward or Viterbi values of the active nodes, after each frame.

    Row t is values[offsets[t]:offsets[t + 1]], and begins at node lows[t]. total: the value of the end node.
    """

    values: Array
    offsets: Array
    lows: Array
    total: float


class Piece(NamedTuple):
    """A stretch of an utterance from frame `begin` on, with its scores (frames, columns) and its trellis.

    Row 0 of the trellis is the last row of the piece before, if there is one. Scores that were computed
    during the recursion are not kept, so they have no columns here.
    """

    begin: int
    scores: Array
    trellis: Trellis


def forward(
    topology: Topology,
    log_arcs: Array,
    columns: Array,
    scores: Array | Scoring,
    beam: float,
    best_only: bool,
    rule: int = EDGES,
) -> tuple[float, Iterator[Piece]]:
    """Sum over all paths through scores (frames, columns), or with `best_only` keep the best.

    Returns the total, -inf where no path reaches the end, and the pieces from last to first. All but
    the last are computed again when they are asked for. rule: how the beam acts; see `beams`.
    Scores that are yet to be made are made only where the band comes, and are not kept.
    """
    length = max(1, CELLS_IN_A_PIECE // len(columns))
    scoring = scores if isinstance(scores, Scoring) else NO_SCORING
    given = np.empty((scores.frames, 0), np.float32) if isinstance(scores, Scoring) else scores
    constants, settings = (topology, log_arcs, columns), (float(beam), best_only, rule)

    def piece(begin: int, row: Array, low: int) -> Piece:
        part = np.ascontiguousarray(given[begin : begin + length])
        return Piece(
            begin, part, _forward(*constants, part, *settings, row, low, len(given) - begin, scoring)
        )

    starts = [(0, np.empty(0), 0)]
    last = piece(*starts[0])
    while last.begin + length < len(given):
        values, offsets, lows, _ = last.trellis
        if offsets[-1] == 0:
            return -math.inf, iter(())
        starts.append((last.begin + length, values[offsets[-2] : offsets[-1]].copy(), int(lows[-1])))
        last = piece(*starts[-1])
    return last.trellis.total, chain([last], (piece(*initial) for initial in starts[-2::-1]))


@kernel
def _forward(
    topology: Topology,
    log_arcs: Array,
    columns: Array,
    scores: Array,
    beam: float,
    best_only: bool,
    rule: int,
    initial: Array,
    initial_low: int,
    frames_left: int,
    scoring: Scoring = NO_SCORING,
) -> Trellis:
    frames, nodes, remaining = len(scores), len(columns), topology.remaining
    # Under a beam, few of the cells are needed.
    values = np.empty(min(nodes * (frames + 1), max(nodes, 1 << 20 if beam < np.inf else UNREACHABLE)))
    offsets, lows = np.full(frames + 2, 0), np.full(frames + 1, 0)
    plan, old, new = plan_band(topology, log_arcs, columns), new_row(nodes), new_row(nodes)
    band, farthest = new_band_scores(scoring, nodes), 0
    for needed in remaining:
        farthest = max(farthest, needed)

    low, high, old_low, old_high = initial_low, initial_low + (len(initial) or nodes), 0, 0
    floor = -np.inf
    for node in range(len(initial)):
        new[low + node + 1] = initial[node]
    for row in range(frames + 1):
        used = offsets[row]
        if used + high - low > len(values):
            values = _copied(values, 2)
        lows[row], offsets[row + 1] = low, used + high - low
        # At the edges, a node that can no longer reach the end must not set the beam.
        left = frames_left - row if rule == EDGES else UNREACHABLE
        if row > 0:
            if scoring.frames:
                make_scores(
                    scoring, band, columns, scoring.frames - frames_left + row - 1, low, high, plan.emitted
                )
            else:
                take_scores(plan, columns, scores, row - 1, low, high)
            for n in range(np.uint64(low), np.uint64(high if farthest > left else 0)):
                plan.emitted[n] = plan.emitted[n] if remaining[n] <= left else -np.inf
            advance_regular(plan, log_arcs, old, new, low, high, best_only)
            advance_merging(plan, topology, log_arcs, old, new, low, high, left, best_only)
        if rule == TOKENS:
            floor = drop_tokens(plan, columns, new, low, high, floor, beam, row == 0)
        elif rule == MODELS and row > 0:
            width = beam if row > 1 or len(initial) else np.inf
            drop_models(plan, remaining, columns, new, low, high, width, frames_left - row)
        if row > 0 or len(initial) == 0:
            advance_junctions(plan, topology, log_arcs, new, low, high, row == 0, left, best_only)

        bests = splat(new, -np.inf)
        for at in range(low, high, LANES):
            part = load(new, at + 1, high + 1, -np.inf)
            store(values, used + at - low, used + high - low, part)
            bests = maximum(part, bests)
        best = largest(bests)
        if best == -np.inf:
            offsets[-1] = 0
            return Trellis(values, offsets, lows, -np.inf)
        first, last = within_beam(new, low, high, best, beam if rule == EDGES else np.inf)
        next_low = int(topology.next_low[first])
        next_high = max(next_low, int(topology.next_high[last]))
        # The next frame overwrites the rest of the older row.
        clear(old, old_low, min(old_high, next_low))
        clear(old, max(old_low, next_high), old_high)
        old, new, old_low, old_high, low, high = new, old, low, high, next_low, next_high
    reached = old[topology.end + 1]
    return Trellis(values, offsets, lows, reached if reached > floor else -np.inf)


@kernel
def _copied(values: Array, times: int) -> Array:
    """Into so many times the room."""
    copy = np.empty(times * len(values), values.dtype)
    for index in range(len(values)):
        copy[index] = values[index]
    return copy


@inlined
def _value(values: Array, offsets: Array, lows: Array, row: int, node: int) -> float:
    index = offsets[row] + node - lows[row]
    return values[np.uint64(index)] if offsets[row] <= index < offsets[row + 1] else -np.inf


@kernel
def posteriors(
    topology: Topology,
    log_arcs: Array,
    columns: Array,
    piece: Piece,
    pending: Array,
    cells: Array,
    uses: Array,
    least: float = 0.0,
    negligible: float = NEGLIGIBLE_POSTERIOR,
) -> tuple[Array, Array, Array]:
    """Compute the posteriors of the emitting nodes from a forward trellis, from the last frame to the first.

    A node passes its posterior back along its arcs in proportion to what they brought in, which needs no
    backward probabilities. pending: (nodes,), the posteriors after the piece; they become those before it.
    Each arc's expected count is added to its cell of `uses`. least: for `drop_unlikely`, in a chain. Returns
    the frames, the nodes and their posteriors, without those below `negligible`.
    """
    first_arc, arc_source = topology.first_arc, topology.arc_source
    values, offsets, lows, _ = piece.trellis
    # Memory that is never written costs nothing.
    room, count = offsets[-1], 0
    frames, nodes, shares = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room)
    now, before, odds = pending, np.full(len(columns), 0.0), np.empty(len(log_arcs))
    low, high = 0, len(columns) - 1
    for row in range(len(lows) - 1, 0 if piece.begin else -1, -1):
        node, lowest, low, high = high + 1, low, len(columns), -1
        top = bottom = -1
        while node > lowest:
            node -= 1
            share, now[node] = now[node], 0.0
            if share < negligible:
                continue
            if share >= least:
                top, bottom = max(top, node), node
            emits, arcs = columns[node] != JUNCTION, range(first_arc[node], first_arc[node + 1])
            if emits:
                frames[count], nodes[count], shares[count] = piece.begin + row - 1, node, share
                count += 1
            # Paths also begin at the start, with nothing before them.
            initial = best = 0.0 if row == 0 and node == topology.start else -np.inf
            for arc in arcs:
                odds[arc] = _value(values, offsets, lows, row - emits, arc_source[arc]) + log_arcs[arc]
                best = max(best, odds[arc])
            all_odds = odds_of(initial - best, math.log(NEGLIGIBLE_POSTERIOR))
            for arc in arcs:
                odds[arc] = odds_of(odds[arc] - best, math.log(NEGLIGIBLE_POSTERIOR))
                all_odds += odds[arc]
            for arc in arcs:
                if odds[arc] > 0:
                    source: Any = np.int64(arc_source[arc])
                    part = share * odds[arc] / all_odds
                    uses[cells[arc]] += part
                    if emits:
                        before[source] += part
                        low, high = min(low, source), max(high, source)
                    else:
                        now[source] += part
                        lowest = min(lowest, source)
        if least > 0 and piece.begin + row > 1:
            low, high = drop_unlikely(topology, columns, before, low, high, bottom, top, least)
        now, before = before, now
    for index in range(len(now)):
        pending[index] = now[index]
    return frames[:count], nodes[:count], shares[:count]


@kernel
def trace_back(
    topology: Topology, log_arcs: Array, columns: Array, piece: Piece, node: int
) -> tuple[Array, Array, Array, int]:
    """Follow the best path back from a node at the end of a piece.

    Returns its arcs in order, the frames used and the score reached after each, and the node where they
    begin.
    """
    first_arc, arc_source = topology.first_arc, topology.arc_source
    values, offsets, lows, _ = piece.trellis
    # Memory that is never written costs nothing.
    row, at = len(lows) - 1, offsets[-1]
    arcs, frames, totals = np.empty(at, np.int64), np.empty(at, np.int64), np.empty(at)
    while row > 0 or (piece.begin == 0 and node != topology.start):
        at -= 1
        frames[at], totals[at] = piece.begin + row, _value(values, offsets, lows, row, node)
        if columns[node] != JUNCTION:
            row -= 1
        best, arcs[at] = -np.inf, 0
        for arc in range(first_arc[node], first_arc[node + 1]):
            value = _value(values, offsets, lows, row, arc_source[arc]) + log_arcs[arc]
            if value > best:
                best, arcs[at] = value, arc
        node = arc_source[arcs[at]]
    return _copied(arcs[at:], 1), _copied(frames[at:], 1), _copied(totals[at:], 1), node
