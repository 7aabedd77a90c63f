"""A spectrogram of critical bands, equally spaced on the Bark scale."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...base.arrays import Array
from .mfcc import PRE_EMPHASIS

WINDOW_SECONDS = 0.032
LOWEST_CENTRE = 1.5
# In Bark below half the sampling rate, so that the top filter is whole.
TOP_MARGIN = 1.0


def to_bark(hertz: Array | float) -> Array:
    """Convert frequencies from Hz to Bark, by Traunmüller's formula. A critical band is one Bark wide."""
    return np.asarray(26.81 * hertz / (1960 + hertz) - 0.53)


def bark_filters(rate: int, size: int, bands: int) -> Array:
    """Give triangular filters for an FFT of this size, as (bands, size // 2 + 1).

    Each is one Bark wide at half its height.
    """
    centres = np.linspace(LOWEST_CENTRE, float(to_bark(rate / 2)) - TOP_MARGIN, bands)
    return np.maximum(0, 1 - np.abs(to_bark(np.fft.rfftfreq(size, 1 / rate)) - centres[:, None]))


def bark_spectrogram(samples: Array, rate: int, times: Array, bands: int) -> Array:
    """Compute the log energy in each critical band, as (times, bands), in windows centred on the times.

    A time beyond either end of the sound gets the window at that end.
    """
    length = round(WINDOW_SECONDS * rate)
    size = 1 << (length - 1).bit_length()
    samples = np.append(samples[:1], samples[1:] - PRE_EMPHASIS * samples[:-1])
    windows = sliding_window_view(np.pad(samples, (0, max(0, length - len(samples)))), length)
    starts = np.clip(np.round(times * rate - length / 2).astype(int), 0, len(windows) - 1)
    power = np.abs(np.fft.rfft(windows[starts] * np.hamming(length), size)) ** 2
    return np.log(power @ bark_filters(rate, size, bands).T + 1e-10).astype(np.float32)
