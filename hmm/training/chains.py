"""Forward-backward over a plain row of models, with the pruning that HERest has.

The backward pass comes first, so its beam decides which paths count. It is the forward recursion run on
the frames in reverse, through the models turned round.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ..kernels.beams import MODELS
from ..kernels.compiling import kernel
from ..kernels.densities import Scoring
from ..kernels.reach import JUNCTION, Topology, survey
from ..kernels.recursions import forward, posteriors
from ..model.state_table import ENTRY, EXIT, StateTable
from ..search.network import expand_edges

# The frames, states and posteriors of the visits that matter.
Visits = tuple[Array, Array, Array]


class Chain(NamedTuple):
    """From the last model to the first. The arrays are those of a `Network`."""

    topology: Topology
    states: Array
    node_state: Array
    node_column: Array
    arc_cell: Array
    log_arcs: Array

    @property
    def fewest_frames(self) -> int:
        return int(self.topology.remaining[0])

    def visits(
        self, scoring: Scoring, beam: float, least: float, uses: Array
    ) -> tuple[float, Iterator[Visits]]:
        """The log likelihood of frames from last to first, scored for `states`, or -inf; and the visits.

        Models whose posterior is below `least` are dropped. The transitions' counts are added to `uses`.
        """
        constants = self.topology, self.log_arcs, self.node_column
        likelihood, pieces = forward(*constants, scoring, beam, False, MODELS)

        def found() -> Iterator[Visits]:
            handed = np.zeros(len(self.node_state))
            handed[-1] = 1
            for piece in pieces:
                frames, nodes, shares = posteriors(*constants, piece, handed, self.arc_cell, uses, least)
                yield frames, self.node_state.take(nodes), shares

        return likelihood, found() if likelihood > -math.inf else iter(())


class Chains:
    def __init__(self, table: StateTable) -> None:
        self.table, self.number = table, {name: table.hmms[hmm] for name, hmm in table.models.models.items()}
        sizes = [len(hmm.states) for hmm in table.hmms]
        self._states = np.array([state for hmm in table.hmms for state in table.states_of[hmm]], np.int32)
        self._first_state = np.cumsum([0, *sizes])
        steps, self._first_step = table.steps
        last = np.repeat([*sizes, 0], np.diff(self._first_step)) - 1
        sources = np.where(steps[:, 1] == EXIT, ENTRY, last - steps[:, 1])
        self._steps = np.column_stack(
            [sources, np.where(steps[:, 0] == ENTRY, EXIT, last - steps[:, 0]), steps[:, 2]]
        )

    def of(self, models: Array) -> Chain:
        """models: by their `number`."""
        parts = self._states, self._first_state, self._steps, self._first_step, self.table.log_transitions
        return _chain(models, *parts, len(self.table.states))


@kernel
def _chain(
    models: Array,
    states: Array,
    first_state: Array,
    steps: Array,
    first_step: Array,
    log_transitions: Array,
    count: int,
) -> Chain:
    nodes = 1
    for model in models:
        nodes += first_state[model + 1] - first_state[model] + 1
    node_state, node_column = np.full(nodes, JUNCTION, np.int32), np.full(nodes, JUNCTION, np.int32)
    column_of, used = np.full(count, JUNCTION, np.int32), np.empty(nodes, np.int32)
    edges, node, columns = np.empty((len(models), 5), np.int64), 0, 0
    for index in range(len(models)):
        model, entry = models[len(models) - 1 - index], node
        for at in range(first_state[model + 1] - 1, first_state[model] - 1, -1):
            node += 1
            if column_of[states[at]] == JUNCTION:
                column_of[states[at]], used[columns] = columns, states[at]
                columns += 1
            node_state[node], node_column[node] = states[at], column_of[states[at]]
        node += 1
        for field, value in enumerate((entry, node, entry + 1, model, index)):
            edges[index, field] = value
    first_arc, arcs, log_arcs = expand_edges(edges, np.zeros((len(models), 2)), steps, first_step, nodes)
    for arc in range(len(log_arcs)):
        log_arcs[arc] = log_transitions[arcs[2, arc]]
    return Chain(
        survey(first_arc, arcs[1], node_state, 0, node),
        used[:columns],
        node_state,
        node_column,
        arcs[2],
        log_arcs,
    )
