"""Kernels from scores (streams, frames, states) to posteriors over the states, with a uniform prior."""

import math

import numpy as np

from ...base.arrays import Array
from .compiling import inlined, kernel
from .simd import LANES, exp, fma, largest, load, maximum, splat, store, total, where_greater

# Products of two smaller posteriors would be denormal in float32, which is slow and makes no difference.
LEAST_EXPONENT = -35.0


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
        _weigh(scores, frame, exponents, min(frame, len(exponents) - 1), fused, frame)
    return fused


@kernel
def largest_log_posterior(scores: Array, exponents: Array) -> Array:
    """(frames, states): each state's largest log posterior under any row of exponents."""
    frames, states = scores.shape[1:]
    result, fused = np.full((frames, states), -np.inf, scores.dtype), np.empty((1, states), scores.dtype)
    for frame in range(frames):
        for row in range(len(exponents)):
            _weigh(scores, frame, exponents, row, fused, 0)
            bests, sums = splat(scores, -np.inf), splat(scores, 0)
            for at in range(0, states, LANES):
                bests = maximum(load(fused, at, states, -np.inf), bests)
            best = largest(bests)
            for at in range(0, states, LANES):
                sums = sums + exp(maximum(load(fused, at, states, -np.inf) - best, LEAST_EXPONENT))
            normaliser, start, end = math.log(total(sums)), frame * states, (frame + 1) * states
            for at in range(0, states, LANES):
                own = load(fused, at, states, 0) - best - normaliser
                store(result, start + at, end, maximum(own, load(result, start + at, end, 0)))
    return result


@inlined
def _weigh(scores: Array, frame: int, exponents: Array, row: int, into: Array, into_row: int) -> None:
    """One frame under one row of exponents."""
    streams, frames, states = scores.shape
    target, end = into_row * states, (into_row + 1) * states
    for stream in range(streams):
        shift, exponent = (stream * frames + frame) * states - target, splat(scores, exponents[row, stream])
        for at in range(target, end, LANES):
            so_far = load(into, at, end, 0) if stream else splat(scores, 0)
            store(into, at, end, fma(load(scores, shift + at, shift + end, 0), exponent, so_far))
