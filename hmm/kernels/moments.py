"""Adding frames to the moments of the Gaussians, by the posteriors of their states."""

from typing import Any

import numpy as np

from ...base.arrays import Array
from ...base.compiler.compiling import inlined, kernel
from ...base.compiler.simd import (
    LANES,
    fma,
    greater_bits,
    load,
    load_whole,
    lowest_bit,
    splat,
    store,
    store_whole,
    transpose,
    widen,
)
from .densities import Densities, Room, into_odds, new_room, score_rows, vectors

# The most states of one block of frames that are gathered before they are added.
SLOTS = 64


@kernel
def add_moments(
    moments: Array,
    densities: Densities,
    blocks: Array,
    frames: Array,
    states: Array,
    shares: Array,
    least: float,
) -> None:
    """Add frames to the moments of their states' Gaussians, each by its posterior.

    moments: the sums of [x * x, x, 1], flat, row after row and stream after stream. frames, states, shares:
    (entries,), the frame numbers, states and posteriors. least: the smallest posterior that counts. A state
    holds several frames in a row, so its entries within a block are gathered and added at once.
    """
    room, widest = new_room(densities), densities.coefficients.shape[1] // 2
    gathered, weights, wide = vectors(SLOTS, moments), vectors(1, moments), vectors(widest + LANES, moments)
    held, slot_of = np.empty(SLOTS, np.int64), np.empty(densities.first.shape[1], np.uint64)
    entry = 0
    while entry < len(shares):
        block, count = frames[entry] // LANES, 0
        while entry < len(shares) and frames[entry] // LANES == block and count < SLOTS:
            state, lane = np.uint64(states[entry]), frames[entry] % LANES
            if shares[entry] >= least:
                # What `slot_of` has from before is harmless, as the slot must hold this state.
                slot: Any = np.int64(slot_of[state] % np.uint64(SLOTS))
                if slot >= count or held[slot] != states[entry] or gathered[slot * LANES + lane] > 0:
                    slot_of[state], held[count], slot, count = count, states[entry], count, count + 1
                    store_whole(gathered, slot * LANES, splat(gathered, 0))
                gathered[slot * LANES + lane] = shares[entry]
            entry += 1
        _add_block(moments, densities, blocks, block, held, gathered, count, least, room, weights, wide)


@inlined
def _add_block(
    moments: Array,
    densities: Densities,
    blocks: Array,
    block: int,
    states: Array,
    shares: Array,
    count: int,
    least: float,
    room: Room,
    weights: Array,
    wide: Array,
) -> None:
    """shares: a vector for each of so many states. The last three are only room."""
    first, start = densities.first, 0
    for stream in range(len(first)):
        width, column = densities.widths[stream], -1
        for slot in range(count):
            low, high = first[stream, states[slot]], first[stream, states[slot] + 1]
            all_odds = _odds_of_components(densities, stream, blocks, block, room, low, high)
            share = load_whole(shares, slot * LANES) / widen(all_odds)
            for row in range(low, high):
                if densities.columns[row] != column:
                    column = densities.columns[row]
                    _frame_by_frame(
                        blocks, (block * blocks.shape[1] + column) * LANES, width, room.sums, wide
                    )
                store_whole(weights, 0, share * widen(load_whole(room.products, (row - low) * LANES)))
                _add(moments, start + (row - first[stream, 0]) * (2 * width + 1), width, weights, wide, least)
        start += (first[stream, -1] - first[stream, 0]) * (2 * width + 1)


@inlined
def _odds_of_components(
    densities: Densities, stream: int, blocks: Array, block: int, room: Room, low: int, high: int
) -> Any:
    """Those of a mixture's rows go to the room's products. Returns their sum."""
    if high - low == 1:
        store_whole(room.products, 0, splat(blocks, 1))
        return splat(blocks, 1)
    for row in range(low, high):
        room.rows[stream, row - low] = row
    score_rows(densities, np.uint64(stream), blocks, block, room, high - low)
    return into_odds(room.products, 0, (high - low) * LANES)[1]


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
def _add(moments: Array, target: int, width: int, weights: Array, wide: Array, least: float) -> None:
    """A block's frames, by their weights, to the row that begins at the target."""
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
            moments[target + 2 * width] += count
