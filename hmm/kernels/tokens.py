"""Viterbi by token passing, which visits only the nodes within the beam.

It keeps the same paths as the recursions do under the beam TOKENS. They are faster on small networks.
"""

from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from .compiling import inlined, kernel
from .reach import JUNCTION, Topology
from .simd import lowest_bit

NOTHING = -1
NODE, ARC, BEFORE = range(3)
FIRST_ROOM = 1 << 17


class Fanout(NamedTuple):
    """The arcs by their source: node n has first[n] to first[n + 1]. arcs: their numbers in the network."""

    first: Array
    targets: Array
    arcs: Array
    log_arcs: Array


class Tokens(NamedTuple):
    """steps: (tokens, 3), of each the NODE, the ARC that it came by, and the token BEFORE.

    Those after t frames are rows[t] to rows[t + 1], in the order of their nodes.
    """

    steps: Array
    values: Array
    rows: Array


@kernel
def pass_tokens(
    fanout: Fanout, columns: Array, start: int, scores: Array, beam: float, keep_all: bool
) -> Tokens:
    """Without `keep_all`, only the last row and the tokens that lead to it are sure to be there."""
    nodes, blocks, one = len(columns), len(columns) // 64 + 1, np.uint64(1)
    # This frame and the next take turns in the two halves. A bit says that a node has a token.
    offered, came = np.full(2 * nodes, -np.inf), np.full((2 * nodes, 2), NOTHING, np.int32)
    active = np.zeros(2 * blocks, np.uint64)
    steps, values = np.empty((FIRST_ROOM, 3), np.int32), np.empty(FIRST_ROOM)
    rows, count, floor = np.zeros(len(scores) + 2, np.int64), 0, -np.inf
    offered[start], active[start // 64] = 0.0, one << np.uint64(start % 64)
    for row in range(len(scores) + 1):
        now = row % 2
        if row > 0:
            best = _emit(offered[now * nodes :], active[now * blocks :][:blocks], columns, scores[row - 1])
            floor = best - beam
        for block in range(blocks):
            while active[now * blocks + block]:
                bits = active[now * blocks + block]
                active[now * blocks + block] = bits & (bits - one)
                node = np.uint64(64 * block + lowest_bit(bits))
                place = np.uint64(now * nodes) + node
                value, offered[place] = offered[place], -np.inf
                if value < floor:
                    continue
                if count == len(values):
                    steps, values = _enlarged(steps, values)
                steps[count, NODE], steps[count, ARC], steps[count, BEFORE] = (
                    node,
                    came[place, 0],
                    came[place, 1],
                )
                values[count] = value
                for arc in range(fanout.first[node], fanout.first[node + one]):
                    passed = value + fanout.log_arcs[arc]
                    if passed > floor:
                        target = np.uint64(fanout.targets[arc])
                        half = np.uint64(now if columns[target] == JUNCTION else 1 - now)
                        place = half * np.uint64(nodes) + target
                        if passed > offered[place]:
                            offered[place], came[place, 0], came[place, 1] = passed, fanout.arcs[arc], count
                            active[half * np.uint64(blocks) + (target >> np.uint64(6))] |= one << (
                                target & np.uint64(63)
                            )
                count += 1
        if not keep_all and 4 * count > 3 * len(values):
            rows[row], count = _collect(
                steps, values, rows[row], count, came[(1 - now) * nodes : (2 - now) * nodes]
            )
            if 2 * count > len(values):
                steps, values = _enlarged(steps, values)
        rows[row + 1] = count
    return Tokens(steps, values, rows)


@inlined
def _emit(offered: Array, active: Array, columns: Array, scores: Array) -> float:
    """Adds a frame's scores to its tokens, and returns the best."""
    best = -np.inf
    for block in range(len(active)):
        bits = active[block]
        while bits:
            node = np.uint64(64 * block + lowest_bit(bits))
            bits &= bits - np.uint64(1)
            offered[node] += scores[np.uint64(columns[node])]
            best = offered[node] if offered[node] > best else best
    return best


@kernel
def _enlarged(steps: Array, values: Array) -> tuple[Array, Array]:
    more_steps, more_values = np.empty((2 * len(values), 3), np.int32), np.empty(2 * len(values))
    for token in range(len(values)):
        _copy(steps, values, token, more_steps, more_values, token)
    return more_steps, more_values


@inlined
def _copy(steps: Array, values: Array, token: int, to_steps: Array, to_values: Array, to: int) -> None:
    for field in range(3):
        to_steps[to, field] = steps[token, field]
    to_values[to] = values[token]


@kernel
def _collect(steps: Array, values: Array, newest: int, count: int, came: Array) -> tuple[int, int]:
    """Keeps the tokens from `newest` on and those that lead to them. Returns `newest` and `count` anew."""
    moved = np.full(count, NOTHING, np.int32)
    for token in range(count - 1, -1, -1):
        if token >= newest or moved[token] != NOTHING:
            moved[token] = moved[max(steps[token, BEFORE], 0)] = 0
    kept = 0
    for token in range(count):
        if moved[token] != NOTHING:
            _copy(steps, values, token, steps, values, kept)
            if token > 0:
                steps[kept, BEFORE] = moved[steps[kept, BEFORE]]
            moved[token] = kept
            kept += 1
    for node in range(len(came)):
        if newest <= came[node, 1] < count:
            came[node, 1] += kept - count
    return newest + kept - count, kept


@kernel
def ancestors(steps: Array, token: int) -> Array:
    """The tokens that lead to one, from itself back, without the first of all."""
    found = []
    while steps[token, BEFORE] != NOTHING:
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
    """Back through one word, from where it ends; or with NOTHING for the word, from the network's end.

    For each way in whose path scores above the floor: the word end before it (NOTHING at the start), its
    row, the score up to there, the score from there on, and the graph's weights within that.
    word_ends: by arc, a number for the word that it ends, or NOTHING.
    """
    found = []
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
            source = np.int64(topology.arc_source[arc])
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
