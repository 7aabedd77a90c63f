"""The entry to the search. Each function here chooses the quickest of three ways to run Viterbi.

- The band: each frame advances, in vectors, all nodes between the first and the last active one.
- Token passing: each frame advances only the active nodes. That pays where a beam thins out a wide band.
- The lanes: up to 8 or 16 searches of one utterance run side by side in a vector, without a beam.
"""

import math
from collections.abc import Sequence

from ...base.arrays import Array
from ..kernels.beams import EDGES, TOKENS
from ..kernels.densities import Scoring
from ..kernels.recursions import forward
from ..model.emission import all_scores
from ..model.scores import StreamScores, Weighted, made
from ..model.state_table import StateTable
from .lanes import fits_lanes, spans_in_lanes, words_in_lanes
from .network import Network
from .paths import BestPath, WordSpan, traced
from .token_passing import token_passing

# With a beam, and a band of more nodes than this, token passing is quicker.
WIDEST_BAND = 3000
# For fewer searches than this, the lanes gain nothing.
FEWEST_IN_LANES = 3


def best_path(
    network: Network, table: StateTable, scores: Array | Scoring, beam: float = math.inf, rule: int = EDGES
) -> BestPath | None:
    """Find the likeliest path through a network. Returns None where no path fits the frames.

    scores: fused log scores, (frames, the table's states) or, to save work, (frames, the network's states).
    rule: how the beam acts; see `kernels.beams`. EDGES heeds only the paths that can reach the end in time,
    which token passing cannot tell. So under EDGES the band searches again if the tokens all miss the end.
    """
    if beam < math.inf and network.band_width > WIDEST_BAND:
        path = token_passing(network, table).best_path(all_scores(scores), beam)
        if path or rule == TOKENS:
            return path
    columns, log_arcs = network.columns_for(scores, table), network.log_arcs(table)
    total, pieces = forward(network.topology, log_arcs, columns, scores, beam, True, rule)
    return None if total == -math.inf else traced(network, log_arcs, columns, pieces, network.topology.end)


def best_spans(
    network: Network, table: StateTable, searches: Sequence[Array | Weighted], beam: float = math.inf
) -> list[list[WordSpan] | None]:
    """Find the best words and their frames under each of several fused scores of one utterance.

    searches: each is (frames, states), or the streams with their exponents. One that no path fits gives None.
    """
    if beam == math.inf and len(searches) >= FEWEST_IN_LANES:
        first = searches[0]
        if fits_lanes(network, first.streams.frames if isinstance(first, Weighted) else len(first)):
            return spans_in_lanes(network, table, searches)
    paths = (best_path(network, table, made(scores), beam) for scores in searches)
    return [path.words() if path else None for path in paths]


def best_words(
    network: Network, table: StateTable, scores: StreamScores, exponents: Array, beam: float = math.inf
) -> list[tuple[str, ...]]:
    """Find the words that a recogniser writes under each row of static exponents (settings, streams).

    A row that no path fits gives no words.
    """
    if beam == math.inf and fits_lanes(network, scores.frames, len(scores)):
        return words_in_lanes(network, table, scores, exponents)
    paths = (best_path(network, table, scores.weighted(row), beam) for row in exponents)
    return [tuple(span.output for span in path.words() if span.output) if path else () for path in paths]
