"""A word graph spelled out in HMM states, as the arrays that the recursions read."""

import heapq
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...base.arrays import Array
from ...base.errors import AvfuseError
from ..kernels.assembly import assemble
from ..kernels.densities import Scoring
from ..kernels.reach import JUNCTION, Topology
from ..model.parameters import Hmm
from ..model.state_table import StateTable
from .graph import Lexicon, WordGraph
from .spelling import Contexts, Edge, Junction, ModelInstance, ends_of, spell_across_words, spell_out


@dataclass(frozen=True, eq=False)
class Network:
    """A word graph spelled out in HMM states, which the search and training walk through.

    Nodes are emitting states and the junctions between models; arcs are sorted by their target.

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
        """The number of frames in the shortest path from the start to the end."""
        return int(self.topology.remaining[self.topology.start])

    @cached_property
    def band_width(self) -> int:
        """The most nodes that the band can span, one frame after it held a single node."""
        return int((self.topology.next_high - self.topology.next_low).max())

    @cached_property
    def arc_leaves(self) -> Array:
        """For each arc, whether it leaves a model."""
        return (self.arc_instance >= 0) & (self.node_state.take(self.arc_target) == JUNCTION)

    @cached_property
    def arc_word_end(self) -> Array:
        """For each arc, its model instance if it leaves a word's last model, or else -1."""
        is_last = np.array([*(instance.is_last for instance in self.instances), False])
        return np.where(is_last[self.arc_instance] & self.arc_leaves, self.arc_instance, -1).astype(np.int32)

    @cached_property
    def arc_output(self) -> Array:
        """The same as `arc_word_end`, but only for the words that a recogniser writes."""
        says = np.array([*(bool(instance.pronunciation.output) for instance in self.instances), False])
        return np.where(says[self.arc_word_end], self.arc_word_end, -1).astype(np.int32)

    def columns_for(self, scores: Array | Scoring, table: StateTable) -> Array:
        """Give each node's column in scores that are for all the table's states, or the network's only."""
        width = len(scores.states) if isinstance(scores, Scoring) else scores.shape[1]
        return self.node_state if width == len(table.states) else self.node_column

    def log_arcs(self, table: StateTable) -> Array:
        """Compute each arc's log probability: its weight in the word graph plus the table's transition."""
        return self.arc_weight + table.log_transitions[self.arc_cell]


def compile_network(
    graph: WordGraph, lexicon: Lexicon, table: StateTable, contexts: Contexts | None = None
) -> Network:
    """Spell out a word graph in the states of a table's models.

    Every word of the graph must be in the lexicon, and every model of theirs in the table.

    With `contexts` the lexicon holds phones, whose models depend on their neighbours, also across words.
    """
    models = table.models.models
    edges = (
        spell_across_words(graph, lexicon, models, contexts)
        if contexts
        else spell_out(graph, lexicon, models)
    )
    start, end = ends_of(graph, contexts)
    # A junction follows all that leads to it within a frame, so one sweep serves a whole frame.
    number = {junction: at for at, junction in enumerate(_in_order(edges, {start, end}, table.tees))}
    sources, targets, entering, leaving, instances = zip(*edges, strict=True) if edges else [()] * 5
    hmms = [table.hmms[instance.hmm] if instance else len(table.hmms) for instance in instances]
    rows = np.array([[number[at] for at in sources], [number[at] for at in targets], hmms], int)
    topology, states, nodes, arcs, arc_weight = assemble(
        table.arrays, rows, np.array([entering, leaving], float), len(number), number[start], number[end]
    )
    return Network(
        topology=topology,
        instances=[instance for instance in instances if instance],
        models=rows[2, rows[2] < len(table.hmms)],
        states=states,
        node_state=nodes[0],
        node_column=nodes[1],
        node_number=nodes[2],
        arc_target=arcs[0],
        arc_weight=arc_weight,
        arc_cell=arcs[2],
        arc_instance=arcs[3],
    )


def _in_order(edges: list[Edge], ends: set[Junction], tees: Collection[Hmm]) -> list[Junction]:
    """Junctions by number, except that each follows those that reach it without using a frame."""
    junctions = ends.union([edge[0] for edge in edges], [edge[1] for edge in edges])
    steps = [
        (source, target) for source, target, _, _, instance in edges if not instance or instance.hmm in tees
    ]
    if all(source < target for source, target in steps):
        return sorted(junctions)
    waiting, instant = dict.fromkeys(junctions, 0), defaultdict(list)
    for source, target in steps:
        instant[source].append(target)
        waiting[target] += 1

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
