"""MFCCs through python_speech_features, and the care that sound needs before and after."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..base.arrays import Array

# Sound is scaled to this deviation, which is a usual level for 16-bit samples.
LEVEL = 2000.0
DITHER = 0.5
SHORTEST_DIGITAL_SILENCE = 0.005
BACKGROUND_SECONDS = 0.03
# The quietest stretch counts as background if it is this far below the whole, in amplitude.
LOUDEST_BACKGROUND = 0.25


def conditioned(samples: Array, rate: int) -> Array:
    """At a standard level, without offset, and with no stretch whose logarithm is minus infinity.

    Digital silence is filled with the recording's own background, which silence models know.
    """
    dead = _digital_silence(samples, rate)
    live = samples[~dead] if dead.any() else samples
    random = np.random.default_rng(0)
    dither = DITHER * random.standard_normal(len(samples), dtype=np.float32)
    if not len(live) or live.std() == 0:
        return dither
    offset, gain = live.mean(), LEVEL / live.std()
    scaled = (samples - offset) * gain
    if dead.any():
        scaled[dead] = _background((live - offset) * gain, int(dead.sum()), rate, random)
    return scaled + dither


def mfcc(samples: Array, rate: int, frame_rate: float, window: float, count: int, filters: int) -> Array:
    """(frames, count), the first column being the log energy. Frame k starts at k / frame_rate."""
    from python_speech_features import mfcc as cepstra  # It imports much of scipy.

    size = 1 << (round(window * rate) - 1).bit_length()
    return cepstra(samples, rate, window, 1 / frame_rate, count, filters, size, winfunc=np.hamming)


def balanced_mean(frames: Array, loudness: Array) -> Array:
    """Midway between the means of the loud and the quiet frames.

    Unlike the plain mean, it stays the same however much silence surrounds the speech.
    """
    loud = loudness > np.percentile(loudness, [2, 98]).mean()
    if not loud.any():
        return frames.mean(axis=0)
    return (frames[loud].mean(axis=0) + frames[~loud].mean(axis=0)) / 2


def _digital_silence(samples: Array, rate: int) -> Array:
    """(samples,) bool. Lossy codecs leave a trace in place of zeros, so the test is for near zero."""
    quiet = np.abs(samples) <= 1e-5 * np.abs(samples).max(initial=0)
    edges = np.flatnonzero(np.diff(quiet, prepend=False, append=False)).reshape(-1, 2)
    dead = np.zeros(len(samples), bool)
    for start, end in edges[edges[:, 1] - edges[:, 0] >= SHORTEST_DIGITAL_SILENCE * rate]:
        dead[start:end] = True
    return dead


def _background(live: Array, length: int, rate: int, random: np.random.Generator) -> Array:
    """Noise with the spectrum of the quietest tenth of the sound; faint hiss if none of it is quiet."""
    size = round(BACKGROUND_SECONDS * rate)
    noise = random.standard_normal(length + size - 1)
    if len(live) >= size:
        windows = sliding_window_view(live, size)[:: size // 2]
        quietest = windows[np.argsort(windows.std(axis=1), kind="stable")[: len(windows) // 10 + 1]]
        if quietest.std() < LOUDEST_BACKGROUND * LEVEL:
            spectrum = np.sqrt((np.abs(np.fft.rfft(quietest * np.hanning(size))) ** 2).mean(axis=0))
            response = np.fft.fftshift(np.fft.irfft(spectrum, size)) * np.hanning(size)
            return np.convolve(noise, response * quietest.std() / (np.linalg.norm(response) + 1e-9), "valid")
    return 10 * DITHER * noise[:length]
