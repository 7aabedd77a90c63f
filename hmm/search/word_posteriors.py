"""How likely a word is to cover some frames, summed over all paths (Wessel et al. 2001)."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ..kernels.recursions import Piece, forward, posteriors
from ..model.state_table import StateTable
from .network import Network
from .viterbi import WordSpan


class Visits(NamedTuple):
    """The frame, the emitting node and the posterior of each."""

    frames: Array
    nodes: Array
    shares: Array


def all_visits(network: Network, table: StateTable, scores: Array, scale: float) -> Iterator[Visits]:
    """scale: of the log probabilities. Frames are not independent, so unscaled posteriors are all 0 or 1."""
    log_arcs, handed = scale * network.log_arcs(table), np.zeros(len(network.node_state))
    handed[network.topology.end] = 1
    _, pieces = forward(network.topology, log_arcs, network.node_state, scale * scores, math.inf, False)
    return visits(network, log_arcs, pieces, handed)


def visits(network: Network, log_arcs: Array, pieces: Iterable[Piece], handed: Array) -> Iterator[Visits]:
    """pieces: summed, from last to first. handed: the nodes' posteriors after the last."""
    cells, uses = np.zeros_like(network.arc_cell), np.zeros(1)
    for piece in pieces:
        yield Visits(*posteriors(network.topology, log_arcs, network.node_state, piece, handed, cells, uses))


def word_posteriors(network: Network, found: Iterable[Visits], spans: Sequence[WordSpan]) -> Array:
    """(spans,): the mean over each one's frames. The spans are in order."""
    numbers: dict[str, int] = {}
    by_instance = [numbers.setdefault(each.pronunciation.output, len(numbers)) for each in network.instances]
    word_of_node = np.zeros(len(network.node_state), int)
    word_of_node[network.arc_target] = np.array([*by_instance, -1])[network.arc_instance]
    starts, ends, words = np.array([(span.start, span.end, numbers[span.output]) for span in spans]).T
    sums = np.zeros(len(spans))
    for frames, nodes, shares in found:
        span = np.searchsorted(starts, frames, side="right") - 1
        is_its_word = (span >= 0) & (frames < ends[span]) & (word_of_node[nodes] == words[span])
        sums += np.bincount(span[is_its_word], shares[is_its_word], len(spans))
    return sums / np.maximum(ends - starts, 1)
