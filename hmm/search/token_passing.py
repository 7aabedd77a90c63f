"""Search in a large network, such as a language model's, where the beam leaves few states active."""

import math

import numpy as np

from ...base.arrays import Array
from ..kernels.reach import JUNCTION
from ..kernels.tokens import ARC, NODE, Fanout, Tokens, ancestors, pass_tokens
from ..model.state_table import StateTable
from .network import Network
from .viterbi import BestPath


class TokenPassing:
    """One network under one table, for any number of utterances. Scores are as for `best_path`."""

    def __init__(self, network: Network, table: StateTable) -> None:
        self.network, self.table, self.log_arcs = network, table, network.log_arcs(table)
        sources = network.topology.arc_source
        arcs = np.argsort(sources, kind="stable").astype(np.int32)
        first = np.searchsorted(sources[arcs], np.arange(len(network.node_state) + 1)).astype(np.uint32)
        self._fanout = Fanout(first, network.arc_target[arcs], arcs, self.log_arcs[arcs])

    def tokens(self, scores: Array, beam: float, *, keep_all: bool) -> Tokens:
        columns, start = self.network.columns_for(scores, self.table), self.network.topology.start
        return pass_tokens(self._fanout, columns, start, np.ascontiguousarray(scores), float(beam), keep_all)

    def best_path(
        self, scores: Array, beam: float = math.inf, *, unfinished: bool = False
    ) -> BestPath | None:
        """unfinished: where no path reaches the end, give the best one that does not."""
        steps, values, rows = self.tokens(scores, beam, keep_all=False)
        last = np.arange(rows[-2], rows[-1])
        chosen = last[steps[last, NODE] == self.network.topology.end]
        if unfinished and not len(chosen):
            chosen = last[self.network.node_state[steps[last, NODE]] != JUNCTION]
        if not len(chosen):
            return None
        token = int(chosen[values[chosen].argmax()])
        path = ancestors(steps, token)[::-1]
        return BestPath.along(self.network, steps[path, ARC], values[path], float(values[token]))
