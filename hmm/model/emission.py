"""Log densities of one stream's Gaussian mixtures: [x * x, x, 1] times a matrix of coefficients."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ...base.arrays import Array
from ..kernels.compiling import inlined, kernel
from ..kernels.simd import (
    LANES,
    LINE,
    aligned,
    exp,
    fma,
    load,
    load_whole,
    log,
    maximum,
    splat,
    store,
    store_whole,
)
from .parameters import Mixture

# The product's terms cancel. Up to this size of term, float32 keeps a score within about 0.002.
LARGEST_FLOAT32_TERM = 3e4
LOG_ZERO = -1e30
NEGLIGIBLE_GAP = -40.0
# The product is taken for so many states and frames at a time.
TILE_STATES, TILE_FRAMES = 2 * LANES, 6


class Emissions:
    """One stream of every state. State k has rows first[k] to first[k + 1] of `coefficients`.

    A Gaussian that several states share has a row for each.
    """

    def __init__(self, mixtures: Sequence[Mixture]) -> None:
        self.mixtures = mixtures
        self.gaussians = [gaussian for mixture in mixtures for gaussian in mixture.gaussians]
        self.first = np.cumsum([0, *(len(mixture.gaussians) for mixture in mixtures)])

        means = np.array([gaussian.mean.values for gaussian in self.gaussians], dtype=np.float64)
        variances = np.array([gaussian.variance.values for gaussian in self.gaussians], dtype=np.float64)
        weights = np.concatenate([mixture.weights for mixture in mixtures])
        self.centre = means.mean(axis=0).astype(np.float32)
        means -= self.centre

        distances = (means * means / variances).sum(axis=1)
        log_weights = np.log(weights, out=np.full(len(weights), LOG_ZERO), where=weights > 0)
        heights = log_weights - 0.5 * np.log(2 * np.pi * variances).sum(axis=1)
        # No frame scores higher in a state than this, which has all its components' means at once.
        self.peaks = np.logaddexp.reduceat(heights, self.first[:-1])
        constants = heights - 0.5 * distances
        self.coefficients = np.column_stack([-0.5 / variances, means / variances, constants])
        self.suits_float32 = distances.max() < LARGEST_FLOAT32_TERM

    def expand(self, frames: Array) -> Array:
        """(frames, 2 * width + 1): [x * x, x, 1], where x is a frame less the centre."""
        dtype = self.coefficients.dtype
        expanded = np.empty((len(frames), self.coefficients.shape[1]), dtype)
        _expand(np.ascontiguousarray(frames, dtype), self.centre.astype(dtype, copy=False), expanded)
        return expanded

    def score(
        self,
        expanded: Array,
        states: Array | None = None,
        into: Array | None = None,
        exponent: Any = 1.0,
        adds: bool = False,
    ) -> Array:
        """(frames, states) log densities of the given states, or of all.

        They are multiplied by the exponent, which may vary by state, and perhaps added to `into`.
        """
        count = len(self.mixtures if states is None else states)
        if into is None:
            into = np.empty((len(expanded), count), expanded.dtype)
        tiles = self._all_tiles if states is None else _tiles(self.coefficients, self.first, states)
        exponents = np.empty(count, into.dtype)
        exponents[:] = exponent
        _score(expanded, *tiles, into, exponents, adds)
        return into

    @cached_property
    def _all_tiles(self) -> tuple[Array, Array]:
        return _tiles(self.coefficients, self.first, np.arange(len(self.mixtures), dtype=np.int32))


def in_float32(scores: Array) -> Array:
    """Tiny variances need float64 only for the product. One type spares compiling the search twice."""
    return scores if scores.dtype == np.float32 else scores.clip(LOG_ZERO, -LOG_ZERO).astype(np.float32)


@kernel
def _expand(frames: Array, centre: Array, into: Array) -> None:
    width = len(centre)
    for frame in range(len(frames)):
        source, target = frame * width, frame * into.shape[1]
        for at in range(0, width, LANES):
            x = load(frames, source + at, source + width, 0) - load(centre, at, width, 0)
            store(into, target + at, target + width, x * x)
            store(into, target + width + at, target + 2 * width, x)
        into[frame, 2 * width] = 1


@kernel
def _tiles(coefficients: Array, first: Array, states: Array) -> tuple[Array, Array]:
    """(layers, columns, TILE_STATES), and each tile's first layer. Its layer k has the k-th components."""
    count, columns = -(-len(states) // TILE_STATES), coefficients.shape[1]
    first_layer = np.empty(count + 1, np.int64)
    first_layer[0] = 0
    for tile in range(count):
        depth = 0
        for place in range(tile * TILE_STATES, min((tile + 1) * TILE_STATES, len(states))):
            depth = max(depth, first[states[place] + 1] - first[states[place]])
        first_layer[tile + 1] = first_layer[tile] + depth
    size = first_layer[count] * columns * TILE_STATES
    layers = aligned(np.empty(size + LINE, coefficients.dtype))[:size].reshape(-1, columns, TILE_STATES)
    for place in range(count * TILE_STATES):
        tile, lane, state = place // TILE_STATES, place % TILE_STATES, states[min(place, len(states) - 1)]
        for layer in range(first_layer[tile], first_layer[tile + 1]):
            row = first[state] + layer - first_layer[tile]
            source, target = np.uint64(min(row, first[state + 1] - 1)), np.uint64(layer)
            for column in range(np.uint64(columns)):
                layers[target, column, np.uint64(lane)] = coefficients[source, column]
            if row >= first[state + 1]:
                layers[layer, columns - 1, lane] = LOG_ZERO
    return layers, first_layer


@kernel
def _score(
    expanded: Array,
    layers: Array,
    first_layer: Array,
    into: Array,
    exponents: Array | None = None,
    adds: bool = False,
) -> None:
    frames, states, size = len(expanded), into.shape[1], TILE_FRAMES * TILE_STATES
    products = aligned(np.empty(len(layers) * size + LINE, expanded.dtype))
    for tile in range(len(first_layer) - 1):
        depth = first_layer[tile + 1] - first_layer[tile]
        for frame in range(0, frames, TILE_FRAMES):
            for k in range(depth):
                _multiply(expanded, frame, layers, first_layer[tile] + k, products, k * size)
            for at in range(0, min(TILE_FRAMES, frames - frame) * TILE_STATES, LANES):
                best = load_whole(products, at)
                if depth > 1:
                    for k in range(1, depth):
                        best = maximum(load_whole(products, k * size + at), best)
                    odds = splat(expanded, 0)
                    for k in range(depth):
                        odds = odds + exp(maximum(load_whole(products, k * size + at) - best, NEGLIGIBLE_GAP))
                    best = best + log(odds)
                row, state = (frame + at // TILE_STATES) * states, tile * TILE_STATES + at % TILE_STATES
                if exponents is not None:
                    best = best * load(exponents, state, states, 0)
                if adds:
                    best = best + load(into, row + state, row + states, 0)
                store(into, row + state, row + states, best)


@inlined
def _multiply(expanded: Array, frame: int, layers: Array, layer: int, products: Array, place: int) -> None:
    """One tile, spelled out so that its twelve sums stay in registers."""
    last, at = len(expanded) - 1, layer * expanded.shape[1] * TILE_STATES
    f0, f1, f2 = np.uint64(frame), np.uint64(min(frame + 1, last)), np.uint64(min(frame + 2, last))
    f3, f4 = np.uint64(min(frame + 3, last)), np.uint64(min(frame + 4, last))
    f5 = np.uint64(min(frame + 5, last))
    a0 = a1 = a2 = a3 = a4 = a5 = b0 = b1 = b2 = b3 = b4 = b5 = splat(expanded, 0)
    for column in range(np.uint64(expanded.shape[1])):
        a, b = load_whole(layers, at), load_whole(layers, at + LANES)
        a0, b0 = fma(a, expanded[f0, column], a0), fma(b, expanded[f0, column], b0)
        a1, b1 = fma(a, expanded[f1, column], a1), fma(b, expanded[f1, column], b1)
        a2, b2 = fma(a, expanded[f2, column], a2), fma(b, expanded[f2, column], b2)
        a3, b3 = fma(a, expanded[f3, column], a3), fma(b, expanded[f3, column], b3)
        a4, b4 = fma(a, expanded[f4, column], a4), fma(b, expanded[f4, column], b4)
        a5, b5 = fma(a, expanded[f5, column], a5), fma(b, expanded[f5, column], b5)
        at += TILE_STATES
    for part in (a0, b0, a1, b1, a2, b2, a3, b3, a4, b4, a5, b5):
        store_whole(products, place, part)
        place += LANES
