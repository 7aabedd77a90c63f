"""Forward-backward over a plain row of models, with the pruning that HERest has.

The backward pass comes first, so its beam decides which paths count. It is the forward recursion run on
the frames in reverse, through the models turned round.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ..kernels.assembly import ENTRY, EXIT, Models, assemble
from ..kernels.beams import MODELS
from ..kernels.densities import Scoring
from ..kernels.reach import Topology
from ..kernels.recursions import forward, posteriors
from ..model.state_table import StateTable

# The frames, states and posteriors of the posteriors that matter.
StatePosteriors = tuple[Array, Array, Array]


class Chain(NamedTuple):
    """A transcript's models in a row, from the last to the first. The arrays are those of a `Network`."""

    topology: Topology
    states: Array
    node_state: Array
    node_column: Array
    arc_cell: Array
    log_arcs: Array

    @property
    def fewest_frames(self) -> int:
        """The number of frames in the shortest path through the chain."""
        return int(self.topology.remaining[0])

    def forward_backward(
        self, scoring: Scoring, beam: float, least: float, uses: Array
    ) -> tuple[float, Iterator[StatePosteriors]]:
        """Run forward-backward on frames that are given from last to first, and are scored for `states`.

        Returns the log likelihood, or -inf; and the states' posteriors, piece by piece. Models whose
        posterior is below `least` are dropped. The transitions' counts are added to `uses`.
        """
        constants = self.topology, self.log_arcs, self.node_column
        likelihood, pieces = forward(*constants, scoring, beam, False, MODELS)

        def found() -> Iterator[StatePosteriors]:
            pending = np.zeros(len(self.node_state))
            pending[-1] = 1
            for piece in pieces:
                frames, nodes, shares = posteriors(*constants, piece, pending, self.arc_cell, uses, least)
                yield frames, self.node_state.take(nodes), shares

        return likelihood, found() if likelihood > -math.inf else iter(())


class Chains:
    """Makes chains of one table's models, with their states and transitions turned round."""

    def __init__(self, table: StateTable) -> None:
        self.table, self.number = table, {name: table.hmms[hmm] for name, hmm in table.models.models.items()}
        _, steps, first, distinct = table.arrays
        sizes, step_counts = np.diff(first, axis=0).T
        last, turned = sizes.repeat(step_counts) - 1, steps.copy()
        turned[:, 0] = np.where(steps[:, 1] == EXIT, ENTRY, last - steps[:, 1])
        turned[:, 1] = np.where(steps[:, 0] == ENTRY, EXIT, last - steps[:, 0])
        states = np.array([state for own in table.states_of.values() for state in own[::-1]], np.int32)
        self._turned = Models(states, turned, first, distinct)

    def of(self, models: Sequence[int]) -> Chain:
        """Make the chain of a transcript, whose models are given in spoken order by their `number`."""
        count = len(models)
        edges = np.array([list(range(count)), list(range(1, count + 1)), models[::-1]])
        topology, states, nodes, arcs, _ = assemble(
            self._turned, edges, np.zeros((2, count)), count + 1, 0, count
        )
        return Chain(topology, states, nodes[0], nodes[1], arcs[2], self.table.log_transitions.take(arcs[2]))
