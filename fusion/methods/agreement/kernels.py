"""The passes of `agreement` over all scores or posteriors."""

import numpy as np

from ....base.arrays import Array
from ....base.compiler.compiling import kernel
from ....base.compiler.simd import (
    LANES,
    LINE,
    aligned,
    fma,
    load,
    load_whole,
    splat,
    store,
    store_whole,
    total,
    transpose,
)


@kernel
def same_state(first: Array, other: Array) -> Array:
    """Give the probability (frames,) that two streams' posteriors (frames, states) name the same state."""
    frames, states = first.shape
    found = np.empty(frames, first.dtype)
    for frame in range(frames):
        sums, end = splat(first, 0), (frame + 1) * states
        for at in range(frame * states, end, LANES):
            sums = fma(load(first, at, end, 0), load(other, at, end, 0), sums)
        found[frame] = total(sums)
    return found


@kernel
def same_state_shifted(first: Array, other: Array, stride: int, reach: int) -> Array:
    """Compute `same_state` at several shifts, for one frame in `stride`, as (frames / stride, 2 reach +
    1).

    The other stream is taken from `reach` strides later to as many earlier. Its first or last frame is
    held.
    """
    (frames, states), shifts = first.shape, 2 * reach + 1
    count, room = -(-frames // stride), -(-states // LANES) * LANES
    found = np.empty((count, shifts), first.dtype)
    # Rows of whole vectors, and the sums of LANES shifts at a time, which are turned to be added up.
    rows = aligned(np.empty((count + 1) * room + LINE, first.dtype))
    sums = aligned(np.empty(LANES * LANES + LINE, first.dtype))
    for at in range(count):
        for state in range(0, states, LANES):
            start = at * stride * states
            store_whole(rows, at * room + state, load(other, start + state, start + states, 0))
    for at in range(count):
        for state in range(0, states, LANES):
            start = at * stride * states
            store_whole(rows, count * room + state, load(first, start + state, start + states, 0))
        for begin in range(0, shifts, LANES):
            for shift in range(begin, min(begin + LANES, shifts), 4):
                latest, last = at + reach - shift, count - 1
                r0, r1 = min(max(latest, 0), last) * room, min(max(latest - 1, 0), last) * room
                r2, r3 = min(max(latest - 2, 0), last) * room, min(max(latest - 3, 0), last) * room
                s0 = s1 = s2 = s3 = splat(first, 0)
                for state in range(0, room, LANES):
                    own = load_whole(rows, count * room + state)
                    s0, s1 = (
                        fma(own, load_whole(rows, r0 + state), s0),
                        fma(own, load_whole(rows, r1 + state), s1),
                    )
                    s2, s3 = (
                        fma(own, load_whole(rows, r2 + state), s2),
                        fma(own, load_whole(rows, r3 + state), s3),
                    )
                for place, part in ((0, s0), (1, s1), (2, s2), (3, s3)):
                    store_whole(sums, (shift - begin + place) * LANES, part)
            transpose(sums, 0)
            totals = splat(first, 0)
            for lane in range(LANES):
                totals = totals + load_whole(sums, lane * LANES)
            store(found, at * shifts + begin, (at + 1) * shifts, totals)
    return found


@kernel
def change(scores: Array, best: Array, stride: int) -> Array:
    """Measure how much the scores (frames, states) change to the next frame, as (frames,).

    Scores count from their frame's best, and only one state in `stride` is looked at.
    """
    frames, states = scores.shape
    found = np.empty(frames, scores.dtype)
    for frame in range(frames):
        other = frame + 1 if frame + 1 < frames else max(frame - 1, 0)
        now, then, moved = scores[frame], scores[other], 0.0
        for state in range(np.uint64(0), np.uint64(states), np.uint64(stride)):
            moved += abs((then[state] - best[other]) - (now[state] - best[frame]))
        found[frame] = moved / -(-states // stride)
    return found


@kernel
def cell_sums(values: Array, cell: int) -> Array:
    """Sum values (frames, states) over `cell` frames at a time, as (cells, states)."""
    frames, states = values.shape
    sums = np.empty((-(-frames // cell), states), values.dtype)
    for frame in range(frames):
        start = frame // cell * states
        shift, end = frame * states - start, start + states
        for at in range(start, end, LANES):
            so_far = load(sums, at, end, 0) if frame % cell else splat(sums, 0)
            store(sums, at, end, so_far + load(values, shift + at, shift + end, 0))
    return sums


@kernel
def less_by_cell(scores: Array, by_cell: Array, cell: int) -> Array:
    """Subtract from scores (streams, frames, states) the values (streams, cells, states) of their cells."""
    streams, frames, states = scores.shape
    result = np.empty(scores.shape, scores.dtype)
    for stream in range(streams):
        for frame in range(frames):
            start = (stream * frames + frame) * states
            shift, end = (stream * by_cell.shape[1] + frame // cell) * states - start, start + states
            for at in range(start, end, LANES):
                store(result, at, end, load(scores, at, end, 0) - load(by_cell, shift + at, shift + end, 0))
    return result
