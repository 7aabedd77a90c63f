"""All-pole models by the autocorrelation method, and the auditory spectrum of PLP (Hermansky, 1990)."""

import numpy as np

from ...base.arrays import Array


def correlations(frames: Array, order: int) -> Array:
    """Compute the autocorrelation of each window (frames, samples), as (frames, order + 1) from lag 0."""
    lags = [
        np.einsum("ft,ft->f", frames[:, lag:], frames[:, : max(frames.shape[1] - lag, 0)])
        for lag in range(order + 1)
    ]
    return np.column_stack(lags)


def auditory_correlations(channels: Array, centres: Array, compression: float, order: int) -> Array:
    """Compute PLP's autocorrelations (frames, order + 1) from the outputs of a filter bank.

    The outputs (frames, channels) are first weighted and compressed as the ear does. centres: the filters',
    in Hz.
    """
    squares = centres**2
    equal_loudness = (squares / (squares + 1.6e5)) ** 2 * (squares + 1.44e6) / (squares + 9.61e6)
    spectrum = np.pad((channels * equal_loudness) ** compression, ((0, 0), (1, 1)), "edge")
    points = 2 * (spectrum.shape[1] - 1)
    return np.fft.irfft(spectrum, points)[:, np.arange(order + 1) % points]


def predictor(correlations: Array) -> tuple[Array, Array, Array]:
    """Fit a linear predictor to each frame's autocorrelations, by Durbin's recursion.

    Returns the coefficients a of 1 + a1/z + ... and the reflection coefficients, both (frames, order), and
    the prediction error (frames,).
    """
    order, error = correlations.shape[1] - 1, correlations[:, 0].copy()
    coefficients, reflections = np.zeros((2, len(correlations), order))
    for i in range(order):
        left = correlations[:, i + 1] + np.einsum("fj,fj->f", coefficients[:, :i], correlations[:, i:0:-1])
        reflections[:, i] = k = np.divide(left, error, out=np.zeros(len(error)), where=error > 0)
        coefficients[:, :i] -= k[:, None] * coefficients[:, :i][:, ::-1]
        coefficients[:, i] = -k
        error *= 1 - k * k
    return coefficients, reflections, np.maximum(error, np.finfo(np.float32).tiny)


def prediction_cepstra(coefficients: Array, count: int) -> Array:
    """Convert predictors' coefficients to cepstra, as (frames, count), starting from c1."""
    a = np.pad(coefficients, ((0, 0), (0, max(count - coefficients.shape[1], 0))))
    cepstra = np.zeros((len(a), count))
    for n in range(count):
        earlier = np.einsum("fj,fj,j->f", a[:, :n][:, ::-1], cepstra[:, :n], np.arange(1, n + 1))
        cepstra[:, n] = -a[:, n] - earlier / (n + 1)
    return cepstra
