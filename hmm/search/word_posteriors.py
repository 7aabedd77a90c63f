"""How likely a word is to cover some frames, summed over all paths (Wessel et al. 2001)."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ..kernels.recursions import Piece, forward, posteriors
from ..model.state_table import StateTable
from .network import Network
from .paths import WordSpan

NO_WORD = -2
# At a small scale nearly every node has some posterior, and most of them together count for nothing.
NEGLIGIBLE = 1e-6


class NodePosteriors(NamedTuple):
    """Posteriors of emitting nodes: at frames[i], node nodes[i] has the posterior shares[i]."""

    frames: Array
    nodes: Array
    shares: Array


def node_posteriors(
    network: Network, table: StateTable, scores: Array, scale: float
) -> Iterator[NodePosteriors]:
    """Compute the nodes' posteriors for scores (frames, states), piece by piece from the last.

    scale: multiplies the log probabilities. Frames are not independent, so unscaled posteriors are all 0 or
    1.
    """
    log_arcs, pending = scale * network.log_arcs(table), np.zeros(len(network.node_state))
    pending[network.topology.end] = 1
    _, pieces = forward(network.topology, log_arcs, network.node_state, scale * scores, math.inf, False)
    return backward_pass(network, log_arcs, pieces, pending)


def backward_pass(
    network: Network, log_arcs: Array, pieces: Iterable[Piece], pending: Array
) -> Iterator[NodePosteriors]:
    """Yield the nodes' posteriors in each piece of a forward trellis. The pieces come from last to first.

    pending: (nodes,), the posteriors after the last frame.
    """
    cells, uses = np.zeros_like(network.arc_cell), np.zeros(1)
    for piece in pieces:
        yield NodePosteriors(
            *posteriors(
                network.topology, log_arcs, network.node_state, piece, pending, cells, uses, 0.0, NEGLIGIBLE
            )
        )


def word_posteriors(network: Network, found: Iterable[NodePosteriors], spans: Sequence[WordSpan]) -> Array:
    """Compute each word's posterior (spans,), as the mean over its frames. The spans are in order."""
    if not spans:
        return np.zeros(0)
    numbers: dict[str, int] = {}
    by_instance = [numbers.setdefault(each.pronunciation.output, len(numbers)) for each in network.instances]
    word_of_node = np.zeros(len(network.node_state), int)
    word_of_node[network.arc_target] = np.array([*by_instance, -1])[network.arc_instance]
    # One frame on each side of the spans stands for all beyond.
    origin, length = spans[0].start - 1, spans[-1].end - spans[0].start + 2
    span_at, word_at = np.zeros(length, int), np.full(length, NO_WORD)
    for number, span in enumerate(spans):
        covered = slice(span.start - origin, span.end - origin)
        span_at[covered], word_at[covered] = number, numbers[span.output]
    own, kept = np.zeros(length), np.zeros(length)
    for frames, nodes, shares in found:
        places = (frames - origin).clip(0, length - 1)
        own += np.bincount(places, shares * (word_of_node.take(nodes) == word_at.take(places)), length)
        kept += np.bincount(places, shares, length)
    sums = np.bincount(span_at, own / np.maximum(kept, NEGLIGIBLE), len(spans))
    return sums / np.maximum([span.end - span.start for span in spans], 1)
