"""What a noise and a channel do to Gaussians over cepstra (Moreno 1996; Acero et al. 2000).

In each filter, with speech x, channel h and noise n as log powers, we hear
y = log(exp(p (x + h)) + exp(p n)) / p. With p = 1 the powers add. A smaller p rounds the corner where speech
and noise are equal, and so stands in for their random phases and for the spread within a Gaussian.
"""

from typing import NamedTuple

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
    splat,
    store,
    store_whole,
)

# A smaller share makes no difference, and its products would be denormal in float32, which is slow.
LEAST_EXPONENT = -14.0


class Diagonal(NamedTuple):
    """A mixture of Gaussians with diagonal covariances, over cepstra and their derivatives.

    means, variances: (orders, cepstra, gaussians) float32, the statics and then each derivative.
    """

    means: Array
    variances: Array
    log_weights: Array

    def statics(self) -> "Diagonal":
        """Give the same mixture without the derivatives."""
        return Diagonal(self.means[:1], self.variances[:1], self.log_weights)

    def coefficients(self, centre: Array | None = None) -> tuple[Array, Array]:
        """Give the coefficients (gaussians, 2 columns + 1) of [x * x, x, 1] in the weighted log densities.

        x is a frame less the centre (columns,). Also returns each density at its own mean, (gaussians,).
        """
        columns = self.means.size // len(self.log_weights)
        return _coefficients(*self, np.zeros(columns, np.float32) if centre is None else centre)


class Noise(NamedTuple):
    """A noise as one Gaussian. mean: (cepstra,), as its derivatives have mean 0. variances: (orders,
    cepstra).
    """

    mean: Array
    variances: Array


class Mismatch:
    """The mismatch function, which turns Gaussians of clean speech into those of noisy speech.

    transform: (filters, cepstra), from log powers to cepstra. floor: (orders, cepstra) of variances.
    """

    def __init__(self, transform: Array, power: float, floor: Array) -> None:
        self.to_cepstra, self.to_filters = (
            transform.T.astype(np.float32),
            np.linalg.pinv(transform).T.astype(np.float32),
        )
        self.power, self.floor = power, floor.astype(np.float32)
        # Row (i, o): how cepstrum i reaches cepstrum o through each filter.
        routes = (self.to_filters.T[:, None] * self.to_cepstra).reshape(-1, len(transform))
        self._tables = tuple(
            map(np.ascontiguousarray, (self.to_filters, self.to_cepstra, routes, self.floor))
        )

    def __call__(self, clean: Diagonal, noise: Noise, channel: Array) -> tuple[Diagonal, Array]:
        """Compute the noisy Gaussians, and the slopes dy_o / dn_i (i, o, gaussians). dy / dx is 1 - slope."""
        noise_mean, noise_variances, channel = (
            np.ascontiguousarray(v, np.float32) for v in (*noise, channel)
        )
        means, variances, slopes = _mismatch(
            *clean[:2], noise_mean, noise_variances, channel, self._tables, self.power
        )
        return Diagonal(means, variances, clean.log_weights), slopes


@kernel
def _mismatch(
    means: Array,
    variances: Array,
    noise_mean: Array,
    noise_variances: Array,
    channel: Array,
    tables: tuple[Array, ...],
    power: float,
) -> tuple[Array, Array, Array]:
    """LANES Gaussians at a time. Each working array is a row of vectors, one for each cepstrum or filter."""
    to_filters, to_cepstra, routes, floor = tables
    (orders, cepstra, count), filters = means.shape, len(to_filters)
    new_means, new_variances = np.empty(means.shape, np.float32), np.empty(means.shape, np.float32)
    slopes, zero = np.empty((cepstra, cepstra, count), np.float32), splat(means, 0)
    given, found, slope = _vectors(cepstra), _vectors(cepstra), _vectors(cepstra * cepstra)
    spectrum, noises_share = _vectors(filters), _vectors(filters)
    for first in range(0, count, LANES):
        for order in range(orders):
            for c in range(cepstra):
                own = _take(means, order * cepstra + c, first)
                store_whole(given, c * LANES, own if order else zero + (noise_mean[c] - channel[c]) - own)
            _times(to_filters, given, spectrum)
            for at in range(0, filters * LANES, LANES):
                if order:
                    passed = splat(means, 1) - load_whole(noises_share, at)
                    store_whole(spectrum, at, load_whole(spectrum, at) * passed)
                else:
                    excess = load_whole(spectrum, at) * power
                    above = maximum(excess, 0)
                    raised = above + log(exp(maximum(excess - above - above, LEAST_EXPONENT)) + 1)
                    store_whole(noises_share, at, exp(maximum(excess - raised, LEAST_EXPONENT)))
                    store_whole(spectrum, at, raised * (1 / power))
            _times(to_cepstra, spectrum, found)
            for c in range(cepstra):
                speech = zero if order else _take(means, c, first) + channel[c]
                _put(new_means, order * cepstra + c, first, speech + load_whole(found, c * LANES))

        _times(routes, noises_share, slope)
        for row in range(cepstra * cepstra):
            _put(slopes, row, first, load_whole(slope, row * LANES))
        for order in range(orders):
            for c in range(cepstra):
                both = _take(variances, order * cepstra + c, first) + noise_variances[order, c]
                store_whole(given, c * LANES, both)
            for c in range(cepstra):
                # The squares of both Jacobians are the same but on the diagonal.
                diagonal = load_whole(slope, (c * cepstra + c) * LANES)
                variance = _take(variances, order * cepstra + c, first) * (splat(means, 1) - diagonal * 2)
                for source in range(cepstra):
                    own = load_whole(slope, (source * cepstra + c) * LANES)
                    variance = fma(own * own, load_whole(given, source * LANES), variance)
                _put(new_variances, order * cepstra + c, first, maximum(variance, floor[order, c]))
    return new_means, new_variances, slopes


@kernel
def _coefficients(means: Array, variances: Array, log_weights: Array, centre: Array) -> tuple[Array, Array]:
    columns, count = len(centre), len(log_weights)
    found, heights = np.empty((count, 2 * columns + 1), np.float32), np.empty(count, np.float32)
    terms = _vectors(2 * columns + 1)
    for first in range(0, count, LANES):
        height, distance = load(log_weights, first, count, 0), splat(means, 0)
        for column in range(columns):
            mean, variance = _take(means, column, first) - centre[column], _take(variances, column, first)
            precision = splat(means, 1) / variance
            store_whole(terms, column * LANES, precision * -0.5)
            store_whole(terms, (columns + column) * LANES, mean * precision)
            height, distance = (
                fma(log(variance * (2 * np.pi)), -0.5, height),
                fma(mean * mean, precision, distance),
            )
        store_whole(terms, 2 * columns * LANES, fma(distance, -0.5, height))
        store(heights, first, count, height)
        for lane in range(np.uint64(min(LANES, count - first))):
            row = found[first + np.int64(lane)]
            for column in range(np.uint64(len(row))):
                row[column] = terms[column * np.uint64(LANES) + lane]
    return found, heights


@kernel
def _vectors(count: int) -> Array:
    return aligned(np.empty(count * LANES + LINE, np.float32))


@inlined
def _take(values: Array, row: int, first: int) -> Array:
    return load(values, row * values.shape[2] + first, (row + 1) * values.shape[2], 1)


@inlined
def _put(values: Array, row: int, first: int, vector: Array) -> None:
    store(values, row * values.shape[2] + first, (row + 1) * values.shape[2], vector)


@inlined
def _times(matrix: Array, vectors: Array, into: Array) -> None:
    """Four rows at a time, as each sum waits for its last term."""
    last = len(matrix) - 1
    for row in range(0, len(matrix), 4):
        r0, r1, r2, r3 = row, min(row + 1, last), min(row + 2, last), min(row + 3, last)
        m0, m1, m2, m3 = matrix[r0], matrix[r1], matrix[r2], matrix[r3]
        s0 = s1 = s2 = s3 = splat(vectors, 0)
        for column in range(np.uint64(len(m0))):
            own = load_whole(vectors, np.int64(column) * LANES)
            s0, s1 = fma(own, m0[column], s0), fma(own, m1[column], s1)
            s2, s3 = fma(own, m2[column], s2), fma(own, m3[column], s3)
        for place, sums in ((r0, s0), (r1, s1), (r2, s2), (r3, s3)):
            store_whole(into, place * LANES, sums)
