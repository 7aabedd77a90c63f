"""The expected boundaries between the models of a path, which are nearer the truth than the path's own."""

import math

import numpy as np

from ...base.arrays import Array
from ..kernels.recursions import forward, posteriors
from ..model.state_table import StateTable
from .graph import transcript, whole_words
from .network import compile_network
from .paths import BestPath


def expected_edges(path: BestPath, table: StateTable, scores: Array) -> Array:
    """Average the frames at which a path's models start, over all paths through the same models in turn.

    scores: (frames, the table's states), scaled so that their posteriors are not overconfident.
    Returns (models + 1,), from 0 to the number of frames.
    """
    name_of = {hmm: name for name, hmm in table.models.models.items()}
    names = [name_of[model.hmm] for model, _, _ in path.models()]
    network = compile_network(transcript(names), whole_words(names), table)
    constants = network.topology, network.log_arcs(table), network.node_state
    model_of, pending = np.zeros(len(network.node_state), int), np.zeros(len(network.node_state))
    model_of[network.arc_target], pending[network.topology.end] = network.arc_instance, 1
    durations, uses = np.zeros(len(names)), np.zeros(len(table.log_transitions))
    for piece in forward(*constants, scores, math.inf, False)[1]:
        _, nodes, shares = posteriors(*constants, piece, pending, network.arc_cell, uses)
        durations += np.bincount(model_of[nodes], shares, len(names))
    return np.append(0, durations.cumsum() * len(scores) / durations.sum())
