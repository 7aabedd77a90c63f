"""Many Viterbi searches of one utterance at once, one in each lane of the vector unit.

The nodes are laid out in a row of slots, so that in each frame a token either stays in its slot or comes
from the one before. A state with other arcs gets a slot before it, which holds the best of those. The scores
are overwritten in place, and of a slot's past only one bit a lane is kept: whether the token stayed.
"""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from .compiling import inlined, kernel
from .reach import JUNCTION, Topology
from .simd import (
    LANES,
    LINE,
    aligned,
    fma,
    greater_bits,
    load,
    load_whole,
    maximum,
    prefetch,
    splat,
    store_whole,
    transpose,
    where_greater,
)

NONE = -1
LOWEST = -1e30
# So often the best score is taken off all, to keep float32 exact enough.
FRAMES_BETWEEN_LEVELLING = 8


class Layout(NamedTuple):
    """By slot: its `column` of scores; the arcs of its `loop` and its `step` from the slot before; the
    loop's weight `stay`; and its `place` among the merges.

    merges: (slot, first arc, last arc + 1, loop) of the slots that choose among arcs: `entries` of those
    before states, and then the junctions. By arc: its `source` slot, and its `weight`.
    Steps are left out of the scores in the slots, and are added when a token leaves the row.
    """

    column: Array
    loop: Array
    step: Array
    stay: Array
    place: Array
    merges: Array
    entries: int
    source: Array
    weight: Array
    start: int
    end: int


class Ends(NamedTuple):
    """(settings, room): words from last to first, each one's end, and the score gained after that.

    (settings,): how many there are, with room or not, or NONE without a path; and the path's score.
    """

    words: Array
    frames: Array
    later: Array
    counts: Array
    totals: Array


@kernel
def lay_out(topology: Topology, log_arcs: Array, columns: Array) -> Layout:
    nodes, first_arc, arc_source = len(columns), topology.first_arc.astype(np.int64), topology.arc_source
    room = 2 * nodes + 1
    column, stay = np.full(room, 0, np.uint32), np.full(room, -np.inf, np.float32)
    loop, step, place = np.full(room, NONE), np.full(room, NONE), np.full(room, NONE)
    merges, slot_of, steps = np.empty((nodes, 4), np.int64), np.full(nodes, 0), np.full(nodes, 0.0)
    slot = count = 0
    for node in range(nodes):
        own = other = NONE
        first, last = first_arc[node], first_arc[node + 1]
        for arc in range(first, last):
            own, other = (arc, other) if arc_source[arc] == node else (own, arc)
        if columns[node] != JUNCTION:
            is_alone = last - first - (own != NONE) == 1
            if is_alone and arc_source[other] == node - 1 and log_arcs[other] > -np.inf:
                step[slot + 1], steps[node] = other, steps[node - 1] + log_arcs[other]
            else:
                slot += 1
                first, last = (other, other + 1) if is_alone else (first, first if other == NONE else last)
                merges[count, 0], merges[count, 1], merges[count, 2], merges[count, 3] = (
                    slot,
                    first,
                    last,
                    own,
                )
                place[slot], count = count, count + 1
            column[slot + 1], loop[slot + 1] = columns[node], own
            stay[slot + 1] = -np.inf if own == NONE else log_arcs[own]
        slot_of[node] = slot = slot + 1
    entries = count
    for node in range(nodes):
        if columns[node] == JUNCTION:
            merges[count, 0], merges[count, 3] = slot_of[node], NONE
            merges[count, 1], merges[count, 2] = first_arc[node], first_arc[node + 1]
            place[slot_of[node]], count = count, count + 1
    source, weight = np.empty(len(log_arcs), np.uint32), np.empty(len(log_arcs), np.float32)
    for arc in range(len(log_arcs)):
        source[arc], weight[arc] = slot_of[arc_source[arc]], log_arcs[arc] + steps[arc_source[arc]]
    ends = slot_of[topology.start], slot_of[topology.end]
    return Layout(column[: slot + 1], loop, step, stay, place, merges[:count], entries, source, weight, *ends)


@kernel
def search_lanes(
    layout: Layout,
    log_arcs: Array,
    arc_word: Array,
    scores: tuple[Array, ...],
    count: int,
    blocks: Array,
    is_own: bool,
    room: int,
) -> Ends:
    """scores: LANES of (frames, states), of which the first `count` are used.

    blocks: (blocks, LANES, LANES), for each of those its exponent in each lane.
    is_own: lane k hears scores[k] alone. Only then do the results' scores mean anything.
    """
    (frames, states), slots, merges = scores[0].shape, len(layout.column), len(layout.merges)
    values = aligned(np.empty(slots * LANES + LINE, np.float32))
    heard = aligned(np.full((states + LANES) * LANES + LINE, 0, np.float32))
    chosen = aligned(np.empty((frames + 1) * merges * LANES + LINE, np.int32))
    stayed, standing = np.empty((frames + 1, slots), np.uint16), np.full(LANES, 0)
    shape = (len(blocks) * LANES, room)
    words, end_frames = np.empty(shape, np.int32), np.empty(shape, np.int32)
    ends = Ends(words, end_frames, np.empty(shape), np.full(shape[0], NONE), np.full(shape[0], 0.0))
    for block in range(len(blocks)):
        for at in range(0, slots * LANES, LANES):
            store_whole(values, at, splat(values, -np.inf))
        for row in range(frames + 1):
            if row > 0:
                _merge(layout, values, chosen, row, 0, layout.entries)
                if is_own or count > 2:
                    _hear(scores, count, blocks[block], is_own, row - 1, heard)
                    _advance(layout, scores, blocks[block], heard, False, values, stayed, row)
                else:
                    _advance(layout, scores, blocks[block], heard, True, values, stayed, row)
            _merge(layout, values, chosen, row, layout.entries, merges)
            if row % FRAMES_BETWEEN_LEVELLING == 1:
                _level(values, slots)
        for lane in range(LANES):
            standing[lane] = NONE
            if values[layout.end * LANES + lane] > -np.inf and not (is_own and lane >= count):
                standing[lane], ends.counts[block * LANES + lane] = layout.end, 0
        for row in range(frames, -1, -1):
            # The lanes go back together, and so wait for memory once.
            for lane in range(LANES):
                setting = block * LANES + lane
                slot = _through_merges(layout, log_arcs, arc_word, chosen, row, standing[lane], ends, setting)
                if slot != NONE:
                    has_stayed = stayed[np.uint64(row), np.uint64(slot)] >> lane & 1
                    if is_own:
                        arc = layout.loop[slot] if has_stayed else layout.step[slot]
                        ends.totals[setting] += scores[lane][row - 1, layout.column[slot]]
                        ends.totals[setting] += 0.0 if arc == NONE else log_arcs[arc]
                    slot += has_stayed - 1
                standing[lane] = slot
    return ends


@inlined
def _merge(layout: Layout, values: Array, chosen: Array, row: int, low: int, high: int) -> None:
    """The best arc into each of these merges, loops aside."""
    merges, source, weight = layout.merges, layout.source, layout.weight
    for place in range(np.uint64(low), np.uint64(high)):
        slot, arc, last, loop = merges[place, 0], merges[place, 1], merges[place, 2], merges[place, 3]
        best = splat(values, 0 if row == 0 and slot == layout.start else -np.inf)
        if last == arc + 1 and slot != layout.start:
            # Most words have one way in, so there is no choice to note.
            best = load_whole(values, source[np.uint64(arc)] * LANES) + weight[np.uint64(arc)]
        else:
            choice = splat(chosen, NONE)
            for each in range(np.uint64(arc), np.uint64(last)):
                if np.int64(each) != loop:
                    value = load_whole(values, source[each] * LANES) + weight[each]
                    choice, best = where_greater(value, best, each, choice), maximum(value, best)
            store_whole(chosen, (row * len(merges) + np.int64(place)) * LANES, choice)
        store_whole(values, slot * LANES, best)


@inlined
def _hear(
    scores: tuple[Array, ...], count: int, exponents: Array, is_own: bool, frame: int, into: Array
) -> None:
    """(states, LANES): each lane's scores in one frame."""
    for number in range(count):
        row = scores[number][frame]
        if is_own:
            # Squares of LANES states by LANES scores, which are then turned.
            for state in range(0, len(row), LANES):
                prefetch(row, state + 2 * len(row))
                store_whole(into, (state + number) * LANES, load(row, state, len(row), 0))
        else:
            for state in range(len(row)):
                so_far = load_whole(into, state * LANES) if number else splat(into, 0)
                store_whole(
                    into, state * LANES, fma(load_whole(exponents, number * LANES), row[state], so_far)
                )
    for state in range(0, scores[0].shape[1] if is_own else 0, LANES):
        transpose(into, state * LANES)


@inlined
def _advance(
    layout: Layout,
    scores: tuple[Array, ...],
    exponents: Array,
    heard: Array,
    has_two: bool,
    values: Array,
    stayed: Array,
    row: int,
) -> None:
    """has_two: the usual two streams are weighted on the way, and `heard` is not used."""
    first, second, bits = scores[0][row - 1], scores[1][row - 1], stayed[row]
    of_first, of_second = load_whole(exponents, 0), load_whole(exponents, LANES)
    columns, stay, before = layout.column, layout.stay, load_whole(values, 0)
    for slot in range(np.uint64(1), np.uint64(len(columns))):
        column, old = columns[slot], load_whole(values, np.int64(slot) * LANES)
        own = old + stay[slot]
        bits[slot], best = greater_bits(own, before), maximum(own, before)
        if has_two:
            best = fma(of_second, second[column], fma(of_first, first[column], best))
        else:
            best = best + load_whole(heard, column * LANES)
        store_whole(values, np.int64(slot) * LANES, best)
        before = old


@inlined
def _level(values: Array, slots: int) -> None:
    lead = splat(values, LOWEST)
    for at in range(0, slots * LANES, LANES):
        lead = maximum(load_whole(values, at), lead)
    for at in range(0, slots * LANES, LANES):
        store_whole(values, at, load_whole(values, at) - lead)


@inlined
def _through_merges(
    layout: Layout,
    log_arcs: Array,
    arc_word: Array,
    chosen: Array,
    row: int,
    slot: int,
    ends: Ends,
    setting: int,
) -> int:
    """Back to a state, noting the words that end on the way. NONE at the start."""
    while slot != NONE and layout.place[np.uint64(slot)] != NONE:
        place = layout.place[slot]
        arc, last = layout.merges[place, 1], layout.merges[place, 2]
        if last != arc + 1 or slot == layout.start:
            # An entry is filled at the start of the next frame.
            when = row + (place < layout.entries)
            arc = np.int64(chosen[(when * len(layout.merges) + place) * LANES + setting % LANES])
        if arc == NONE:
            return NONE
        if arc_word[arc] != NONE and ends.counts[setting] < ends.words.shape[1]:
            at = setting, ends.counts[setting]
            ends.words[at], ends.frames[at], ends.later[at] = arc_word[arc], row, ends.totals[setting]
        ends.counts[setting] += arc_word[arc] != NONE
        ends.totals[setting] += log_arcs[arc]
        slot = layout.source[arc]
    return slot
