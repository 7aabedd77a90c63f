"""Many searches of one utterance at once: under static exponents, or with several methods' scores."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ...base.arrays import Array
from ...base.compiler.simd import LANES
from ..kernels.lanes import NONE, SOURCES, Ends, plan_lanes, search_lanes
from ..kernels.reach import JUNCTION
from ..model.emission import in_float32
from ..model.scores import StreamScores, Weighted, made
from ..model.state_table import StateTable
from .network import Network
from .paths import WordSpan

MOST_BYTES = 300_000_000
# At least, as a rule. Where words are shorter, the search is made again with more room for them.
FRAMES_OF_A_WORD = 3


def fits_lanes(network: Network, frames: int, streams: int = 1) -> bool:
    """Tell whether the lanes can take so many streams, and keep every frame's choices within MOST_BYTES."""
    merges = len(network.instances) + int(np.count_nonzero(network.node_state == JUNCTION))
    return streams <= SOURCES and frames * (2 * len(network.node_state) + 4 * LANES * merges) < MOST_BYTES


def words_in_lanes(
    network: Network, table: StateTable, scores: StreamScores, exponents: Array
) -> list[tuple[str, ...]]:
    """Find the written words of the best path under each row of exponents (settings, streams).

    A row that no path fits gives no words.
    """
    rows = np.zeros((-(-len(exponents) // LANES), LANES, len(scores)), np.float32)
    rows.reshape(-1, len(scores))[: len(exponents)] = exponents
    blocks = rows.transpose(0, 2, 1)[:, None].copy()
    ends = _search(network, table, network.arc_output, list(scores.stacked), blocks, len(exponents), False)
    words = ends.words[:, : max(1, ends.counts.max())]
    words = np.where(np.arange(words.shape[1]) < ends.counts[:, None], words, NONE)
    # Few rows differ, and bytes are the quickest to tell apart.
    keys = words.view(f"V{words[0].nbytes}").ravel().tolist()
    spelled = {
        key: tuple(
            [network.instances[at].pronunciation.output for at in words[row, ::-1].tolist() if at != NONE]
        )
        for key, row in dict(zip(keys, range(len(keys)), strict=True)).items()
    }
    return [spelled[key] for key in keys]


def spans_in_lanes(
    network: Network, table: StateTable, searches: Sequence[Array | Weighted]
) -> list[list[WordSpan] | None]:
    """Find the best words and their frames under each of several scores (frames, states), or None for no
    path.
    """
    weighted = (each.streams for each in searches if isinstance(each, Weighted))
    shared = next((streams for streams in weighted if len(streams) < SOURCES), None)
    streams = list(shared.stacked) if shared else []
    frames = shared.frames if shared else len(made(searches[0]))
    # The first two sources must be finite.
    while len(streams) < 2:
        streams.append(np.zeros((frames, len(table.states)), np.float32))
    found: list[list[WordSpan] | None] = []
    while len(found) < len(searches):
        sources, lanes = list(streams), 0
        exponents = np.zeros((1, frames, SOURCES, LANES), np.float32)
        for search in searches[len(found) :][:LANES]:
            if isinstance(search, Weighted) and search.streams is shared:
                exponents[0, :, : len(search.streams), lanes] = search.exponents
            elif len(sources) < SOURCES:
                exponents[0, :, len(sources), lanes] = 1
                sources.append(made(search))
            else:
                break
            lanes += 1
        used = exponents[:, :, : len(sources)].copy()
        ends = _search(network, table, network.arc_word_end, sources, used, lanes, True)
        found += [_spans(network, ends, lane) for lane in range(lanes)]
    return found


def _search(
    network: Network,
    table: StateTable,
    arc_word: Array,
    scores: Sequence[Array],
    exponents: Array,
    settings: int,
    wants_scores: bool,
) -> Ends:
    # One length and type, so that the kernel is compiled once.
    heard = [np.require(in_float32(each), requirements=("C", "W")) for each in scores]
    heard += heard[:1] * (SOURCES - len(heard))
    log_arcs = network.log_arcs(table)
    plan = plan_lanes(network.topology, log_arcs, network.node_state)
    search = partial(search_lanes, plan, log_arcs, arc_word, tuple(heard), exponents, settings, wants_scores)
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
