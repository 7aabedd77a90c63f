"""From models that stand between junctions to the nodes and arcs of a network."""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.compiler.compiling import kernel
from .reach import JUNCTION, Topology, survey

ENTRY, EXIT = -1, -2


class Models(NamedTuple):
    """The states and transitions of all models, as flat arrays from which networks are assembled.

    Model m has `states` from first[m, 0] and `steps` from first[m, 1], each up to those of the next.

    steps: the (from, to, cell) of its transitions, between its states from 0, ENTRY and EXIT. The last
    model has no states, and stands for plain links. distinct: how many states there are.
    """

    states: Array
    steps: Array
    first: Array
    distinct: int


@kernel
def assemble(
    models: Models, edges: Array, weights: Array, junctions: int, start: int, end: int
) -> tuple[Topology, Array, Array, Array, Array]:
    """Build a network's nodes and arcs from edges between junctions, each of which holds one model.

    edges: (3, edges) of the source, the target and the model. weights: (2, edges), of entering and leaving.
    Returns the topology, the states in use, nodes (3, nodes), arcs (4, arcs) and the arcs' weights. A node is
    its state, its column and its number in its model. An arc is its target, source, cell and instance. Each
    junction comes after the states of the edges that end in it.
    """
    states, steps, first, distinct = models
    place, first_node = np.full(junctions + 1, 0, np.int32), np.empty(edges.shape[1], np.int32)
    for edge in range(edges.shape[1]):
        place[edges[1, edge] + 1] += first[edges[2, edge] + 1, 0] - first[edges[2, edge], 0]
    for junction in range(junctions):
        place[junction + 1] += place[junction] + 1
    nodes, column_of = np.empty((3, place[-1]), np.int32), np.full(distinct, JUNCTION, np.int32)
    for edge in range(edges.shape[1]):
        target, model = edges[1, edge], edges[2, edge]
        first_node[edge] = place[target]
        for at in range(first[model, 0], first[model + 1, 0]):
            nodes[0, place[target]], nodes[2, place[target]] = states[at], at - first[model, 0] + 1
            place[target], column_of[states[at]] = place[target] + 1, 0
    for junction in range(junctions):
        nodes[0, place[junction]], nodes[2, place[junction]] = JUNCTION, 0

    used, columns = np.empty(nodes.shape[1], np.int32), 0
    for state in range(distinct):
        if column_of[state] != JUNCTION:
            column_of[state], used[columns], columns = columns, state, columns + 1
    for node in range(nodes.shape[1]):
        nodes[1, node] = JUNCTION if nodes[0, node] == JUNCTION else column_of[nodes[0, node]]

    # The arcs are sorted by their targets: counted first, and then put in place.
    first_arc = np.full(nodes.shape[1] + 2, 0, np.int32)
    for edge in range(edges.shape[1]):
        for step in range(first[edges[2, edge], 1], first[edges[2, edge] + 1, 1]):
            target = place[edges[1, edge]] if steps[step, 1] == EXIT else first_node[edge] + steps[step, 1]
            first_arc[target + 2] += 1
    for node in range(nodes.shape[1]):
        first_arc[node + 2] += first_arc[node + 1]
    arcs, arc_weight, instances = np.empty((4, first_arc[-1]), np.int32), np.empty(first_arc[-1]), 0
    for edge in range(edges.shape[1]):
        is_link = edges[2, edge] == len(first) - 2
        for step in range(first[edges[2, edge], 1], first[edges[2, edge] + 1, 1]):
            enters, leaves = steps[step, 0] == ENTRY, steps[step, 1] == EXIT
            target = place[edges[1, edge]] if leaves else first_node[edge] + steps[step, 1]
            arc, first_arc[target + 1] = first_arc[target + 1], first_arc[target + 1] + 1
            arcs[0, arc], arcs[2, arc], arcs[3, arc] = target, steps[step, 2], -1 if is_link else instances
            arcs[1, arc] = place[edges[0, edge]] if enters else first_node[edge] + steps[step, 0]
            arc_weight[arc] = (weights[0, edge] if enters else 0.0) + (weights[1, edge] if leaves else 0.0)
        instances += not is_link
    topology = survey(first_arc[:-1], arcs[1], nodes[0], np.int64(place[start]), np.int64(place[end]))
    return topology, used[:columns], nodes, arcs, arc_weight
