"""A sound's power in mel bands, without logarithms, so that the powers of two sounds can be added."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...base.arrays import Array

# In seconds, and in Hz.
WINDOW, HIGHEST = 0.025, 8000


def mel_powers(samples: Array, rate: int, times: Array, bands: int) -> Array:
    """Give the power (times, bands) in windows that are centred on these times, in seconds.

    The bands' filters add up to one, so a frame's sum is proportional to the sound's power.
    """
    from scipy.fft import rfft  # Slow to import.

    taper, size, filters = _tables(rate, bands)
    padded = np.pad(samples.astype(np.float32), (len(taper) // 2, len(taper)))
    starts = np.rint(times * rate).astype(int).clip(0, len(samples))
    spectra = rfft(sliding_window_view(padded, len(taper))[starts] * taper, size)
    return (spectra.real**2 + spectra.imag**2) @ filters


def band_centres(rate: int, bands: int) -> Array:
    """Give the frequencies (bands,) at which the filters peak, in Hz."""
    return _corners(rate, bands)[1:-1]


def _corners(rate: int, bands: int) -> Array:
    return 700 * np.expm1(np.linspace(0, np.log1p(min(rate / 2, HIGHEST) / 700), bands + 2))


@cache
def _tables(rate: int, bands: int) -> tuple[Array, int, Array]:
    """Give the window, the size of its transform, and the triangular filters (frequencies, bands)."""
    length, corners = round(WINDOW * rate), _corners(rate, bands)
    size = 1 << (length - 1).bit_length()
    hertz = np.fft.rfftfreq(size, 1 / rate)
    filters = [np.interp(hertz, corners[band : band + 3], [0, 1, 0]) for band in range(bands)]
    return np.hanning(length).astype(np.float32), size, np.array(filters, np.float32).T
