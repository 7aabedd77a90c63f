"""The passes of `agreement` over all scores or posteriors (streams, frames, states)."""

import numpy as np

from ....base.arrays import Array
from ....hmm.kernels.compiling import kernel
from ....hmm.kernels.simd import LANES, fma, load, load_whole, splat, store, total


@kernel
def same_state(posterior: Array, first: int, other: int, stride: int, reach: int) -> Array:
    """(frames / stride, 2 reach + 1): the probability that two streams name one state.

    The other is taken from `reach` strides later to as many earlier. Its first or last frame is held.
    """
    _, frames, states = posterior.shape
    count, whole = -(-frames // stride), states // LANES * LANES
    found = np.empty((count, 2 * reach + 1), posterior.dtype)
    for at in range(count):
        own = (first * frames + at * stride) * states
        rest = load(posterior, own + whole, own + states, 0)
        for shift in range(2 * reach + 1):
            theirs = (other * frames + min(max(at + reach - shift, 0), count - 1) * stride) * states
            sums = rest * load(posterior, theirs + whole, theirs + states, 0)
            for state in range(0, whole, LANES):
                sums = fma(load_whole(posterior, own + state), load_whole(posterior, theirs + state), sums)
            found[at, shift] = total(sums)
    return found


@kernel
def change(scores: Array, best: Array, stride: int) -> Array:
    """(frames, streams): how far every so many states' scores move to the next frame, against the best."""
    streams, frames, states = scores.shape
    found = np.empty((frames, streams), scores.dtype)
    for stream in range(streams):
        for frame in range(frames):
            other = frame + 1 if frame + 1 < frames else max(frame - 1, 0)
            now, then, moved = scores[stream, frame], scores[stream, other], 0.0
            for state in range(np.uint64(0), np.uint64(states), np.uint64(stride)):
                moved += abs((then[state] - best[stream, other]) - (now[state] - best[stream, frame]))
            found[frame, stream] = moved / -(-states // stride)
    return found


@kernel
def cell_sums(values: Array, cell: int) -> Array:
    """(cells, streams, states): the sums over so many frames at a time."""
    streams, frames, states = values.shape
    sums = np.empty((-(-frames // cell), streams, states), values.dtype)
    for stream in range(streams):
        for frame in range(frames):
            start = (frame // cell * streams + stream) * states
            shift, end = (stream * frames + frame) * states - start, start + states
            for at in range(start, end, LANES):
                so_far = load(sums, at, end, 0) if frame % cell else splat(sums, 0)
                store(sums, at, end, so_far + load(values, shift + at, shift + end, 0))
    return sums


@kernel
def less_by_cell(scores: Array, by_cell: Array, cell: int) -> Array:
    """The scores, less their cell's (cells, streams, states)."""
    streams, frames, states = scores.shape
    result = np.empty(scores.shape, scores.dtype)
    for stream in range(streams):
        for frame in range(frames):
            start = (stream * frames + frame) * states
            shift, end = (frame // cell * streams + stream) * states - start, start + states
            for at in range(start, end, LANES):
                store(result, at, end, load(scores, at, end, 0) - load(by_cell, shift + at, shift + end, 0))
    return result
