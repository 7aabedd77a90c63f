"""The best path through a network, and the words and states along it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ..kernels.reach import JUNCTION
from ..kernels.recursions import Piece, forward, trace_back
from ..model.state_table import StateTable
from .network import Network


class WordSpan(NamedTuple):
    """Frames start up to end. The score includes the graph's weights since the word before."""

    word: str
    output: str
    start: int
    end: int
    score: float


@dataclass(frozen=True)
class BestPath:
    """arcs: in order. frames, totals: the frames used and the score reached after each arc."""

    network: Network
    arcs: Array
    frames: Array
    totals: Array
    score: float

    def states(self) -> Array:
        """(frames,): the table's state in each frame."""
        states = self.network.node_state[self.network.arc_target[self.arcs]]
        return states[states != JUNCTION]

    def words(self) -> list[WordSpan]:
        network = self.network
        instances = network.arc_instance[self.arcs]
        leaves_model = (network.node_state[network.arc_target[self.arcs]] == JUNCTION) & (instances >= 0)
        spans: list[WordSpan] = []
        start, score_before = 0, 0.0
        exits = (values[leaves_model].tolist() for values in (instances, self.frames, self.totals))
        for instance, end, score in zip(*exits, strict=True):
            _, word, pronunciation, position = network.instances[instance]
            if position == len(pronunciation.models) - 1:
                spans.append(WordSpan(word, pronunciation.output, start, end, score - score_before))
                start, score_before = end, score
        return spans


def best_path(network: Network, table: StateTable, scores: Array, beam: float = math.inf) -> BestPath | None:
    """None where no path fits the frames.

    scores: already fused, (frames, the table's states) or, to save work, (frames, the network's states).
    """
    columns = network.node_state if scores.shape[1] == len(table.states) else network.node_column
    log_arcs = network.log_arcs(table)
    scores = np.ascontiguousarray(scores)
    total, pieces = forward(network.topology, log_arcs, columns, scores, beam, True)
    return None if total == -math.inf else traced(network, log_arcs, columns, pieces, network.topology.end)


def traced(
    network: Network, log_arcs: Array, columns: Array, pieces: Iterable[Piece], node: int, begin: int = 0
) -> BestPath:
    """Back from a node, through pieces from last to first. begin: the first one's first frame."""
    steps = []
    for piece in pieces:
        *found, node = trace_back(network.topology, log_arcs, columns, piece, node)
        steps.append(found)
    arcs, totals = (np.concatenate(parts)[::-1] for parts in zip(*steps, strict=True))
    frames = begin + np.cumsum(network.node_state[network.arc_target[arcs]] != JUNCTION)
    return BestPath(network, arcs, frames, totals, float(totals[-1]) if len(totals) else 0.0)
