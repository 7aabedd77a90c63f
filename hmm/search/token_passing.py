"""Search in a large network, such as a language model's, where the beam leaves few states active."""

import math
from functools import lru_cache

import numpy as np

from ...base.arrays import Array
from ..kernels.reach import JUNCTION
from ..kernels.tokens import NODE, NOTHING, Fanout, Tokens, ancestors, pass_tokens
from ..model.state_table import StateTable
from .network import Network
from .paths import BestPath


class TokenPassing:
    """Token passing through one network under one table's transitions, for any number of utterances."""

    def __init__(self, network: Network, table: StateTable) -> None:
        self.network, self.table, self.log_arcs = network, table, network.log_arcs(table)
        nodes, sources, targets = len(network.node_state), network.topology.arc_source, network.arc_target
        is_loop, stay, self._loops = sources == targets, np.full(nodes, -np.inf), np.zeros(nodes, int)
        stay[targets[is_loop]], self._loops[targets[is_loop]] = (
            self.log_arcs[is_loop],
            np.flatnonzero(is_loop),
        )
        arcs = np.argsort(sources, kind="stable").astype(np.uint32)
        arcs = arcs[~is_loop[arcs]]
        first, half = np.searchsorted(sources[arcs], np.arange(nodes + 1)), max(64, 1 << nodes.bit_length())
        slots = targets[arcs] + half * (network.node_state[targets[arcs]] != JUNCTION)
        self._fanout = Fanout(
            first.astype(np.uint32), slots.astype(np.uint32), arcs, self.log_arcs[arcs], stay, half
        )

    def tokens(self, scores: Array, beam: float, *, keep_all: bool) -> Tokens:
        """Search scores (frames, states) and return the tokens. keep_all: keep every one, for a lattice."""
        columns, start = self.network.columns_for(scores, self.table), self.network.topology.start
        return pass_tokens(self._fanout, columns, start, np.ascontiguousarray(scores), float(beam), keep_all)

    def best_path(
        self, scores: Array, beam: float = math.inf, *, unfinished: bool = False
    ) -> BestPath | None:
        """Find the best path through scores (frames, states). Returns None if none reaches the end.

        unfinished: in that case, give the best path that stops early.
        """
        steps, values, rows = self.tokens(scores, beam, keep_all=False)
        last = np.arange(rows[-2], rows[-1])
        chosen = last[steps[last, NODE] == self.network.topology.end]
        if unfinished and not len(chosen):
            chosen = last[self.network.node_state[steps[last, NODE]] != JUNCTION]
        if not len(chosen):
            return None
        nodes, arcs, _, entered = steps[ancestors(steps, int(chosen[values[chosen].argmax()]))[::-1]].T
        return self._along(nodes, arcs, entered, scores)

    def _along(self, nodes: Array, arcs: Array, rows: Array, scores: Array) -> BestPath:
        """The path that enters the nodes in these rows, and in between goes round their loops."""
        emits = self.network.node_state[nodes] != JUNCTION
        stays = np.diff(rows, append=len(scores)) - np.append(emits[1:], False)
        visited = nodes.repeat(1 + stays)
        path = self._loops[visited]
        path[(1 + stays).cumsum() - 1 - stays] = np.where(arcs == NOTHING, self._loops[nodes], arcs)
        gains, columns = self.log_arcs[path], self.network.columns_for(scores, self.table)[visited]
        gains[columns != JUNCTION] += scores[np.arange(len(scores)), columns[columns != JUNCTION]]
        return BestPath(
            self.network, path, (columns != JUNCTION).cumsum(), gains.cumsum(), float(gains.sum())
        )


@lru_cache(2)
def token_passing(network: Network, table: StateTable) -> TokenPassing:
    """Prepare token passing for a network, or reuse what was prepared for the last utterances."""
    return TokenPassing(network, table)
