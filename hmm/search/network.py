"""A word graph spelled out in HMM states, as the arrays that the recursions read."""

import heapq
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...base.arrays import Array
from ...base.errors import AvfuseError
from ..kernels.compiling import kernel
from ..kernels.densities import Scoring
from ..kernels.reach import JUNCTION, Topology, survey
from ..model.parameters import Hmm
from ..model.state_table import ENTRY, EXIT, StateTable
from .graph import Lexicon, WordGraph
from .spelling import Contexts, Edge, Junction, ModelInstance, ends_of, spell_across_words, spell_out


@dataclass(frozen=True)
class Network:
    """Nodes are emitting states and the junctions between models; arcs are sorted by their target.

    models: each instance's, by its number in the table. states: the table's states in use.
    By node: node_state, the table's state or JUNCTION;
    node_column, its place in `states`; node_number, its row in its model's transition matrix.
    By arc: arc_target; arc_weight, from the word graph and lexicon; arc_cell, the table's
    transition; arc_instance, an index into `instances`, or -1 outside any model.
    """

    topology: Topology
    instances: list[ModelInstance]
    models: Array
    states: Array
    node_state: Array
    node_column: Array
    node_number: Array
    arc_target: Array
    arc_weight: Array
    arc_cell: Array
    arc_instance: Array

    @cached_property
    def fewest_frames(self) -> int:
        return int(self.topology.remaining[self.topology.start])

    @cached_property
    def arc_leaves(self) -> Array:
        """By arc: whether it leaves a model."""
        return (self.arc_instance >= 0) & (self.node_state.take(self.arc_target) == JUNCTION)

    @cached_property
    def arc_word_end(self) -> Array:
        """By arc: its instance if it leaves a word's last model, or else -1."""
        is_last = np.array([*(instance.is_last for instance in self.instances), False])
        return np.where(is_last[self.arc_instance] & self.arc_leaves, self.arc_instance, -1).astype(np.int32)

    @cached_property
    def arc_output(self) -> Array:
        """As `arc_word_end`, for the words that a recogniser writes."""
        says = np.array([*(bool(instance.pronunciation.output) for instance in self.instances), False])
        return np.where(says[self.arc_word_end], self.arc_word_end, -1).astype(np.int32)

    def columns_for(self, scores: Array | Scoring, table: StateTable) -> Array:
        """By node, its column in scores (frames, the table's states) or (frames, the network's states)."""
        width = len(scores.states) if isinstance(scores, Scoring) else scores.shape[1]
        return self.node_state if width == len(table.states) else self.node_column

    def log_arcs(self, table: StateTable) -> Array:
        return self.arc_weight + table.log_transitions[self.arc_cell]


def compile_network(
    graph: WordGraph, lexicon: Lexicon, table: StateTable, contexts: Contexts | None = None
) -> Network:
    """Every word of the graph must be in the lexicon, and every model of theirs in the table.

    With `contexts` the lexicon holds phones, whose models depend on their neighbours, also across words.
    """
    models = table.models.models
    edges = (
        spell_across_words(graph, lexicon, models, contexts)
        if contexts
        else spell_out(graph, lexicon, models)
    )
    start, end = ends_of(graph, contexts)
    arriving: dict[Junction, list[int]] = defaultdict(list)
    for index, edge in enumerate(edges):
        arriving[edge.target].append(index)

    # A junction follows all that leads to it within a frame, so one sweep serves a whole frame.
    node_state: list[int] = []
    node_number: list[int] = []
    junction_node: dict[Junction, int] = {}
    first_node: dict[int, int] = {}
    for junction in _in_order(edges, {start, end}, table.tees):
        for index in arriving[junction]:
            if instance := edges[index].instance:
                first_node[index] = len(node_state)
                node_state.extend(table.states_of[instance.hmm])
                node_number.extend(range(1, len(instance.hmm.states) + 1))
        junction_node[junction] = len(node_state)
        node_state.append(JUNCTION)
        node_number.append(0)

    instances: list[ModelInstance] = []
    rows = []
    for index, (source, target, _, _, instance) in enumerate(edges):
        ends = junction_node[source], junction_node[target]
        if instance:
            rows.append((*ends, first_node[index], table.hmms[instance.hmm], len(instances)))
            instances.append(instance)
        else:
            rows.append((*ends, 0, len(table.hmms), -1))
    states = np.array(node_state, dtype=np.int32)
    weights = np.array([edge[2:4] for edge in edges], float).reshape(-1, 2)
    first_arc, arcs, arc_weight = expand_edges(
        np.array(rows, int).reshape(-1, 5), weights, *table.steps, len(states)
    )
    arc_target, arc_source, arc_cell, arc_instance = arcs
    used = np.array(sorted({*node_state} - {JUNCTION}), np.int32)
    return Network(
        topology=survey(first_arc, arc_source, states, junction_node[start], junction_node[end]),
        instances=instances,
        models=np.array([row[3] for row in rows if row[4] >= 0], int),
        states=used,
        node_state=states,
        node_column=np.where(states == JUNCTION, JUNCTION, np.searchsorted(used, states)).astype(np.int32),
        node_number=np.array(node_number, dtype=np.int32),
        arc_target=arc_target,
        arc_weight=arc_weight,
        arc_cell=arc_cell,
        arc_instance=arc_instance,
    )


@kernel
def expand_edges(
    edges: Array, weights: Array, steps: Array, first_step: Array, nodes: int
) -> tuple[Array, Array, Array]:
    """Each node's first arc; the arcs' targets, sources, cells and instances; and their weights.

    An edge is its source and target junctions, its first node, its model and its instance. Its two
    weights are those of entering and of leaving it.
    """
    first_arc = np.full(nodes + 2, 0)
    for edge in edges:
        for step in steps[first_step[edge[3]] : first_step[edge[3] + 1]]:
            first_arc[(edge[1] if step[1] == EXIT else edge[2] + step[1]) + 2] += 1
    for node in range(nodes):
        first_arc[node + 2] += first_arc[node + 1]
    arcs, arc_weight = np.empty((4, first_arc[-1]), np.int32), np.empty(first_arc[-1])
    for index, edge in enumerate(edges):
        for step in steps[first_step[edge[3]] : first_step[edge[3] + 1]]:
            target = edge[1] if step[1] == EXIT else edge[2] + step[1]
            arc = first_arc[target + 1]
            first_arc[target + 1] += 1
            arcs[0, arc], arcs[1, arc] = target, edge[0] if step[0] == ENTRY else edge[2] + step[0]
            arcs[2, arc], arcs[3, arc] = step[2], edge[4]
            arc_weight[arc] = weights[index, 0] if step[0] == ENTRY else 0.0
            arc_weight[arc] += weights[index, 1] if step[1] == EXIT else 0.0
    return first_arc[:-1], arcs, arc_weight


def _in_order(edges: list[Edge], ends: set[Junction], tees: Collection[Hmm]) -> list[Junction]:
    """Junctions by number, except that each follows those that reach it without using a frame."""
    waiting = dict.fromkeys(ends.union([edge.source for edge in edges], [edge.target for edge in edges]), 0)
    instant: dict[Junction, list[Junction]] = defaultdict(list)
    for edge in edges:
        if edge.instance is None or edge.instance.hmm in tees:
            instant[edge.source].append(edge.target)
            waiting[edge.target] += 1

    ready = sorted(junction for junction, count in waiting.items() if count == 0)
    order = []
    while ready:
        order.append(heapq.heappop(ready))
        for target in instant[order[-1]]:
            waiting[target] -= 1
            if waiting[target] == 0:
                heapq.heappush(ready, target)
    if len(order) < len(waiting):
        raise AvfuseError(
            "the network has a loop that can be gone round without using a frame.\n"
            "Put a word that cannot be skipped into every loop."
        )
    return order
