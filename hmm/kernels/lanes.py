"""Many Viterbi searches of one utterance at once, one in each lane of the vector unit.

Each state has a slot, in which a token either stays or comes from one other slot. Where there is more choice,
a merge takes the best arc first. The scores are overwritten in place, and of a state's past only one bit a
lane is kept: whether the token stayed.
"""

from typing import Any, NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.compiler.compiling import inlined, kernel
from ...base.compiler.simd import (
    LANES,
    LINE,
    aligned,
    fma,
    greater_bits,
    load_whole,
    maximum,
    splat,
    store_whole,
    where_greater,
)
from .reach import JUNCTION, Topology

NONE = -1
LOWEST = -1e30
# So often the best score is taken off all, to keep float32 exact enough.
FRAMES_BETWEEN_LEVELLING = 16
# The most arrays of scores in one search.
SOURCES = 8


class LanePlan(NamedTuple):
    """A network's arcs, arranged so that each node is a slot that holds one vector of searches.

    The states' slots come first, then `entries` merges that lead into states, and then the junctions.

    By state: its `column` of scores; the slot `before` it; the arcs of its `loop` and its `step` from that
    slot; and the loop's weight `stay`. Steps are left out of the scores, and added on the way to a merge.
    Merge m chooses among the ways first[m] to first[m + 1]. By way: its `arc`, `source` slot and `weight`.
    """

    column: Array
    before: Array
    loop: Array
    step: Array
    stay: Array
    first: Array
    arc: Array
    source: Array
    weight: Array
    entries: int
    start: int
    end: int


class Ends(NamedTuple):
    """The word ends on the best path of each search.

    words, frames, later: (searches, room), the words from last to first, the frame at which each ends, and
    the score gained after it. counts: (searches,), the number of words, which may exceed the room, or NONE
    where there is no path. totals: (searches,), the paths' scores.
    """

    words: Array
    frames: Array
    later: Array
    counts: Array
    totals: Array


@kernel
def plan_lanes(topology: Topology, log_arcs: Array, columns: Array) -> LanePlan:
    """Arrange a network's arcs for the lanes. columns: (nodes,), each one's column of scores, or JUNCTION."""
    nodes, first_arc, arc_source = len(columns), topology.first_arc, topology.arc_source
    slot_of, merging, steps = np.full(nodes, 0), np.full(nodes, 0), np.full(nodes, 0.0)
    column, stay = np.empty(nodes, np.uint32), np.full(nodes, -np.inf, np.float32)
    loop, step = np.full(nodes, NONE), np.full(nodes, NONE)
    states = entries = 0
    for node in range(nodes):
        if columns[node] == JUNCTION:
            continue
        others, other, origin = 0, 0, np.int64(0)
        for arc in range(np.int64(first_arc[node]), np.int64(first_arc[node + 1])):
            if arc_source[arc] == node:
                loop[states], stay[states] = arc, log_arcs[arc]
            else:
                others, other, origin = others + 1, arc, np.int64(arc_source[arc])
        # States are overwritten from the last to the first, so a later one is no source.
        if others == 1 and log_arcs[other] > -np.inf and (origin < node or columns[origin] == JUNCTION):
            step[states], steps[node] = other, steps[origin] + log_arcs[other]
        else:
            merging[entries], entries = node, entries + 1
        slot_of[node], column[states], states = states, columns[node], states + 1
    merges = entries
    for node in range(nodes):
        if columns[node] == JUNCTION:
            slot_of[node], merging[merges], merges = states + merges, node, merges + 1

    before, first, arcs = (
        np.empty(states, np.uint32),
        np.full(merges + 1, 0, np.uint32),
        np.full(len(log_arcs), 0),
    )
    source, weight, ways = np.empty(len(arcs), np.uint32), np.empty(len(arcs), np.float32), 0
    for slot in range(states):
        before[slot] = 0 if step[slot] == NONE else slot_of[arc_source[step[slot]]]
    for merge in range(merges):
        node = merging[merge]
        if merge < entries:
            before[slot_of[node]] = states + merge
        for arc in range(np.int64(first_arc[node]), np.int64(first_arc[node + 1])):
            if arc_source[arc] != node:
                arcs[ways], source[ways] = arc, slot_of[arc_source[arc]]
                weight[ways], ways = log_arcs[arc] + steps[arc_source[arc]], ways + 1
        first[merge + 1] = ways
    ends = slot_of[topology.start], slot_of[topology.end]
    return LanePlan(column[:states], before, loop, step, stay, first, arcs, source, weight, entries, *ends)


@kernel
def search_lanes(
    plan: LanePlan,
    log_arcs: Array,
    arc_word: Array,
    scores: tuple[Array, ...],
    exponents: Array,
    settings: int,
    wants_scores: bool,
    room: int,
) -> Ends:
    """Run one Viterbi search in each lane, on its own weighted sum of the scores, and trace the words back.

    scores: SOURCES of (frames, states). The third and later ones may hold -inf.

    exponents: (blocks, frames or 1, the sources in use, LANES). settings: the lanes in use, block by block.
    """
    (frames, columns), states, merges = scores[0].shape, len(plan.column), len(plan.first) - 1
    values = aligned(np.empty((states + merges) * LANES + LINE, np.float32))
    heard = aligned(np.empty(columns * LANES + LINE, np.float32))
    chosen = aligned(np.empty((frames + 1) * merges * LANES + LINE, np.int32))
    stayed, standing = np.empty((frames + 1, states), np.uint16), np.full(LANES, 0)
    words, end_frames = np.empty((settings, room), np.int32), np.empty((settings, room), np.int32)
    ends = Ends(
        words, end_frames, np.empty((settings, room)), np.full(settings, NONE), np.full(settings, 0.0)
    )
    for block in range(len(exponents)):
        own, lanes = exponents[block], min(LANES, settings - block * LANES)
        for at in range(0, (states + merges) * LANES, LANES):
            store_whole(values, at, splat(values, -np.inf))
        for row in range(frames + 1):
            if row > 0:
                _merge(plan, values, chosen, row, 0, plan.entries)
                if own.shape[1] > 2:
                    _hear(scores, own, row - 1, heard)
                    _advance(plan, scores, own, heard, True, values, stayed, row)
                else:
                    _advance(plan, scores, own, heard, False, values, stayed, row)
            _merge(plan, values, chosen, row, plan.entries, merges)
            if row % FRAMES_BETWEEN_LEVELLING == 1:
                _level(values, states + merges)
        for lane in range(lanes):
            standing[lane] = NONE
            if values[plan.end * LANES + lane] > -np.inf:
                standing[lane], ends.counts[block * LANES + lane] = plan.end, 0
        for row in range(frames, -1, -1):
            # The lanes go back together, and so wait for memory once.
            for lane in range(lanes):
                slot, setting = standing[np.uint64(lane)], block * LANES + lane
                if slot >= states:
                    slot = _through_merges(plan, log_arcs, arc_word, chosen, row, slot, ends, setting)
                if slot != NONE:
                    own_slot = np.uint64(slot)
                    has_stayed, before = (
                        stayed[np.uint64(row), own_slot] >> lane & 1,
                        np.int64(plan.before[own_slot]),
                    )
                    if wants_scores:
                        arc = plan.loop[own_slot] if has_stayed else plan.step[own_slot]
                        ends.totals[setting] += _score(scores, own, row - 1, plan.column[own_slot], lane)
                        ends.totals[setting] += 0.0 if arc == NONE else log_arcs[arc]
                    slot = before + has_stayed * (slot - before)
                standing[np.uint64(lane)] = slot
    return ends


@inlined
def _merge(plan: LanePlan, values: Array, chosen: Array, row: int, low: int, high: int) -> None:
    """The best way into each of these merges."""
    first, source, weight = plan.first, plan.source, plan.weight
    for merge in range(low, high):
        slot, choice = len(plan.column) + merge, splat(chosen, NONE)
        best = splat(values, 0 if row == 0 and slot == plan.start else -np.inf)
        for way in range(first[np.uint64(merge)], first[np.uint64(merge + 1)]):
            value = load_whole(values, source[way] * LANES) + weight[way]
            choice, best = where_greater(value, best, way, choice), maximum(value, best)
        store_whole(chosen, (row * (len(first) - 1) + merge) * LANES, choice)
        store_whole(values, slot * LANES, best)


@inlined
def _exponents(exponents: Array, frame: int, source: int) -> Any:
    frames, sources, _ = exponents.shape
    if source >= sources:
        return splat(exponents, 0)
    return load_whole(exponents, (min(frame, frames - 1) * sources + source) * LANES)


@inlined
def _hear(scores: tuple[Array, ...], exponents: Array, frame: int, into: Array) -> None:
    """(states, LANES): what the sources after the first two add to each lane, three at a time."""
    zero = splat(into, 0)
    for at in range(2, exponents.shape[1], 3):
        a, b, c = scores[at][frame], scores[at + 1][frame], scores[at + 2][frame]
        of_a, of_b = _exponents(exponents, frame, at), _exponents(exponents, frame, at + 1)
        of_c = _exponents(exponents, frame, at + 2)
        for state in range(np.uint64(len(a))):
            sums = load_whole(into, np.int64(state) * LANES) if at > 2 else zero
            # A lane that does not hear a source must not get the NaN of 0 times -inf.
            sums = where_greater(of_a * of_a, zero, fma(of_a, a[state], sums), sums)
            sums = where_greater(of_b * of_b, zero, fma(of_b, b[state], sums), sums)
            sums = where_greater(of_c * of_c, zero, fma(of_c, c[state], sums), sums)
            store_whole(into, np.int64(state) * LANES, sums)


@inlined
def _advance(
    plan: LanePlan,
    scores: tuple[Array, ...],
    exponents: Array,
    heard: Array,
    has_more: bool,
    values: Array,
    stayed: Array,
    row: int,
) -> None:
    """The usual two streams are weighted on the way. has_more: `heard` is added too."""
    first, second, bits = scores[0][row - 1], scores[1][row - 1], stayed[row]
    of_first, of_second = _exponents(exponents, row - 1, 0), _exponents(exponents, row - 1, 1)
    columns, stay, sources = plan.column, plan.stay, plan.before
    for at in range(len(columns) - 1, -1, -1):
        slot = np.uint64(at)
        column, before = columns[slot], load_whole(values, sources[slot] * LANES)
        own = load_whole(values, at * LANES) + stay[slot]
        bits[slot], best = greater_bits(own, before), maximum(own, before)
        best = fma(of_second, second[column], fma(of_first, first[column], best))
        store_whole(values, at * LANES, best + load_whole(heard, column * LANES) if has_more else best)


@inlined
def _level(values: Array, slots: int) -> None:
    lead = splat(values, LOWEST)
    for at in range(0, slots * LANES, LANES):
        lead = maximum(load_whole(values, at), lead)
    for at in range(0, slots * LANES, LANES):
        store_whole(values, at, load_whole(values, at) - lead)


@inlined
def _score(scores: tuple[Array, ...], exponents: Array, frame: int, column: int, lane: int) -> float:
    found = 0.0
    for source in range(exponents.shape[1]):
        exponent = exponents[min(frame, len(exponents) - 1), source, lane]
        if exponent:
            found += np.float64(exponent) * scores[source][frame, column]
    return found


@inlined
def _through_merges(
    plan: LanePlan,
    log_arcs: Array,
    arc_word: Array,
    chosen: Array,
    row: int,
    slot: Any,
    ends: Ends,
    setting: int,
) -> int:
    """Back to a state, noting the words that end on the way. NONE at the start."""
    while slot >= len(plan.column):
        merge = slot - len(plan.column)
        # An entry is filled at the start of the next frame.
        when = row + (merge < plan.entries)
        way = chosen[(when * (len(plan.first) - 1) + merge) * LANES + setting % LANES]
        if way == NONE:
            return NONE
        arc, slot = plan.arc[way], np.int64(plan.source[way])
        if arc_word[arc] != NONE and ends.counts[setting] < ends.words.shape[1]:
            at = setting, ends.counts[setting]
            ends.words[at], ends.frames[at], ends.later[at] = arc_word[arc], row, ends.totals[setting]
        ends.counts[setting] += arc_word[arc] != NONE
        ends.totals[setting] += log_arcs[arc]
    return slot
