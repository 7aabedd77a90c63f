"""Restoring the peaks that an overdriven recording has lost (Janssen, Veldhuis and Vries, 1986).

Speech is well predicted from its last two milliseconds. So the clipped samples are given the values that
make the error of a linear predictor smallest.
"""

import numpy as np

from ...base.arrays import Array

# In seconds: the block that shares a predictor, and how far back that predictor looks.
BLOCK, MEMORY = 0.04, 0.002
# The first estimate of a peak is a spline through so many samples on each side of it.
SUPPORT = 4
# Large amplitudes are rarer than smaller ones. Where this many times as many samples lie in the top band as
# in the band below it, they have piled up against a limit.
BAND, PILE_UP = 0.15, 3
FEWEST_CLIPPED = 20
# Resampling and lossy coding leave ripples on a flat top, so samples from this share of the limit count.
NEAR_THE_LIMIT = 0.95


def clipped_samples(samples: Array) -> Array:
    """Find the samples that lie at a limit, upper or lower. Returns (samples,) bool."""
    clipped = np.zeros(len(samples), bool)
    for heights in (samples, -samples):
        tall = heights[heights > heights.max(initial=0) / 2]
        if len(tall) < FEWEST_CLIPPED:
            continue
        top = np.partition(tall, at := len(tall) * 19 // 20)[at]
        piled, both = tall[tall > (1 - BAND) * top], int((tall > (1 - 2 * BAND) * top).sum())
        if len(piled) >= max(FEWEST_CLIPPED, PILE_UP * (both - len(piled))):
            clipped |= heights > NEAR_THE_LIMIT * np.median(piled)
    return clipped


def declipped(samples: Array, rate: int) -> Array:
    """Estimate what the clipped samples were. Sound that is not clipped is returned as it is."""
    if not (clipped := clipped_samples(samples)).any():
        return samples
    from scipy.interpolate import CubicSpline  # Slow to import.

    block, order = round(BLOCK * rate), round(MEMORY * rate)
    sound, places = np.pad(samples.astype(float), 2 * block), np.flatnonzero(clipped) + 2 * block
    heard = sound.copy()

    def restore(unknown: Array, estimate: Array) -> None:
        """A clipped sample was at least as far from zero as it is heard."""
        signs = np.sign(heard[unknown])
        sound[unknown] = signs * np.maximum(signs * estimate, signs * heard[unknown])

    support = np.setdiff1d(places[:, None] + np.arange(-SUPPORT, SUPPORT + 1), places)
    restore(places, CubicSpline(support, sound[support])(places))
    for start in np.unique(places // block) * block:
        # The blocks overlap, so that a flat top across their edge is restored whole.
        first, after = np.searchsorted(places, [start - order, start + block + order])
        around, unknown = start - block // 2, places[first:after]
        restore(unknown, _most_predictable(sound[around : around + 2 * block], unknown - around, order))
    return sound[2 * block : -2 * block].astype(np.float32)


def _most_predictable(sound: Array, unknown: Array, order: int) -> Array:
    """Fit a predictor to the sound, and give the values at those places that minimise its squared error."""
    from scipy.fft import irfft, rfft  # Slow to import.
    from scipy.linalg import solve_toeplitz

    correlation = irfft(np.abs(rfft(sound * np.hanning(len(sound)), 2 * len(sound))) ** 2)[: order + 1]
    # A trace of white noise keeps the equations solvable for a pure tone.
    correlation[0] *= 1 + 1e-8
    error_filter = np.append(1, -solve_toeplitz(correlation[:-1], correlation[1:]))
    coupling = np.correlate(error_filter, error_filter, "full")
    slope = np.convolve(sound, coupling, "same")[unknown]
    curvature = np.append(coupling[order:], 0)[np.minimum(np.abs(unknown[:, None] - unknown), order + 1)]
    return sound[unknown] - np.linalg.solve(curvature, slope)
