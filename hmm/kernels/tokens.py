"""Viterbi by token passing, which visits only the nodes within the beam.

It keeps the same paths as the recursions do under the beam TOKENS. They are faster on small networks.
"""

from heapq import heappop, heappush
from typing import Any, NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.compiler.compiling import inlined, kernel
from ...base.compiler.simd import (
    LANES,
    greater_bits,
    load_whole,
    lowest_bit,
    splat,
    store_whole,
    where_greater,
)
from .reach import JUNCTION, Topology

NOTHING = -1
NODE, ARC, BEFORE, ROW = range(4)
FIRST_ROOM = 1 << 16
# An offer is an arc and the token that it leaves, in one number. The arc of a node's own loop is 0.
_SHIFT, _TOKEN_BITS = np.uint64(32), np.uint64(0xFFFFFFFF)


class Fanout(NamedTuple):
    """A network's arcs, arranged so that a token finds those that leave its node.

    The search numbers nodes and arcs in its own order; `nodes` and `arcs` give their numbers in the network.
    Node n has the arcs first[n] to first[n + 1], and its loop's weight in `stay`.

    A node has two slots, for this frame and the next, which are `half` apart and take turns.
    slots: by arc, its target's in an even frame.
    """

    nodes: Array
    first: Array
    slots: Array
    arcs: Array
    log_arcs: Array
    stay: Array
    half: int


class Tokens(NamedTuple):
    """The tokens that a search has made. A token is the head of a path at one node and frame.

    steps: (tokens, 4), each one's NODE, the ARC that it came by (from 1, or 0 for a loop), the token BEFORE,
    and its ROW. Nodes and arcs are numbered as in the `Fanout`. The tokens after t frames are rows[t] to
    rows[t + 1], by node. values: (tokens,), the scores of the last frame's tokens, or of all if all are kept.
    """

    steps: Array
    values: Array
    rows: Array


class _Slots(NamedTuple):
    """The best offer that each has had, its score, and a bit that says that it has had one."""

    offers: Array
    scores: Array
    active: Array


@kernel
def pass_tokens(
    fanout: Fanout, columns: Array, start: int, scores: Array, beam: float, keep_all: bool
) -> Tokens:
    """Search scores (frames, columns) by token passing, within a beam of each frame's best state.

    keep_all: keep every token, as a lattice needs. Otherwise only the last frame's are sure to be kept, with
    those that lead to them by entering a node.
    """
    size, room = 2 * fanout.half, max(FIRST_ROOM, 16 * len(columns))
    slots = _Slots(np.zeros(size, np.uint64), np.full(size, -np.inf), np.zeros(size // 64, np.uint64))
    steps, values = np.empty((room, 4), np.int32), np.empty(room)
    rows, count, floor = np.zeros(len(scores) + 2, np.int64), 0, -np.inf
    _offer(slots, np.uint64(start), 0.0, floor, np.uint64(0))
    for row in range(len(scores) + 1):
        now = np.uint64(row % 2 * fanout.half)
        if row > 0:
            floor = _emit(slots, now, columns, scores[row - 1]) - beam
            _prune(slots, now, len(columns), floor)
        if count + len(columns) > len(values):
            count = count if keep_all else _collect(steps, count, slots)
            if 2 * (count + len(columns)) > len(values):
                steps, values = _enlarged(steps, values, count)
        rows[row], with_loops = count, keep_all or row == 0 or row == len(scores)
        count = rows[row + 1] = _pass_on(fanout, slots, now, floor, row, with_loops, steps, values, count)
    return Tokens(steps, values, rows)


@inlined
def _offer(slots: _Slots, slot: Any, score: float, floor: float, offer: Any) -> None:
    """Without a branch, which no processor could guess: an offer that loses goes to the spare, last slot."""
    old_score, one = slots.scores[slot], np.uint64(1)
    wins = score > (old_score if old_score > floor else floor)
    slots.scores[slot] = score if wins else old_score
    slots.offers[slot | (np.uint64(wins) - one) & (np.uint64(len(slots.offers)) - one)] = offer
    slots.active[slot >> np.uint64(6)] |= np.uint64(wins) << (slot & np.uint64(63))


@inlined
def _emit(slots: _Slots, now: Any, columns: Array, scores: Array) -> float:
    """Adds a frame's scores to its offers, and returns the best."""
    best = -np.inf
    for base in range(np.uint64(0), np.uint64(len(columns)), np.uint64(64)):
        bits = slots.active[(now + base) >> np.uint64(6)]
        while bits:
            node = base + np.uint64(lowest_bit(bits))
            bits &= bits - np.uint64(1)
            slots.scores[now + node] = score = slots.scores[now + node] + scores[np.uint64(columns[node])]
            best = score if score > best else best
    return best


@inlined
def _prune(slots: _Slots, now: Any, nodes: int, floor: float) -> None:
    """Empties the slots that are not above the floor, in vectors, which spares a branch for each."""
    floors, nothing = splat(slots.scores, floor), splat(slots.scores, -np.inf)
    for base in range(np.int64(now), np.int64(now) + nodes, 64):
        if slots.active[base >> 6]:
            kept = np.uint64(0)
            for lane in range(0, 64, LANES):
                scores = load_whole(slots.scores, base + lane)
                store_whole(slots.scores, base + lane, where_greater(scores, floors, scores, nothing))
                kept |= np.uint64(greater_bits(scores, floors)) << np.uint64(lane)
            slots.active[base >> 6] = kept


@inlined
def _pass_on(
    fanout: Fanout,
    slots: _Slots,
    now: Any,
    floor: float,
    row: int,
    with_loops: bool,
    steps: Array,
    values: Array,
    count: int,
) -> Any:
    """Makes the frame's tokens, which offer themselves along their arcs. Returns the new count."""
    one, made, following = np.uint64(1), np.uint64(count), now ^ np.uint64(fanout.half)
    for base in range(np.uint64(0), np.uint64(len(fanout.stay)), np.uint64(64)):
        block = (now + base) >> np.uint64(6)
        while slots.active[block]:
            bits = slots.active[block]
            slots.active[block] = bits & (bits - one)
            node = base + np.uint64(lowest_bit(bits))
            score, offer, slots.scores[now + node] = (
                slots.scores[now + node],
                slots.offers[now + node],
                -np.inf,
            )
            steps[made, NODE], steps[made, ARC] = node, offer >> _SHIFT
            steps[made, BEFORE], steps[made, ROW] = offer, row
            if with_loops:
                values[made] = score
            is_new = with_loops | (offer > _TOKEN_BITS)
            token, made = made if is_new else offer, made + np.uint64(is_new)
            _offer(slots, following + node, score + fanout.stay[node], floor, token)
            at, end = np.uint64(fanout.first[node]), np.uint64(fanout.first[node + one])
            while at != end:
                slot, gain = np.uint64(fanout.slots[at]) ^ now, fanout.log_arcs[at]
                at += one
                _offer(slots, slot, score + gain, floor, at << _SHIFT | token)
    return np.int64(made)


@kernel
def _enlarged(steps: Array, values: Array, count: int) -> tuple[Array, Array]:
    more_steps, more_values = np.empty((2 * len(values), 4), np.int32), np.empty(2 * len(values))
    for token in range(count):
        more_values[token] = values[token]
        for field in range(4):
            more_steps[token, field] = steps[token, field]
    return more_steps, more_values


@kernel
def _collect(steps: Array, count: int, slots: _Slots) -> int:
    """Keeps the tokens that have made offers and those that lead to them, and returns their count."""
    needed, moved = np.zeros(count, np.bool_), np.empty(count, np.uint32)
    for slot in range(len(slots.scores)):
        if slots.scores[slot] > -np.inf:
            needed[slots.offers[slot] & _TOKEN_BITS] = True
    for token in range(count - 1, -1, -1):
        if needed[token]:
            needed[steps[token, BEFORE]] = True
    kept = 0
    for token in range(count):
        if needed[token]:
            for field in range(4):
                steps[kept, field] = steps[token, field]
            moved[token] = kept
            steps[kept, BEFORE] = moved[steps[kept, BEFORE]]
            kept += 1
    for slot in range(len(slots.scores)):
        if slots.scores[slot] > -np.inf:
            offer = slots.offers[slot]
            slots.offers[slot] = offer & ~_TOKEN_BITS | moved[offer & _TOKEN_BITS]
    return kept


@kernel
def ancestors(steps: Array, token: Any) -> Array:
    """List the tokens on the path to a token, from itself back, without the token that started the search."""
    found = []
    while token > 0:
        found.append(token)
        token = np.int64(steps[token, BEFORE])
    return np.array(found)


@kernel
def words_before(
    topology: Topology,
    log_arcs: Array,
    arc_weight: Array,
    word_ends: Array,
    columns: Array,
    scores: Array,
    tokens: Tokens,
    word_end: int,
    row: int,
    node: int,
    floor: float,
) -> list[tuple[int, int, float, float, float]]:
    """Find the words that can precede a word which ends at a node after `row` frames, for a lattice.

    word_end: the word's number, or NOTHING to go back from the network's end. word_ends: by arc, the number
    of the word that it ends, or NOTHING. Returns, for each way into the word whose path scores above the
    floor: the word before (NOTHING at the start), its row, the score up to there, the score from there on,
    and the graph's weights within that.
    """
    found: Any = []
    waiting, done, leaving = [(-row, -node, 0.0, 0.0)], (1, 1), word_end != NOTHING
    while waiting:
        # Later rows and nodes come first, and of one node's entries the best.
        key_row, key_node, cost, weight = heappop(waiting)
        if (key_row, key_node) == done:
            continue
        done, row, node = (key_row, key_node), -key_row, -key_node
        if row == 0 and node == topology.start and not leaving:
            found.append((NOTHING, 0, 0.0, -cost, weight))
        if columns[node] != JUNCTION:
            row -= 1
            cost -= scores[row, columns[node]]
        for arc in range(topology.first_arc[node], topology.first_arc[node + 1]):
            if leaving and word_ends[arc] != word_end:
                continue
            source: Any = np.int64(topology.arc_source[arc])
            before = _value_at(tokens, row, source) + log_arcs[arc]
            if before - cost <= floor:
                continue
            if word_ends[arc] != NOTHING and not leaving:
                found.append((np.int64(word_ends[arc]), row, before, -cost, weight))
            else:
                heappush(waiting, (-row, -source, cost - log_arcs[arc], weight + arc_weight[arc]))
        leaving = False
    return found


@inlined
def _value_at(tokens: Tokens, row: int, node: int) -> float:
    low, high = tokens.rows[row], tokens.rows[row + 1]
    while low < high:
        middle = (low + high) // 2
        if tokens.steps[middle, NODE] == node:
            return tokens.values[middle]
        low, high = (middle + 1, high) if tokens.steps[middle, NODE] < node else (low, middle)
    return -np.inf
