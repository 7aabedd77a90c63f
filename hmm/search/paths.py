"""A path through a network, and the words and states along it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ..kernels.reach import JUNCTION
from ..kernels.recursions import Piece, trace_back
from .network import Network
from .spelling import ModelInstance


class WordSpan(NamedTuple):
    """A word on a path, which lasts from frame `start` up to frame `end`.

    output: what is written for it. The score includes the graph's weights since the word before.
    """

    word: str
    output: str
    start: int
    end: int
    score: float


@dataclass(frozen=True)
class BestPath:
    """The path that a search has found through a network.

    arcs: in order. frames, totals: the frames used and the log score reached after each arc.
    """

    network: Network
    arcs: Array
    frames: Array
    totals: Array
    score: float

    def states(self) -> Array:
        """Give the alignment: the table's state in each frame, as (frames,)."""
        states = self.network.node_state[self.network.arc_target[self.arcs]]
        return states[states != JUNCTION]

    def whole_words(self) -> "BestPath":
        """Cut an unfinished path at the end of its last whole word. The score stays that of all frames."""
        end = np.flatnonzero(self.network.arc_word_end[self.arcs] >= 0).max(initial=-1) + 1
        return BestPath(self.network, self.arcs[:end], self.frames[:end], self.totals[:end], self.score)

    def models(self) -> Iterator[tuple[ModelInstance, int, int]]:
        """Yield each model on the path, with its first frame and the frame after its last."""
        network = self.network
        instances = network.arc_instance[self.arcs]
        leaves = network.arc_leaves[self.arcs]
        ends = self.frames[leaves].tolist()
        return zip((network.instances[at] for at in instances[leaves]), [0, *ends], ends, strict=False)

    def words(self) -> list[WordSpan]:
        """List the words on the path, pauses included, with their frames and scores."""
        network = self.network
        ends = network.arc_word_end[self.arcs]
        (steps,) = (ends >= 0).nonzero()
        spans: list[WordSpan] = []
        start, score_before = 0, 0.0
        exits = ends[steps].tolist(), self.frames[steps].tolist(), self.totals[steps].tolist()
        for instance, end, score in zip(*exits, strict=True):
            _, word, pronunciation, _ = network.instances[instance]
            spans.append(WordSpan(word, pronunciation.output, start, end, score - score_before))
            start, score_before = end, score
        return spans


def traced(network: Network, log_arcs: Array, columns: Array, pieces: Iterable[Piece], node: int) -> BestPath:
    """Trace the best path back from a node, through the trellis's pieces from last to first."""
    steps = []
    for piece in pieces:
        *found, node = trace_back(network.topology, log_arcs, columns, piece, node)
        steps.append(found)
    arcs, frames, totals = map(np.concatenate, zip(*steps[::-1], strict=True)) if steps[1:] else steps[0]
    return BestPath(network, arcs, frames, totals, float(totals[-1]) if len(totals) else 0.0)
