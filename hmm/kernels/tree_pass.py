"""A beam search through a tree of pronunciations under an n-gram model (Ortmanns and Ney, 2000).

An instance is one node of the tree, which holds an HMM, together with one history of the language model.
Instances are made when a path enters them and dropped when the beam does, so the vocabulary's size counts
little. Each path is charged, from a word's start, for the likeliest word that it can still become.
"""

from typing import Any, NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.compiler.compiling import inlined, kernel
from .histories import Histories, advance, look_ahead

# The columns of a node, of a junction, of a model and of a word end.
MODEL, LOW, HIGH, FIRST, LAST, IS_LEAF = range(6)
HEADS, HEADS_END, RIGHT = range(3)
SIZE, STEPS, EXITS, EXITS_END, STATES = range(5)
LEAF, FRAME, BEFORE, HISTORY = range(4)
# The node of the pause, and the right context of a word that a pause or the end follows.
PAUSE = 0
# Word ends are held to this share of the beam against each other, since all have paid for their words.
WORD_BEAM = 0.5
# With under an eighth of the most instances, the beam may be three times as wide.
FEWEST_OF_MOST, WIDEST = 8, 3
ROOM_FOR_EACH_ACTIVE, BINS = 3, 192
_MIX = np.uint64(0x9E3779B97F4A7C15)


class Tree(NamedTuple):
    """A lexicon's pronunciations, sharing their first models. Entries are numbered in the tree's order.

    nodes: (nodes, 6). A node leads to the entries from LOW up to HIGH. `successors` has, from FIRST up to
    LAST, its children; or for a leaf, which ends the entry LOW, its junctions. unigrams: (nodes,).
    junctions: (junctions, 3), between words. One leads to the `successors` from HEADS up to HEADS_END, which
    begin with the context RIGHT. first_context: by entry, the RIGHT that leads to it. The last is the pause.
    leaving: (entries, 2), log probabilities of each entry's pronunciation, with a pause after it or without.
    """

    nodes: Array
    unigrams: Array
    successors: Array
    junctions: Array
    first_context: Array
    leaving: Array


class Shapes(NamedTuple):
    """The HMMs' states and transitions.

    models: (models, 4 + most states), each one's SIZE, its rows in `steps`, and the columns of its STATES.
    steps: (steps, 2), from and to, with the entry as 0. Those from EXITS on leave the model.
    """

    models: Array
    steps: Array
    log_steps: Array


class Weighting(NamedTuple):
    """The language model's scale, the penalty for each word, the beam, and the most instances to keep."""

    scale: float
    penalty: float
    beam: float
    most_active: int


class Memo(NamedTuple):
    """The latest results of `look_ahead`, by a hash of node and history. They outlast an utterance."""

    keys: Array
    histories: Array
    weights: Array


class WordEnds(NamedTuple):
    """Every word end within the beam, in the order of time. The first stands for the utterance's start.

    ends: (ends, 4), each one's LEAF, its FRAME, the word end BEFORE it, and the HISTORY after it.
    scores: (ends,). best, total: the best path's last, and its score. is_complete: it closes the sentence.
    """

    ends: Array
    scores: Array
    best: int
    total: float
    is_complete: bool


class _Instances(NamedTuple):
    """The active instances, with a hash table of their places.

    keys: node and history. ahead: what is charged in advance. scores, before: (instances, 1 + states), of
    the best path in the entry and in each state, with its last word end. used: (1,), their number.
    """

    keys: Array
    ahead: Array
    scores: Array
    before: Array
    table: Array
    slots: Array
    used: Array


@kernel
def search_tree(
    tree: Tree,
    shapes: Shapes,
    model: Histories,
    memo: Memo,
    weighting: Weighting,
    scores: Array,
    history: int,
    has_ended: bool,
) -> WordEnds:
    """Search scores (frames, states) from a history. has_ended: the sentence must end with the frames."""
    room, width = ROOM_FOR_EACH_ACTIVE * weighting.most_active, shapes.models.shape[1] - STATES + 1
    active = _Instances(
        np.empty(room, np.int64),
        np.empty(room),
        np.empty((room, width)),
        np.empty((room, width), np.int32),
        np.full(1 << int(np.log2(3 * room) + 1), -1, np.int32),
        np.empty(room, np.int32),
        np.zeros(1, np.int64),
    )
    peaks, exits, exit_before = np.empty(room), np.empty(room), np.empty(room, np.int32)
    row, row_before, bins = np.empty(width), np.empty(width, np.int32), np.empty(BINS, np.int64)
    ends, totals, count = np.zeros((4 * room, 4), np.int32), np.zeros(4 * room), 1
    ends[0, HISTORY], latest = history, 0
    _start_words(tree, model, memo, weighting, active, ends, totals, 0, -np.inf)
    for frame in range(len(scores)):
        best = _step(tree, shapes, active, scores[frame], row, row_before, peaks, exits, exit_before)
        is_last = frame == len(scores) - 1
        floor = -np.inf if is_last else _floor(peaks, active.used[0], best, weighting, bins)
        kept = _prune(active, peaks, exits, exit_before, floor)
        if count + kept > len(totals):
            ends, totals = np.concatenate((ends, ends)), np.concatenate((totals, totals))
        latest, best_end = count, -np.inf
        for at in range(kept):
            score, node, state = (
                exits[at] - active.ahead[at],
                active.keys[at] >> 32,
                active.keys[at] & 0xFFFFFFFF,
            )
            if exits[at] <= floor:
                continue
            if not tree.nodes[node, IS_LEAF]:
                for child in range(tree.nodes[node, FIRST], tree.nodes[node, LAST]):
                    target = tree.successors[child]
                    _enter(tree, model, memo, weighting, active, target, state, score, exit_before[at], floor)
                continue
            if node != PAUSE:
                log_probability, state = advance(model, state, tree.nodes[node, LOW])
                score += weighting.scale * log_probability
            ends[count, LEAF], ends[count, FRAME], ends[count, HISTORY] = node, frame + 1, state
            ends[count, BEFORE], totals[count] = exit_before[at], score
            best_end, count = max(best_end, score), count + 1
        if not is_last:
            count = _drop_ends(ends, totals, latest, count, best_end - WORD_BEAM * (best - floor))
            for end in range(latest, count):
                _start_words(tree, model, memo, weighting, active, ends, totals, end, floor)
    last, total = _last_end(tree, model, weighting.scale, ends, totals, latest, count)
    if has_ended and last >= 0:
        return WordEnds(ends[:count], totals[:count], last, total, True)
    last = _best_so_far(active, ends, latest, count)
    return WordEnds(ends[:count], totals[:count], last, totals[last], False)


@inlined
def _step(
    tree: Tree,
    shapes: Shapes,
    active: _Instances,
    heard: Array,
    row: Array,
    row_before: Array,
    peaks: Array,
    exits: Array,
    exit_before: Array,
) -> float:
    """Advance each instance by a frame, and note its best state and its way out. Returns the best score."""
    best, models, steps, scores, before = -np.inf, shapes.models, shapes.steps, active.scores, active.before
    for at in range(np.uint64(active.used[0])):
        active.table[active.slots[at]] = -1
        hmm = np.uint64(tree.nodes[np.uint64(active.keys[at] >> 32), MODEL])
        size = np.uint64(models[hmm, SIZE])
        for state in range(size + np.uint64(1)):
            row[state], row_before[state], scores[at, state] = scores[at, state], before[at, state], -np.inf
        for step in range(np.uint64(models[hmm, STEPS]), np.uint64(models[hmm, EXITS])):
            source, target = steps[step, 0], steps[step, 1]
            offer, old, old_before = (
                row[source] + shapes.log_steps[step],
                scores[at, target],
                before[at, target],
            )
            new_before = row_before[source]
            scores[at, target], before[at, target] = (
                max(offer, old),
                new_before if offer > old else old_before,
            )
        peak, way_out, way_before = -np.inf, -np.inf, np.int32(0)
        for state in range(size):
            score = scores[at, state + np.uint64(1)] + heard[models[hmm, np.uint64(STATES) + state]]
            scores[at, state + np.uint64(1)], peak = score, max(peak, score)
        for step in range(np.uint64(models[hmm, EXITS]), np.uint64(models[hmm, EXITS_END])):
            offer, new_before = (
                scores[at, steps[step, 0]] + shapes.log_steps[step],
                before[at, steps[step, 0]],
            )
            way_out, way_before = max(offer, way_out), new_before if offer > way_out else way_before
        peaks[at], exits[at], exit_before[at], best = peak, way_out, way_before, max(best, peak)
    return best


@inlined
def _floor(peaks: Array, count: int, best: float, weighting: Weighting, bins: Array) -> float:
    """Give the score under which paths are dropped.

    The beam narrows where too many instances lie within it, and widens where few do, as that costs little.
    """
    step, total, fewest = WIDEST * weighting.beam / BINS, 0, weighting.most_active // FEWEST_OF_MOST
    bins[:] = 0
    for at in range(count if count > fewest else 0):
        bins[int(min((best - peaks[at]) / step, BINS - 1))] += 1
    for at in range(BINS):
        total += bins[at]
        if at and (total > weighting.most_active or (total > fewest and at * WIDEST >= BINS)):
            return best - step * at
    return best - step * BINS


@inlined
def _prune(active: _Instances, peaks: Array, exits: Array, exit_before: Array, floor: float) -> int:
    """Keep the instances above the floor, and enter them in the table again. Returns their number."""
    at, count = 0, active.used[0]
    while at < count:
        if peaks[at] > floor:
            active.slots[at] = slot = _slot(active, active.keys[at])
            active.table[slot] = at
            at += 1
            continue
        count -= 1
        active.keys[at], active.ahead[at] = active.keys[count], active.ahead[count]
        peaks[at], exits[at], exit_before[at] = peaks[count], exits[count], exit_before[count]
        for state in range(active.scores.shape[1] if peaks[at] > floor else 0):
            active.scores[at, state] = active.scores[count, state]
            active.before[at, state] = active.before[count, state]
    active.used[0] = count
    return count


@inlined
def _hash(key: Any, size: int) -> Any:
    """Spread keys over a table whose size is a power of two."""
    return (np.uint64(key) * _MIX >> np.uint64(40)) & np.uint64(size - 1)


@inlined
def _slot(active: _Instances, key: Any) -> Any:
    """Find the table's slot that has this key, or else the free one where it belongs."""
    slot = _hash(key, len(active.table))
    while active.table[slot] >= 0 and active.keys[active.table[slot]] != key:
        slot = (slot + np.uint64(1)) & np.uint64(len(active.table) - 1)
    return slot


@inlined
def _enter(
    tree: Tree,
    model: Histories,
    memo: Memo,
    weighting: Weighting,
    active: _Instances,
    node: Any,
    history: Any,
    score: float,
    before: Any,
    floor: float,
) -> None:
    """Offer a path to a node's instance, which is made if need be."""
    key, ahead = np.int64(node) << 32 | history, 0.0
    if node != PAUSE:
        at = _hash(key, len(memo.keys))
        if memo.keys[at] != key:
            memo.keys[at] = key
            memo.histories[at], memo.weights[at, 0], memo.weights[at, 1] = look_ahead(
                model, history, tree.nodes[node, LOW], tree.nodes[node, HIGH], tree.unigrams[node]
            )
        key, ahead = np.int64(node) << 32 | memo.histories[at], weighting.scale * memo.weights[at, 1]
        score += weighting.scale * memo.weights[at, 0] + ahead
    if not score > floor:
        return
    slot = _slot(active, key)
    instance = np.int64(active.table[slot])
    if instance < 0:
        instance = active.used[0]
        if instance == len(active.keys):
            return
        active.used[0] += 1
        active.table[slot], active.slots[instance] = instance, slot
        active.keys[instance], active.ahead[instance] = key, ahead
        for state in range(active.scores.shape[1]):
            active.scores[instance, state] = -np.inf
    if score > active.scores[instance, 0]:
        active.scores[instance, 0], active.before[instance, 0] = score, before


@inlined
def _drop_ends(ends: Array, totals: Array, first: int, count: int, floor: float) -> int:
    """Keep a frame's word ends that lie above the floor. Returns the new count of all."""
    kept = first
    for end in range(first, count):
        if totals[end] > floor:
            totals[kept] = totals[end]
            for column in range(4):
                ends[kept, column] = ends[end, column]
            kept += 1
    return kept


@inlined
def _start_words(
    tree: Tree,
    model: Histories,
    memo: Memo,
    weighting: Weighting,
    active: _Instances,
    ends: Array,
    totals: Array,
    end: int,
    floor: float,
) -> None:
    """Let a word end go on into the pause and the words that its last model allows."""
    leaf, history = ends[end, LEAF], np.int64(ends[end, HISTORY])
    for at in range(tree.nodes[leaf, FIRST], tree.nodes[leaf, LAST]):
        junction = tree.successors[at]
        goes_on = int(tree.junctions[junction, RIGHT] != PAUSE)
        score = totals[end] + weighting.scale * tree.leaving[tree.nodes[leaf, LOW], goes_on]
        score += goes_on * weighting.penalty
        for head in range(tree.junctions[junction, HEADS], tree.junctions[junction, HEADS_END]):
            _enter(tree, model, memo, weighting, active, tree.successors[head], history, score, end, floor)


@inlined
def _last_end(
    tree: Tree, model: Histories, scale: float, ends: Array, totals: Array, first: int, count: int
) -> tuple[int, float]:
    """Find the best of the last frame's word ends that may close the sentence, or -1, and its final score."""
    best, last = -np.inf, -1
    for end in range(max(first, 1), count):
        leaf = ends[end, LEAF]
        # A leaf's junctions are in the order of their contexts, so the pause's comes first.
        if tree.junctions[tree.successors[tree.nodes[leaf, FIRST]], RIGHT] == PAUSE:
            closing = advance(model, ends[end, HISTORY], len(tree.leaving) - 1)[0]
            score = totals[end] + scale * (closing + tree.leaving[tree.nodes[leaf, LOW], 0])
            best, last = (score, end) if score > best else (best, last)
    return last, best


@inlined
def _best_so_far(active: _Instances, ends: Array, first: int, count: int) -> int:
    """Find the last word end of the best path that stops anywhere. A pause that it is in counts as ended."""
    best, last, key = -np.inf, 0, -1
    for at in range(active.used[0] if first else 0):
        for state in range(1, active.scores.shape[1]):
            if active.scores[at, state] > best:
                best, last, key = active.scores[at, state], active.before[at, state], active.keys[at]
    for end in range(first, count):
        if ends[end, LEAF] == PAUSE and ends[end, HISTORY] == key:
            return end
    return last
