"""Adding visits to states to the sums of their Gaussians' frames."""

from typing import Any

import numpy as np

from ...base.arrays import Array
from .compiling import inlined, kernel
from .densities import NEGLIGIBLE_GAP, Densities, Room, log_sum, new_room, score_rows, vectors
from .simd import (
    LANES,
    exp,
    fma,
    greater_bits,
    load,
    load_whole,
    lowest_bit,
    maximum,
    splat,
    store,
    store_whole,
    transpose,
    widen,
)

# The most states of one block of frames that are gathered before they are added.
SLOTS = 64


@kernel
def add_moments(
    moments: tuple[Array, ...],
    densities: Densities,
    blocks: Array,
    frames: Array,
    states: Array,
    shares: Array,
    least: float,
) -> None:
    """moments: each stream's (rows, 2 * width + 1) sums of [x * x, x, 1]. least: the smallest share to count.

    A state holds several frames in a row, so its visits within a block are gathered and added at once.
    """
    room, like = new_room(densities), moments[0]
    gathered, weights = vectors(SLOTS, like), vectors(1, like)
    wide = vectors(densities.coefficients.shape[1] // 2 + LANES, like)
    held, slot_of = np.empty(SLOTS, np.int64), np.empty(densities.first.shape[1], np.uint64)
    visit = 0
    while visit < len(shares):
        block, count = frames[visit] // LANES, 0
        while visit < len(shares) and frames[visit] // LANES == block and count < SLOTS:
            state, lane = np.uint64(states[visit]), frames[visit] % LANES
            if shares[visit] >= least:
                # What `slot_of` has from before is harmless, as the slot must hold this state.
                slot = np.int64(slot_of[state] % np.uint64(SLOTS))
                if slot >= count or held[slot] != states[visit] or gathered[slot * LANES + lane] > 0:
                    slot_of[state], held[count], slot, count = count, states[visit], count, count + 1
                    store_whole(gathered, slot * LANES, splat(gathered, 0))
                gathered[slot * LANES + lane] = shares[visit]
            visit += 1
        for stream in range(len(moments)):
            scratch = room, weights, wide
            _add_block(
                moments[stream], densities, stream, blocks, block, held, gathered, count, least, scratch
            )


@inlined
def _add_block(
    moments: Array,
    densities: Densities,
    stream: int,
    blocks: Array,
    block: int,
    states: Array,
    shares: Array,
    count: int,
    least: float,
    scratch: tuple[Room, Array, Array],
) -> None:
    """shares: a vector for each of so many states."""
    (room, weights, wide), first, column = scratch, densities.first, -1
    for slot in range(count):
        low, high = first[stream, states[slot]], first[stream, states[slot] + 1]
        _split(densities, stream, blocks, block, room, low, high)
        for row in range(low, high):
            if densities.columns[row] != column:
                column = densities.columns[row]
                start = (block * blocks.shape[1] + column) * LANES
                _frame_by_frame(blocks, start, densities.widths[stream], room.sums, wide)
            odds = widen(load_whole(room.products, (row - low) * LANES))
            store_whole(weights, 0, odds * load_whole(shares, slot * LANES))
            _add(moments, row - first[stream, 0], weights, wide, least)


@inlined
def _split(
    densities: Densities, stream: int, blocks: Array, block: int, room: Room, low: int, high: int
) -> None:
    """The room's products become the posteriors of a mixture's rows."""
    products = room.products
    if high - low == 1:
        store_whole(products, 0, splat(products, 1))
        return
    for row in range(low, high):
        room.rows[stream, row - low] = row
    score_rows(densities, np.uint64(stream), blocks, block, room, np.uint64(high - low))
    density = log_sum(products, 0, (high - low) * LANES)
    for at in range(0, (high - low) * LANES, LANES):
        store_whole(products, at, exp(maximum(load_whole(products, at) - density, NEGLIGIBLE_GAP)))


@inlined
def _frame_by_frame(blocks: Array, start: int, width: int, square: Array, wide: Array) -> None:
    """A block's columns become squares of (frames, LANES columns), in float64."""
    for column in range(0, width, LANES):
        for lane in range(LANES):
            store_whole(
                square, lane * LANES, load_whole(blocks, start + min(column + lane, width - 1) * LANES)
            )
        transpose(square, 0)
        for lane in range(LANES):
            store_whole(wide, (column + lane) * LANES, widen(load_whole(square, lane * LANES)))


@inlined
def _add(moments: Array, row: int, weights: Array, wide: Array, least: float) -> None:
    width, target = moments.shape[1] // 2, row * moments.shape[1]
    counted = np.int64(greater_bits(load_whole(weights, 0), splat(weights, least)))
    for column in range(0, width if counted else 0, LANES):
        sums = squares = splat(moments, 0)
        lanes, count = counted, 0.0
        while lanes:
            lane: Any = lowest_bit(lanes)
            lanes &= lanes - 1
            x, weight = load_whole(wide, (column + lane) * LANES), weights[np.uint64(lane)]
            sums, squares, count = fma(x, weight, sums), fma(x * weight, x, squares), count + weight
        for start, added in ((target, squares), (target + width, sums)):
            end = start + width
            store(moments, start + column, end, load(moments, start + column, end, 0) + added)
        if column == 0:
            moments[row, 2 * width] += count
