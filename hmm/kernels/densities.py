"""Log densities of Gaussian mixtures, for a block of LANES frames at a time, one frame in each lane.

Any state can so be scored alone, and a search can ask for only those within its beam.
"""

from typing import Any, NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.compiler.compiling import inlined, kernel
from ...base.compiler.simd import (
    LANES,
    LINE,
    aligned,
    exp,
    fma,
    load,
    load_whole,
    log,
    maximum,
    prefetch,
    splat,
    store,
    store_whole,
    transpose,
)

LOG_ZERO = -1e30
NEGLIGIBLE_GAP = -40.0
# So many Gaussians are taken together, which keeps the multipliers busy.
TOGETHER = 4
# So many frames stay in the cache while the Gaussians go by.
FRAMES_KEPT = 256


class Densities(NamedTuple):
    """The Gaussians of all streams and states, as rows of coefficients.

    A row of coefficients, times [x * x, x, 1], is a Gaussian's weighted log density.

    x is its stream's `widths` columns of the frames, from the row's `columns` on. first: (streams,
    states + 1), each mixture's first row. deepest: the most components in one.
    """

    coefficients: Array
    columns: Array
    first: Array
    widths: Array
    deepest: int


class Scoring(NamedTuple):
    """Scores (frames, states) that are yet to be made: the weighted sums of the streams' log densities.

    blocks: (blocks, columns, LANES) of the frames. exponents: (streams, all states or 1).
    """

    densities: Densities
    blocks: Array
    frames: int
    exponents: Array
    states: Array


# For a search whose scores are all there.
NO_SCORING = Scoring(
    Densities(np.empty((0, 0), np.float32), np.empty(0, int), np.empty((0, 0), int), np.empty(0, int), 0),
    np.empty((0, 0, LANES), np.float32),
    0,
    np.empty((0, 0), np.float32),
    np.empty(0, np.int32),
)


class Room(NamedTuple):
    """The working memory in which a few states are scored for one block of frames.

    For up to LANES states: their `places` in the scores, and vectors for their `sums`.

    Stream by stream, `rows` lists their components and `ends` says where each one's end. `products` has
    a vector for each component.
    """

    places: Array
    rows: Array
    ends: Array
    products: Array
    sums: Array


@kernel
def new_blocks(frames: int, columns: int, like: Array) -> Array:
    """Allocate frames as blocks (blocks, columns, LANES), aligned to cache lines, in the dtype of `like`."""
    count = -(-frames // LANES)
    return vectors(count * columns, like)[: count * columns * LANES].reshape(count, columns, LANES)


def into_blocks(frames: Array, centre: Array, blocks: Array, column: int) -> None:
    """Write frames (frames, width), less the centre, into the blocks' columns from `column` on."""
    size = blocks.itemsize
    if frames.shape[1] != len(centre) or -(-len(frames) // LANES) != len(blocks):
        raise ValueError(f"frames of shape {frames.shape} do not fit the models or the other streams")
    if frames.dtype != blocks.dtype or frames.strides[1] != size or not frames.flags.aligned:
        frames = np.array(frames, blocks.dtype, order="C")
    # The first frame and a step serve for any view, such as one backwards, so the kernel is compiled once.
    _into_blocks(frames[:1], len(frames), frames.strides[0] // size, centre, blocks, column)


@kernel
def _into_blocks(first: Array, frames: int, step: int, centre: Array, blocks: Array, column: int) -> None:
    width, square = len(centre), vectors(LANES, blocks)
    for block in range(len(blocks)):
        for at in range(0, width, LANES):
            middle = load(centre, at, width, 0)
            for lane in range(LANES):
                source = min(block * LANES + lane, frames - 1) * step
                store_whole(square, lane * LANES, load(first, source + at, source + width, 0) - middle)
            transpose(square, 0)
            target = (block * blocks.shape[1] + column + at) * LANES
            for offset in range(0, min(LANES, width - at) * LANES, LANES):
                store_whole(blocks, target + offset, load_whole(square, offset))


@kernel
def vectors(count: int, like: Array) -> Array:
    """Allocate a flat, aligned array for at least `count` vectors, in the dtype of `like`."""
    return aligned(np.empty(count * LANES + LINE, like.dtype))


@kernel
def new_room(densities: Densities) -> Room:
    """Allocate the working memory for scoring under these Gaussians."""
    streams, rows, like = len(densities.first), LANES * densities.deepest + TOGETHER, densities.coefficients
    places, ends = np.empty(LANES, np.uint64), np.empty((streams, LANES), np.uint64)
    return Room(places, np.empty((streams, rows), np.uint64), ends, vectors(rows, like), vectors(LANES, like))


@kernel
def score_all(scoring: Scoring, into: Array) -> None:
    """Compute all the scores that a `Scoring` describes, into an array (frames, states)."""
    frames, states, room = min(scoring.frames, len(into)), into.shape[1], new_room(scoring.densities)
    for begin in range(0, frames, FRAMES_KEPT):
        for first in range(0, states, LANES):
            count = min(LANES, states - first)
            for place in range(count):
                room.places[place] = first + place
            list_rows(scoring, room, count)
            for frame in range(begin, min(begin + FRAMES_KEPT, frames), LANES):
                sum_streams(scoring, room, count, frame // LANES)
                transpose(room.sums, 0)
                for lane in range(min(LANES, frames - frame)):
                    row = (frame + lane) * states
                    store(into, row + first, row + states, load_whole(room.sums, lane * LANES))


@inlined
def list_rows(scoring: Scoring, room: Room, count: int) -> None:
    """List in the room the Gaussians of its first `count` states, stream by stream."""
    first, one = scoring.densities.first, np.uint64(1)
    for stream in range(np.uint64(len(first))):
        end = np.uint64(0)
        for place in range(np.uint64(count)):
            state = np.uint64(scoring.states[room.places[place]])
            for row in range(first[stream, state], first[stream, state + one]):
                room.rows[stream, end] = row
                end += one
            room.ends[stream, place] = end


@inlined
def sum_streams(scoring: Scoring, room: Room, count: int, block: int) -> None:
    """Compute the weighted sum of the streams' log densities, for the room's first `count` states.

    The room must list their Gaussians (`list_rows`). Each state's vector of frames goes to the room's `sums`.
    """
    exponents, products, ends = scoring.exponents, room.products, room.ends
    for stream in range(np.uint64(len(ends))):
        score_rows(scoring.densities, stream, scoring.blocks, block, room, np.int64(ends[stream, count - 1]))
        at: Any = 0
        for place in range(np.uint64(count)):
            end, target = np.int64(ends[stream, place]) * LANES, np.int64(place) * LANES
            density = load_whole(products, at)
            if end > at + LANES:
                best, all_odds = into_odds(products, at, end)
                density = best + log(all_odds)
            state = scoring.states[room.places[place]] if exponents.shape[1] > 1 else 0
            before = load_whole(room.sums, target) if stream else splat(products, 0)
            store_whole(room.sums, target, fma(density, exponents[stream, np.uint64(state)], before))
            at = end


@inlined
def into_odds(products: Array, begin: Any, end: Any) -> tuple[Any, Any]:
    """Turn the vectors of log densities from `begin` to `end` into ratios to the best, in place.

    Returns the best log density and the sum of the ratios, as vectors.
    """
    best, all_odds = load_whole(products, begin), splat(products, 0)
    for at in range(begin + LANES, end, LANES):
        best = maximum(load_whole(products, at), best)
    for at in range(begin, end, LANES):
        odds = exp(maximum(load_whole(products, at) - best, NEGLIGIBLE_GAP))
        store_whole(products, at, odds)
        all_odds = all_odds + odds
    return best, all_odds


@inlined
def score_rows(densities: Densities, stream: Any, blocks: Array, block: int, room: Room, count: Any) -> None:
    """Score a block of frames under the room's first `count` listed Gaussians, into its `products`."""
    terms, width = densities.coefficients, np.uint64(densities.widths[stream])
    start, columns = block * blocks.shape[1], densities.columns
    for at in range(0, count, TOGETHER):
        r0, r1 = _row(room, stream, at, count), _row(room, stream, at + 1, count)
        r2, r3 = _row(room, stream, at + 2, count), _row(room, stream, at + 3, count)
        c0, c1, c2, c3 = start + columns[r0], start + columns[r1], start + columns[r2], start + columns[r3]
        # As a rule all see the same frames, which are then loaded once.
        if c0 == c1 == c2 == c3:
            _multiply(terms, width, (r0, r1, r2, r3), blocks, (c0, c0, c0, c0), room.products, at * LANES)
        else:
            _multiply(terms, width, (r0, r1, r2, r3), blocks, (c0, c1, c2, c3), room.products, at * LANES)


@inlined
def _row(room: Room, stream: Any, at: int, count: int) -> Any:
    """The last stands in for those beyond it."""
    return room.rows[stream, np.uint64(min(at, count - 1))]


@inlined
def _multiply(terms: Array, width: Any, rows: Any, blocks: Array, columns: Any, into: Array, at: int) -> None:
    """Four Gaussians, spelled out so that their sums stay in registers."""
    (r0, r1, r2, r3), (c0, c1, c2, c3) = rows, columns
    s0 = s1 = s2 = s3 = splat(blocks, 0)
    # The next rows are most likely wanted next, and the processor does not see that in time.
    ahead = (np.int64(r3) + 1) * terms.shape[1]
    for k in range(width):
        prefetch(terms, ahead + 2 * TOGETHER * np.int64(k))
        x0, x1 = load_whole(blocks, c0 * LANES), load_whole(blocks, c1 * LANES)
        x2, x3 = load_whole(blocks, c2 * LANES), load_whole(blocks, c3 * LANES)
        s0 = fma(x0, fma(x0, terms[r0, k], terms[r0, width + k]), s0)
        s1 = fma(x1, fma(x1, terms[r1, k], terms[r1, width + k]), s1)
        s2 = fma(x2, fma(x2, terms[r2, k], terms[r2, width + k]), s2)
        s3 = fma(x3, fma(x3, terms[r3, k], terms[r3, width + k]), s3)
        c0, c1, c2, c3 = c0 + 1, c1 + 1, c2 + 1, c3 + 1
    for row, product in ((r0, s0), (r1, s1), (r2, s2), (r3, s3)):
        store_whole(into, at, product + terms[row, width + width])
        at += LANES
