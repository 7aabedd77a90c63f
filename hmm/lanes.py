"""Viterbi under many static exponents at once, one setting in each lane of the vector unit."""

import numpy as np
from numba import njit

from ..base.arrays import Array
from .evidence import Evidence
from .network import Network
from .pool import Pool
from .recursions import JUNCTION, Topology

# Enough to hide the loops' set-up; few enough that a word loop's trellis stays in cache.
LANES = 64
NO_RECORD = -1


def best_words(network: Network, pool: Pool, evidence: Evidence, exponents: Array) -> list[tuple[str, ...]]:
    """The output of the best path under each row of exponents (settings, streams); empty if none fits."""
    outputs = [
        instance.pronunciation.output if instance.position == len(instance.pronunciation.models) - 1 else ""
        for instance in network.instances
    ]
    says = np.array([*map(bool, outputs), False])[network.arc_instance]
    arc_word = np.where(says, network.arc_instance, NO_RECORD).astype(np.int32)
    log_arcs = network.log_arcs(pool).astype(np.float32)
    # Relative scores keep sums small enough for float32, and rank the paths as before.
    scores = np.ascontiguousarray(evidence.relative, dtype=np.float32)

    found: list[tuple[str, ...]] = []
    spelled: dict[bytes, tuple[str, ...]] = {}
    for first in range(0, len(exponents), LANES):
        block = exponents[first : first + LANES]
        lanes = np.zeros((evidence.streams, LANES), np.float32)
        lanes[:, : len(block)] = block.T
        words = _search(network.topology, log_arcs, network.node_state, arc_word, scores, lanes)
        for row in words[: len(block)]:
            if (key := row.tobytes()) not in spelled:
                spelled[key] = tuple(outputs[index] for index in row[::-1] if index != NO_RECORD)
            found.append(spelled[key])
    return found


@njit(cache=True, boundscheck=False)
def _search(
    topology: Topology, log_arcs: Array, columns: Array, arc_word: Array, scores: Array, lanes: Array
) -> Array:
    """(LANES, most words): each lane's words from last to first, padded with NO_RECORD.

    A token is a score and the record of the last junction that it passed.
    """
    first_arc, arc_source = topology.first_arc, topology.arc_source
    streams, frames, nodes = scores.shape[0], scores.shape[1], len(columns)
    records = (frames + 1) * np.sum(columns == JUNCTION)
    record_word, record_before = np.empty((records, LANES), np.int32), np.empty((records, LANES), np.int32)
    values = np.full((2 * nodes, LANES), -np.inf, np.float32)
    histories = np.full((2 * nodes, LANES), NO_RECORD, np.int32)
    best, history, word = np.empty(LANES, np.float32), np.empty(LANES, np.int32), np.empty(LANES, np.int32)
    record = 0
    for row in range(frames + 1):
        new, old = (row % 2) * nodes, (1 - row % 2) * nodes
        for node in range(nodes):
            column = columns[node]
            opening = np.float32(0.0 if row == 0 and node == topology.start else -np.inf)
            for lane in range(LANES):
                best[lane], history[lane] = opening, NO_RECORD
            if column == JUNCTION:
                for lane in range(LANES):
                    word[lane] = NO_RECORD
                for arc in range(first_arc[node], first_arc[node + 1]):
                    source, weight, said = np.uint64(new + arc_source[arc]), log_arcs[arc], arc_word[arc]
                    for lane in range(LANES):
                        value, theirs = values[source, lane] + weight, histories[source, lane]
                        better = value > best[lane]
                        history[lane] = theirs if better else history[lane]
                        word[lane] = said if better else word[lane]
                        best[lane] = value if better else best[lane]
                for lane in range(LANES):
                    record_word[record, lane], record_before[record, lane] = word[lane], history[lane]
                    history[lane] = record
                record += 1
            elif row > 0:
                for arc in range(first_arc[node], first_arc[node + 1]):
                    source, weight = np.uint64(old + arc_source[arc]), log_arcs[arc]
                    for lane in range(LANES):
                        value, theirs = values[source, lane] + weight, histories[source, lane]
                        better = value > best[lane]
                        history[lane] = theirs if better else history[lane]
                        best[lane] = value if better else best[lane]
                for stream in range(streams):
                    score = scores[stream, row - 1, column]
                    for lane in range(LANES):
                        best[lane] += lanes[stream, lane] * score
            target = np.uint64(new + node)
            for lane in range(LANES):
                values[target, lane] = best[lane]
            for lane in range(LANES):
                histories[target, lane] = history[lane]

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
