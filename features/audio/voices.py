"""Making a voice sound like another person's, for training copies (Jaitly and Hinton, 2013)."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...base.arrays import Array

# In seconds, at least.
WINDOW = 0.025
# In Hz: the spectrum is smoothed so far to each side, which hides the harmonics and leaves the formants.
SMOOTHING = 250
# Above this share of the band the warp eases off, so that the band keeps its upper edge.
KNEE = 0.8


def warped(samples: Array, rate: int, factor: float) -> Array:
    """Multiply the formants' frequencies by a factor, as a shorter or longer vocal tract would.

    Each window is filtered by the ratio of its warped spectral envelope to its own. So the pitch and the
    timing stay as they are, and the sound keeps in step with the lips.
    """
    from scipy.fft import irfft, rfft  # Slow to import.

    taper, smoothing = _tables(rate)
    half = len(taper) // 2
    spectra = rfft(sliding_window_view(np.pad(samples, (half, 2 * half)), 2 * half)[::half] * taper)
    envelopes = np.log(np.abs(spectra) ** 2 @ smoothing + 1e-12)

    knee = KNEE * half * min(factor, 1)
    sources = np.interp(np.arange(half + 1), [0, knee, half], [0, knee / factor, half])
    below = np.minimum(sources.astype(int), half - 1)
    share = (sources - below).astype(np.float32)
    moved = (1 - share) * envelopes[:, below] + share * envelopes[:, below + 1]

    windows = irfft(spectra * np.exp((moved - envelopes) / 2)) * taper
    return (windows[1:, :half] + windows[:-1, half:]).ravel()[: len(samples)]


@cache
def _tables(rate: int) -> tuple[Array, Array]:
    """Give a window whose squares add up to one at half overlap, and the matrix that smooths a spectrum."""
    size = 1 << (round(WINDOW * rate) - 1).bit_length()
    hertz = np.fft.rfftfreq(size, 1 / rate)
    triangles = np.maximum(1 - np.abs(hertz[:, None] - hertz) / SMOOTHING, 0)
    taper = np.sqrt(np.hanning(size + 1)[:-1])
    return taper.astype(np.float32), (triangles / triangles.sum(axis=0)).astype(np.float32)
