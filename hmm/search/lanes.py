"""Viterbi under many static exponents at once, one setting in each lane of the vector unit."""

import numpy as np

from ...base.arrays import Array
from ..kernels.compiling import kernel
from ..kernels.reach import JUNCTION, Topology
from ..kernels.simd import LANES, fma, load_whole, maximum, splat, store, where_greater
from ..model.scores import StreamScores
from ..model.state_table import StateTable
from .network import Network

NO_RECORD = -1


def best_words(
    network: Network, table: StateTable, scores: StreamScores, exponents: Array
) -> list[tuple[str, ...]]:
    """The output of the best path under each row of exponents (settings, streams); empty if none fits."""
    outputs = [instance.pronunciation.output if instance.is_last else "" for instance in network.instances]
    says = np.array([*map(bool, outputs), False])[network.arc_instance]
    arc_word = np.where(says, network.arc_instance, NO_RECORD).astype(np.int32)
    log_arcs = network.log_arcs(table).astype(np.float32)
    # Relative scores keep sums small enough for float32, and rank the paths as before.
    relative = (scores.stacked - scores.best[:, :, None]).astype(np.float32, copy=False)
    lanes = np.zeros((-(-len(exponents) // LANES) * LANES, len(scores)), np.float32)
    lanes[: len(exponents)] = exponents

    found: list[tuple[str, ...]] = []
    spelled: dict[bytes, tuple[str, ...]] = {}
    for block in lanes.reshape(-1, LANES, len(scores)).transpose(0, 2, 1).copy():
        for row in _search(network.topology, log_arcs, network.node_state, arc_word, relative, block):
            if (key := row.tobytes()) not in spelled:
                spelled[key] = tuple(outputs[index] for index in row[::-1] if index != NO_RECORD)
            found.append(spelled[key])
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
    records = 0
    for kind in columns:
        records += (frames + 1) * (kind == JUNCTION)
    record_word, record_before = np.empty((records, LANES), np.int32), np.empty((records, LANES), np.int32)
    values = np.full((2 * nodes, LANES), -np.inf, np.float32)
    histories = np.full((2 * nodes, LANES), NO_RECORD, np.int32)
    record, one = 0, np.uint64(1)
    for row in range(frames + 1):
        new, old = (row % 2) * nodes, (1 - row % 2) * nodes
        for node in range(np.uint64(nodes)):
            column = columns[node]
            best, history = splat(values, -np.inf), splat(histories, NO_RECORD)
            if column == JUNCTION:
                word = history
                if row == 0 and np.int64(node) == topology.start:
                    best = splat(values, 0)
                for arc in range(first_arc[node], first_arc[node + one]):
                    at = (new + arc_source[arc]) * LANES
                    value = load_whole(values, at) + log_arcs[arc]
                    history = where_greater(value, best, load_whole(histories, at), history)
                    word = where_greater(value, best, arc_word[arc], word)
                    best = maximum(value, best)
                store(record_word, record * LANES, (record + 1) * LANES, word)
                store(record_before, record * LANES, (record + 1) * LANES, history)
                history = splat(histories, record)
                record += 1
            elif row > 0:
                for arc in range(first_arc[node], first_arc[node + one]):
                    at = (old + arc_source[arc]) * LANES
                    value = load_whole(values, at) + log_arcs[arc]
                    history = where_greater(value, best, load_whole(histories, at), history)
                    best = maximum(value, best)
                for stream in range(np.uint64(streams)):
                    score = scores[stream, np.uint64(row - 1), np.uint64(column)]
                    best = fma(load_whole(lanes, np.int64(stream) * LANES), score, best)
            at = (new + np.int64(node)) * LANES
            store(values, at, at + LANES, best)
            store(histories, at, at + LANES, history)

    end = (frames % 2) * nodes + topology.end
    words, longest = np.full((LANES, records), NO_RECORD, np.int32), 0
    for lane in range(LANES):
        count, at = 0, histories[end, lane] if values[end, lane] > -np.inf else NO_RECORD
        while at != NO_RECORD:
            if record_word[at, lane] != NO_RECORD:
                words[lane, count] = record_word[at, lane]
                count += 1
            at = record_before[at, lane]
        longest = max(longest, count)
    return words[:, :longest]
