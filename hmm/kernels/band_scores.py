"""Scores for the recursions that are made only where the band comes, for one block of frames at a time."""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.compiler.compiling import inlined, kernel
from ...base.compiler.simd import LANES, load_whole, store_whole, transpose, widen
from .densities import TOGETHER, Room, Scoring, list_rows, new_room, sum_streams, vectors
from .reach import JUNCTION


class BandScores(NamedTuple):
    """The scores that have been computed for the current block of LANES frames.

    by_column: a vector of frames for each of the scoring's states; `held` says of which block.

    by_node: for each LANES nodes a square of (frames, nodes). done: the block, and the nodes that have it.
    """

    room: Room
    by_column: Array
    held: Array
    by_node: Array
    done: Array


@kernel
def new_band_scores(scoring: Scoring, nodes: int) -> BandScores:
    """Allocate the scores of one block of frames, for a network with so many nodes."""
    columns, like = len(scoring.states), scoring.blocks
    by_node = vectors(nodes + LANES if scoring.frames else 0, like)
    return BandScores(
        new_room(scoring.densities), vectors(columns + 1, like), np.full(columns, -1), by_node, np.full(3, -1)
    )


@inlined
def make_scores(
    scoring: Scoring, band: BandScores, columns: Array, frame: int, low: int, high: int, emitted: Array
) -> None:
    """Write one frame's scores of the nodes `low` to `high` into `emitted`, computing those that are new."""
    done, block = band.done, frame // LANES
    if block != done[0] or low < done[1]:
        done[0], done[1], done[2] = block, low, low
    if high > done[2]:
        begin, done[2] = done[2], _score_nodes(scoring, band, columns, block, done[2], high)
        for first in range(begin - begin % LANES, done[2], LANES):
            for node in range(first, min(first + LANES, len(columns))):
                column = max(columns[np.uint64(node)], 0)
                store_whole(band.by_node, node * LANES, load_whole(band.by_column, column * LANES))
            transpose(band.by_node, first * LANES)
    for first in range(low - low % LANES, high, LANES):
        store_whole(emitted, first, widen(load_whole(band.by_node, (first + frame % LANES) * LANES)))


@inlined
def _score_nodes(scoring: Scoring, band: BandScores, columns: Array, block: int, node: int, high: int) -> int:
    """Those from one up to `high`, or a few further where that is free. Returns where it stopped."""
    first, room, count, rows = scoring.densities.first, band.room, 0, 0
    goes_on = True
    while goes_on:
        column = columns[np.uint64(node)]
        if column != JUNCTION and band.held[np.uint64(column)] != block:
            band.held[np.uint64(column)], room.places[np.uint64(count)] = block, column
            state = np.uint64(scoring.states[np.uint64(column)])
            count, rows = count + 1, rows + first[0, state + np.uint64(1)] - first[0, state]
        node += 1
        goes_on = node < high or (rows % TOGETHER > 0 and node < len(columns))
        if count == LANES or (count > 0 and not goes_on):
            list_rows(scoring, room, count)
            sum_streams(scoring, room, count, block)
            for place in range(count):
                at = np.int64(room.places[np.uint64(place)]) * LANES
                store_whole(band.by_column, at, load_whole(room.sums, place * LANES))
            count = rows = 0
    return node
