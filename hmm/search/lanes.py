"""Viterbi under many static exponents at once, one setting in each lane of the vector unit."""

import numpy as np

from ...base.arrays import Array
from ..kernels.compiling import kernel
from ..kernels.reach import JUNCTION, Topology
from ..kernels.simd import LANES, LINE, aligned, fma, load_whole, maximum, splat, store_whole, where_greater
from ..model.scores import StreamScores
from ..model.state_table import StateTable
from .network import Network

NO_RECORD = -1


def best_words(
    network: Network, table: StateTable, scores: StreamScores, exponents: Array
) -> list[tuple[str, ...]]:
    """The output of the best path under each row of exponents (settings, streams); empty if none fits."""
    instances, arc_word = network.instances, network.arc_output
    log_arcs = network.log_arcs(table).astype(np.float32)
    # Relative scores keep sums small enough for float32, and rank the paths as before.
    relative = (scores.stacked - scores.best[:, :, None]).astype(np.float32, copy=False)
    lanes = np.zeros((-(-len(exponents) // LANES) * LANES, len(scores)), np.float32)
    lanes[: len(exponents)] = exponents

    found: list[tuple[str, ...]] = []
    spelled: dict[tuple[int, ...], tuple[str, ...]] = {}
    for block in lanes.reshape(-1, LANES, len(scores)).transpose(0, 2, 1).copy():
        rows = _search(network.topology, log_arcs, network.node_state, arc_word, relative, block)
        for row in map(tuple, rows.tolist()):
            if row not in spelled:
                spelled[row] = tuple(
                    instances[at].pronunciation.output for at in row[::-1] if at != NO_RECORD
                )
            found.append(spelled[row])
    return found[: len(exponents)]


@kernel
def _search(
    topology: Topology, log_arcs: Array, columns: Array, arc_word: Array, scores: Array, lanes: Array
) -> Array:
    """(LANES, most words): each lane's words from last to first, padded with NO_RECORD.

    scores: (streams, frames, states). A token is a score and the record of the last junction that it passed.
    """
    first_arc, arc_source, (streams, frames, _), nodes = (
        topology.first_arc,
        topology.arc_source,
        scores.shape,
        len(columns),
    )
    records, (other, stay, step) = 0, _plain_nodes(topology, log_arcs, columns)
    for kind in columns:
        records += (frames + 1) * (kind == JUNCTION)
    record_word, record_before = _rows(records, arc_word), _rows(records, arc_word)
    values, histories = _rows(2 * nodes, log_arcs), _rows(2 * nodes, arc_word)
    for at in range(0, 2 * nodes * LANES, LANES):
        store_whole(values, at, splat(values, -np.inf))
        store_whole(histories, at, splat(histories, NO_RECORD))
    record, one = 0, np.uint64(1)
    for row in range(frames + 1):
        new, old, frame = (row % 2) * nodes, (1 - row % 2) * nodes, np.uint64(max(row - 1, 0))
        for node in range(np.uint64(nodes)):
            column = columns[node]
            if other[node] >= 0:
                own, at = (old + np.int64(node)) * LANES, (old + other[node]) * LANES
                best, value = load_whole(values, own) + stay[node], load_whole(values, at) + step[node]
                history = where_greater(best, value, load_whole(histories, own), load_whole(histories, at))
                best = maximum(value, best)
            else:
                best, history = splat(values, -np.inf), splat(histories, NO_RECORD)
                word, source = history, new if column == JUNCTION else old
                if row == 0 and np.int64(node) == topology.start:
                    best = splat(values, 0)
                for arc in range(first_arc[node], first_arc[node + one]):
                    at = (source + arc_source[arc]) * LANES
                    value = load_whole(values, at) + log_arcs[arc]
                    history = where_greater(value, best, load_whole(histories, at), history)
                    word = where_greater(value, best, arc_word[arc], word)
                    best = maximum(value, best)
                if column == JUNCTION:
                    store_whole(record_word, record * LANES, word)
                    store_whole(record_before, record * LANES, history)
                    history = splat(histories, record)
                    record += 1
            if column != JUNCTION and row > 0:
                for stream in range(np.uint64(streams)):
                    best = fma(
                        load_whole(lanes, np.int64(stream) * LANES),
                        scores[stream, frame, np.uint64(column)],
                        best,
                    )
            store_whole(values, (new + np.int64(node)) * LANES, best)
            store_whole(histories, (new + np.int64(node)) * LANES, history)

    end = ((frames % 2) * nodes + topology.end) * LANES
    words, longest = np.full((LANES, frames + 1), NO_RECORD, np.int32), 0
    for lane in range(LANES):
        count, at = 0, histories[end + lane] if values[end + lane] > -np.inf else NO_RECORD
        while at != NO_RECORD:
            if record_word[at * LANES + lane] != NO_RECORD and count <= frames:
                words[lane, count] = record_word[at * LANES + lane]
                count += 1
            at = record_before[at * LANES + lane]
        longest = max(longest, count)
    return words[:, :longest]


@kernel
def _rows(count: int, like: Array) -> Array:
    """Room for so many vectors, none of which lies across two cache lines."""
    return aligned(np.empty(count * LANES + LINE, like.dtype))


@kernel
def _plain_nodes(topology: Topology, log_arcs: Array, columns: Array) -> tuple[Array, Array, Array]:
    """Most nodes emit, and have one arc besides their loop. Its source (or -1), and the two arcs' weights."""
    other, stay, step = (
        np.full(len(columns), -1),
        np.zeros(len(columns), np.float32),
        np.zeros(len(columns), np.float32),
    )
    for node in range(len(columns)):
        arc, sources = np.int64(topology.first_arc[node]), topology.arc_source
        if columns[node] != JUNCTION and topology.first_arc[node + 1] == arc + 2 and sources[arc + 1] == node:
            other[node], stay[node], step[node] = sources[arc], log_arcs[arc + 1], log_arcs[arc]
    return other, stay, step
