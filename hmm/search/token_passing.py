"""Search in a large network, such as a language model's, where the beam leaves few states active."""

import math
from functools import cached_property, lru_cache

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
        self._emits, self._sources = (
            network.node_state != JUNCTION,
            network.topology.arc_source.view(np.int32),
        )
        self._is_loop = self._sources == network.arc_target
        self._loops = np.zeros(len(self._emits), int)
        self._loops[network.arc_target[self._is_loop]] = np.flatnonzero(self._is_loop)

    @cached_property
    def _onward(self) -> Array:
        """For a junction that can only lead into one state, its arc there, and NOTHING for any other node.

        Tokens go straight through such a junction. Its arc must add no score, as the beam acts before that.
        """
        network, onward = self.network, np.full(len(self._emits), NOTHING)
        is_only = np.bincount(self._sources, minlength=len(onward))[self._sources] == 1
        enters = ~self._emits[self._sources] & self._emits[network.arc_target]
        (arcs,) = np.nonzero(is_only & enters & (self.log_arcs <= 0))
        onward[self._sources[arcs]] = arcs
        onward[[network.topology.start, network.topology.end]] = NOTHING
        return onward

    @cached_property
    def _for_paths(self) -> Fanout:
        """States go by their depth in their words. Most active ones are shallow, so they lie together."""
        network, depth = self.network, np.zeros(len(self._emits), int)
        positions = np.array([*(instance.position for instance in network.instances), 0])
        depth[network.arc_target] = positions[network.arc_instance]
        order = np.lexsort((network.node_number, depth * self._emits, ~self._emits))
        return self._fanout(order[self._onward[order] == NOTHING], self._onward)

    @cached_property
    def _for_lattices(self) -> Fanout:
        return self._fanout(np.arange(len(self._emits)), np.full(len(self._emits), NOTHING))

    def _fanout(self, nodes: Array, onward: Array) -> Fanout:
        """Arrange the arcs of these nodes, in their order. An arc into any other node goes `onward`."""
        network, place = self.network, np.full(len(self._emits), NOTHING)
        place[nodes] = np.arange(len(nodes))
        stay, sources = np.full(len(nodes), -np.inf), place[self._sources]
        stay[sources[self._is_loop]] = self.log_arcs[self._is_loop]
        (arcs,) = np.nonzero(~self._is_loop & (sources != NOTHING))
        arcs = arcs[np.argsort(sources[arcs], kind="stable")]
        further = onward[network.arc_target[arcs]]
        targets = network.arc_target[np.where(further == NOTHING, arcs, further)]
        log_arcs = self.log_arcs[arcs] + np.where(further == NOTHING, 0, self.log_arcs[further])
        first, half = (
            np.searchsorted(sources[arcs], np.arange(len(nodes) + 1)),
            max(64, 1 << len(nodes).bit_length()),
        )
        slots = place[targets] + half * self._emits[targets]
        return Fanout(nodes, first.astype(np.uint32), slots.astype(np.uint32), arcs, log_arcs, stay, half)

    def tokens(self, scores: Array, beam: float, *, keep_all: bool) -> Tokens:
        """Search scores (frames, states) and return the tokens. keep_all: keep every one, for a lattice."""
        fanout = self._for_lattices if keep_all else self._for_paths
        columns = self.network.columns_for(scores, self.table)[fanout.nodes]
        start = int((fanout.nodes == self.network.topology.start).argmax())
        return pass_tokens(fanout, columns, start, np.ascontiguousarray(scores), float(beam), keep_all)

    def best_path(
        self, scores: Array, beam: float = math.inf, *, unfinished: bool = False
    ) -> BestPath | None:
        """Find the best path through scores (frames, states). Returns None if none reaches the end.

        unfinished: in that case, give the best path that stops early.
        """
        steps, values, rows = self.tokens(scores, beam, keep_all=False)
        fanout, last = self._for_paths, np.arange(rows[-2], rows[-1])
        reached = fanout.nodes[steps[last, NODE]]
        chosen = last[reached == self.network.topology.end]
        if unfinished and not len(chosen):
            chosen = last[self._emits[reached]]
        if not len(chosen):
            return None
        nodes, arcs, _, entered = steps[ancestors(steps, int(chosen[values[chosen].argmax()]))[::-1]].T
        arcs = np.where(arcs > 0, fanout.arcs[arcs - 1], NOTHING)
        return self._along(*self._with_junctions(fanout.nodes[nodes], arcs, entered), scores)

    def _with_junctions(self, nodes: Array, arcs: Array, rows: Array) -> tuple[Array, Array, Array]:
        """Put back into a path's steps the junctions that its tokens went straight through."""
        reached = self.network.arc_target[arcs]
        (at,) = np.nonzero((arcs != NOTHING) & (reached != nodes))
        entering = arcs.copy()
        entering[at] = self._onward[reached[at]]
        return (
            np.insert(nodes, at, reached[at]),
            np.insert(entering, at, arcs[at]),
            np.insert(rows, at, rows[at] - 1),
        )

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
