"""Many searches of one utterance at once: under static exponents, or with several methods' scores."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ...base.arrays import Array
from ..kernels.lanes import NONE, Ends, lay_out, search_lanes
from ..kernels.reach import JUNCTION
from ..kernels.simd import LANES
from ..model.emission import in_float32
from ..model.scores import StreamScores
from ..model.state_table import StateTable
from .network import Network
from .viterbi import WordSpan

MOST_BYTES = 300_000_000
# At least, as a rule. Where words are shorter, the search is made again with more room for them.
FRAMES_OF_A_WORD = 3


def fits_lanes(network: Network, frames: int, streams: int = 1) -> bool:
    """They keep every frame's choices, where a search on its own goes piece by piece."""
    merges = len(network.instances) + int(np.count_nonzero(network.node_state == JUNCTION))
    return streams <= LANES and frames * (2 * len(network.node_state) + 4 * LANES * merges) < MOST_BYTES


def best_words(
    network: Network, table: StateTable, scores: StreamScores, exponents: Array
) -> list[tuple[str, ...]]:
    """The output of the best path under each row of exponents (settings, streams); empty if none fits."""
    ends = _search(network, table, network.arc_output, list(scores.stacked), exponents)
    counts = ends.counts[: len(exponents)]
    words = ends.words[: len(exponents), : counts.max(initial=0)]
    rows = list(map(tuple, np.where(np.arange(words.shape[1]) < counts[:, None], words, NONE).tolist()))
    spelled = {
        row: tuple([network.instances[at].pronunciation.output for at in row[::-1] if at != NONE])
        for row in set(rows)
    }
    return [spelled[row] for row in rows]


def best_spans(network: Network, table: StateTable, fused: Sequence[Array]) -> list[list[WordSpan] | None]:
    """The words of the best path through each of the scores (frames, states); None if none fits."""
    found = []
    for start in range(0, len(fused), LANES):
        some = fused[start : start + LANES]
        ends = _search(network, table, network.arc_word_end, some, None)
        found += [_spans(network, ends, lane) for lane in range(len(some))]
    return found


def _search(
    network: Network, table: StateTable, arc_word: Array, scores: Sequence[Array], exponents: Array | None
) -> Ends:
    """Without exponents, each of the scores has a lane of its own."""
    blocks = np.zeros((1 if exponents is None else -(-len(exponents) // LANES), LANES, LANES), np.float32)
    if exponents is not None:
        blocks.reshape(-1, LANES)[: len(exponents), : len(scores)] = exponents
    # One length and type, so that the kernel is compiled once.
    heard = [np.require(in_float32(each), requirements=("C", "W")) for each in scores]
    heard += heard[-1:] * (LANES - len(heard))
    log_arcs, by_stream = network.log_arcs(table), blocks.transpose(0, 2, 1).copy()
    layout = lay_out(network.topology, log_arcs, network.node_state)
    search = partial(
        search_lanes, layout, log_arcs, arc_word, tuple(heard), len(scores), by_stream, exponents is None
    )
    ends = search(room := len(scores[0]) // FRAMES_OF_A_WORD + 1)
    return ends if (most := int(ends.counts.max())) <= room else search(most)


def _spans(network: Network, ends: Ends, setting: int) -> list[WordSpan] | None:
    count, before = int(ends.counts[setting]), float(ends.totals[setting])
    if count == NONE:
        return None
    spans, start = [], 0
    for at, end, later in zip(*(values[setting, :count].tolist()[::-1] for values in ends[:3]), strict=True):
        _, word, pronunciation, _ = network.instances[at]
        spans.append(WordSpan(word, pronunciation.output, start, end, before - later))
        start, before = end, later
    return spans
