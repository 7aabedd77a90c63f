"""Kernels from scores (streams, frames, states) to posteriors over the states, with a uniform prior."""

import math

import numpy as np

from ...base.arrays import Array
from .compiling import inlined, kernel
from .simd import (
    LANES,
    LINE,
    aligned,
    exp,
    fma,
    greater_bits,
    largest,
    load,
    load_whole,
    maximum,
    splat,
    store,
    store_whole,
    total,
    where_greater,
)

# Products of two smaller posteriors would be denormal in float32, which is slow and makes no difference.
LEAST_EXPONENT = -35.0
# Odds below its exponential vanish beside 1 in float32.
NEGLIGIBLE_EXPONENT = -18.0


@kernel
def best_scores(scores: Array, peaks: Array) -> tuple[Array, Array]:
    """(streams, frames): the best state's score, and that state's entry in peaks (streams, states)."""
    streams, frames, states = scores.shape
    best, peak = np.empty((streams, frames), scores.dtype), np.empty((streams, frames), scores.dtype)
    for stream in range(streams):
        for frame in range(frames):
            start, nothing = (stream * frames + frame) * states, splat(scores, -np.inf)
            bests = theirs = nothing
            for at in range(0, states, LANES):
                part = load(scores, start + at, start + states, -np.inf)
                own = load(peaks, stream * states + at, (stream + 1) * states, -np.inf)
                theirs, bests = where_greater(part, bests, own, theirs), maximum(part, bests)
            best[stream, frame] = top = largest(bests)
            peak[stream, frame] = largest(where_greater(splat(scores, top), bests, nothing, theirs))
    return best, peak


@kernel
def softmax(scores: Array, best: Array, sharpness: float) -> tuple[Array, Array]:
    """The posteriors of the scores times `sharpness`, and their entropy (streams, frames) in nats."""
    streams, frames, states = scores.shape
    posterior, entropy = np.empty(scores.shape, scores.dtype), np.empty((streams, frames))
    for stream in range(streams):
        for frame in range(frames):
            start = (stream * frames + frame) * states
            sums = gaps = splat(scores, 0)
            for at in range(start, start + states, LANES):
                gap = (load(scores, at, start + states, -np.inf) - best[stream, frame]) * sharpness
                gap = maximum(gap, LEAST_EXPONENT)
                odds = exp(gap)
                store(posterior, at, start + states, odds)
                sums, gaps = sums + odds, fma(odds, gap, gaps)
            share = 1 / total(sums)
            entropy[stream, frame] = -math.log(share) - share * total(gaps)
            for at in range(start, start + states, LANES):
                store(posterior, at, start + states, load(posterior, at, start + states, 0) * share)
    return posterior, entropy


@kernel
def weighted(scores: Array, exponents: Array) -> Array:
    """(frames, states) under exponents (frames, streams), or one row of them for all frames."""
    fused = np.empty(scores.shape[1:], scores.dtype)
    for frame in range(len(fused)):
        _weigh(scores, frame, exponents, min(frame, len(exponents) - 1), fused, frame * scores.shape[2])
    return fused


@kernel
def largest_log_posterior(scores: Array, exponents: Array) -> Array:
    """(frames, states): each state's largest log posterior under any row of exponents."""
    frames, states = scores.shape[1:]
    rows, room = len(exponents), -(-states // LANES) * LANES
    result, normalisers = np.empty((frames, states), scores.dtype), np.empty((2, rows), scores.dtype)
    fused = aligned(np.empty(rows * room + LINE, scores.dtype))
    for at in range(len(fused)):
        fused[at] = -np.inf
    for frame in range(frames):
        for row in range(rows):
            _weigh(scores, frame, exponents, row, fused, row * room)
        for row in range(rows):
            bests = splat(scores, -np.inf)
            for at in range(row * room, (row + 1) * room, LANES):
                bests = maximum(load_whole(fused, at), bests)
            normalisers[0, row] = largest(bests)
        for row in range(rows):
            sums, floor = splat(scores, 0), splat(scores, NEGLIGIBLE_EXPONENT)
            for at in range(row * room, (row + 1) * room, LANES):
                gap = load_whole(fused, at) - normalisers[0, row]
                store_whole(fused, at, gap)
                # Most states are far too unlikely to count in the sum.
                if greater_bits(gap, floor):
                    sums = sums + exp(maximum(gap, LEAST_EXPONENT))
            normalisers[1, row] = math.log(total(sums))
        for at in range(0, states, LANES):
            best = splat(scores, -np.inf)
            for row in range(rows):
                best = maximum(load_whole(fused, row * room + at) - normalisers[1, row], best)
            store(result, frame * states + at, (frame + 1) * states, best)
    return result


@inlined
def _weigh(scores: Array, frame: int, exponents: Array, row: int, into: Array, target: int) -> None:
    """One frame under one row of exponents."""
    streams, frames, states = scores.shape
    end = target + states
    # Two at a time, as most models have two.
    for stream in range(0, streams, 2):
        other = min(stream + 1, streams - 1)
        one, two = (stream * frames + frame) * states - target, (other * frames + frame) * states - target
        of_one = splat(scores, exponents[row, stream])
        of_two = splat(scores, exponents[row, other] * (other > stream))
        for at in range(target, end, LANES):
            value = load(scores, one + at, one + end, 0) * of_one
            if stream:
                value = value + load(into, at, end, 0)
            store(into, at, end, fma(load(scores, two + at, two + end, 0), of_two, value))
