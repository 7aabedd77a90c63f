"""Kernels from scores to posteriors over the states, with a uniform prior."""

import math
from typing import Any

import numpy as np

from ...base.arrays import Array
from ...base.compiler.compiling import inlined, kernel
from ...base.compiler.simd import (
    LANES,
    LINE,
    aligned,
    exp,
    fma,
    largest,
    load,
    load_whole,
    log,
    maximum,
    splat,
    store,
    store_whole,
    total,
    transpose,
    where_greater,
)

# Products of two smaller posteriors would be denormal in float32, which is slow and makes no difference.
LEAST_EXPONENT = -35.0


@kernel
def best_scores(scores: Array, peaks: Array) -> tuple[Array, Array]:
    """Find each frame's best score in (frames, states), and that state's peak. Both are (frames,)."""
    frames, states = scores.shape
    best, peak = np.empty(frames, scores.dtype), np.empty(frames, scores.dtype)
    for frame in range(frames):
        start, nothing = frame * states, splat(scores, -np.inf)
        bests = theirs = nothing
        for at in range(0, states, LANES):
            part, own = load(scores, start + at, start + states, -np.inf), load(peaks, at, states, -np.inf)
            theirs, bests = where_greater(part, bests, own, theirs), maximum(part, bests)
        best[frame] = top = largest(bests)
        peak[frame] = largest(where_greater(splat(scores, top), bests, nothing, theirs))
    return best, peak


@kernel
def softmax(scores: Array, best: Array, sharpness: float) -> tuple[Array, Array]:
    """Compute the posteriors of scores (frames, states) times `sharpness`, and their entropy in nats."""
    frames, states = scores.shape
    posterior, entropy = np.empty(scores.shape, scores.dtype), np.empty(frames)
    for frame in range(frames):
        start, end = frame * states, (frame + 1) * states
        sums = gaps = splat(scores, 0)
        for at in range(start, end, LANES):
            gap = maximum((load(scores, at, end, -np.inf) - best[frame]) * sharpness, LEAST_EXPONENT)
            odds = exp(gap)
            store(posterior, at, end, odds)
            sums, gaps = sums + odds, fma(odds, gap, gaps)
        share = 1 / total(sums)
        entropy[frame] = -math.log(share) - share * total(gaps)
        for at in range(start, end, LANES):
            store(posterior, at, end, load(posterior, at, end, 0) * share)
    return posterior, entropy


@kernel
def weighted(scores: Array, exponents: Array) -> Array:
    """Sum the streams' scores (streams, frames, states) under exponents (frames or 1, streams)."""
    fused = np.empty(scores.shape[1:], scores.dtype)
    for frame in range(len(fused)):
        _weigh(scores, frame, exponents, min(frame, len(exponents) - 1), fused, frame * scores.shape[2])
    return fused


@kernel
def largest_log_posterior(scores: Array, exponents: Array) -> Array:
    """Find each state's largest log posterior (frames, states) under any row of exponents (rows, streams)."""
    frames, states = scores.shape[1:]
    rows, room = len(exponents), -(-states // LANES) * LANES
    result, normalisers = np.empty((frames, states), scores.dtype), np.empty(rows + LANES, scores.dtype)
    fused = aligned(np.full(rows * room + LINE, -np.inf, scores.dtype))
    square = aligned(np.full(LANES * LANES + LINE, 1, scores.dtype))
    for frame in range(frames):
        # Each row leaves a vector in the square, which is turned to finish LANES rows at once.
        for first in range(0, rows, LANES):
            some, tops, totals = (
                range(first, min(first + LANES, rows)),
                splat(scores, -np.inf),
                splat(scores, 0),
            )
            for row in some:
                store_whole(
                    square, (row - first) * LANES, _weigh(scores, frame, exponents, row, fused, row * room)
                )
            transpose(square, 0)
            for lane in range(LANES):
                tops = maximum(load_whole(square, lane * LANES), tops)
            store_whole(normalisers, first, tops)
            for row in some:
                sums, top = splat(scores, 0), normalisers[row]
                for at in range(row * room, (row + 1) * room, LANES):
                    sums = sums + exp(maximum(load_whole(fused, at) - top, LEAST_EXPONENT))
                store_whole(square, (row - first) * LANES, sums)
            transpose(square, 0)
            for lane in range(LANES):
                totals = totals + load_whole(square, lane * LANES)
            store_whole(normalisers, first, tops + log(totals))
        for at in range(0, states, LANES):
            best = splat(scores, -np.inf)
            for row in range(rows):
                best = maximum(load_whole(fused, row * room + at) - normalisers[np.uint64(row)], best)
            store(result, frame * states + at, (frame + 1) * states, best)
    return result


@inlined
def _weigh(scores: Array, frame: int, exponents: Array, row: int, into: Array, target: int) -> Any:
    """One frame under one row of exponents. Returns a vector whose largest lane is the best score."""
    streams, frames, states = scores.shape
    end, whole, bests = target + states, target + states // LANES * LANES, splat(scores, -np.inf)
    # Two at a time, as most models have two.
    for stream in range(0, streams, 2):
        other = min(stream + 1, streams - 1)
        one, two = (stream * frames + frame) * states - target, (other * frames + frame) * states - target
        of_one = splat(scores, exponents[row, stream])
        of_two, bests = splat(scores, exponents[row, other] * (other > stream)), splat(scores, -np.inf)
        for at in range(target, whole, LANES):
            value = load_whole(scores, one + at) * of_one
            value = fma(
                load_whole(scores, two + at), of_two, value + load_whole(into, at) if stream else value
            )
            store_whole(into, at, value)
            bests = maximum(value, bests)
        # The lanes beyond the last state are NaN, which `maximum` passes over.
        value = load(scores, one + whole, one + end, np.nan) * of_one
        value = fma(
            load(scores, two + whole, two + end, 0),
            of_two,
            value + load(into, whole, end, 0) if stream else value,
        )
        store(into, whole, end, value)
        bests = maximum(value, bests)
    return bests
