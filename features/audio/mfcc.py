"""MFCCs through python_speech_features, and the care that sound needs before and after."""

import math
from functools import cache, lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...base.arrays import Array
from ...base.moments import percentiles

# Sound is scaled to this deviation, which is a usual level for 16-bit samples.
LEVEL = 2000.0
DITHER = 0.5
SHORTEST_DIGITAL_SILENCE = 0.005
BACKGROUND_SECONDS = 0.03
# The quietest stretch counts as background if it is this far below the whole, in amplitude.
LOUDEST_BACKGROUND = 0.25
PRE_EMPHASIS = 0.97
LIFTER = 22
# So many frames' spectra stay in the processor's cache.
BLOCK = 100


def conditioned(samples: Array, rate: int, level: float = LEVEL, dither: float = DITHER) -> Array:
    """Prepare a sound for its logarithms: remove its offset, scale it to a standard level, and add dither.

    Digital silence would have a logarithm of minus infinity. It is filled with noise like the recording's own
    background, which the silence models know.
    """
    dead = _digital_silence(samples, rate)
    live = samples if dead is None else samples[~dead]
    hiss = np.float32(dither) * _hiss(1 << len(samples).bit_length())[: len(samples)]
    if not len(live) or (deviation := live.std()) == 0:
        return hiss
    offset, gain = live.mean(), level / deviation
    scaled = (samples - offset) * gain
    if dead is not None:
        scaled[dead] = _background((live - offset) * gain, int(dead.sum()), rate, level, dither)
    return scaled + hiss


def mfcc(
    samples: Array,
    rate: int,
    frame_rate: float,
    window: float,
    count: int,
    filters: int,
    pre_emphasis: float = PRE_EMPHASIS,
    lifter: int = LIFTER,
    c0: bool = False,
) -> Array:
    """Compute a sound's MFCCs, as (frames, count). Frame k starts at k / frame_rate seconds.

    The first column is the log energy, or c0 if that is asked for. These are python_speech_features' MFCCs
    with a Hamming window. Its own function builds the filters again on every call, and takes three times as
    long.
    """
    from scipy.fft import rfft

    length, step = math.floor(window * rate + 0.5), math.floor(rate / frame_rate + 0.5)
    size = 1 << (length - 1).bit_length()
    taper, bank, cosines = _tables(rate, length, size, count, filters, lifter, c0)
    emphasised = np.zeros(length + step * max(0, math.ceil((len(samples) - length) / step)), np.float32)
    emphasised[: len(samples)] = samples
    emphasised[1 : len(samples)] -= pre_emphasis * samples[:-1]
    windows = sliding_window_view(emphasised, length)[::step]
    energies = np.empty((len(windows), filters + 1), np.float32)
    padded = np.zeros((min(BLOCK, len(windows)), size), np.float32)
    for at in range(0, len(windows), BLOCK):
        block = windows[at : at + BLOCK]
        np.multiply(block, taper, out=padded[: len(block), :length])
        # The real and imaginary parts lie side by side, and each filter has its weights twice.
        parts = rfft(padded[: len(block)]).view(np.float32)
        np.matmul(np.square(parts, out=parts), bank, out=energies[at : at + BLOCK])
    return np.log(np.maximum(energies, np.finfo(float).eps)) @ cosines


@cache
def _tables(
    rate: int, length: int, size: int, count: int, filters: int, lifter: int, c0: bool
) -> tuple[Array, ...]:
    """Give the window; the mel filters, and one that sums all; and the matrix from their logs to cepstra."""
    from python_speech_features import get_filterbanks

    bank = np.vstack([get_filterbanks(filters, size, rate), np.ones(size // 2 + 1)]).T / size
    cosines = np.vstack([cepstral_transform(count, filters, lifter), np.zeros(count)])
    if not c0:
        cosines[:, 0] = np.eye(filters + 1)[-1]
    return tuple(table.astype(np.float32) for table in (np.hamming(length), bank.repeat(2, axis=0), cosines))


def cepstral_transform(count: int, filters: int, lifter: int) -> Array:
    """Give the liftered DCT (filters, count), from the filters' log powers to the cepstra, c0 first."""
    from python_speech_features import lifter as liftered
    from scipy.fft import dct

    return liftered(dct(np.eye(filters), norm="ortho")[:, :count], lifter)


@lru_cache(4)
def _hiss(length: int) -> Array:
    return np.random.default_rng(0).standard_normal(length, dtype=np.float32)


def balanced_mean(frames: Array, loudness: Array, loud_share: float) -> Array:
    """Give a point between the mean of an utterance's loud frames and that of its quiet frames.

    Unlike the plain mean, it stays the same however much silence surrounds the speech.
    frames: (frames, columns). loudness: (frames,). loud_share: the loud mean's weight. Returns (columns,).
    """
    loud = loudness > percentiles(loudness, (2, 98)).mean()
    if not (count := np.count_nonzero(loud)):
        return frames.mean(axis=0)
    weights = np.where(loud, loud_share / count, (1 - loud_share) / (len(loud) - count))
    return weights.astype(frames.dtype) @ frames


def _digital_silence(samples: Array, rate: int) -> Array | None:
    """Mark the runs of zeros, as (samples,) bool, or give None. A lossy codec's trace counts as zero."""
    trace = 1e-5 * max(samples.max(initial=0), -samples.min(initial=0))
    shortest = math.ceil(SHORTEST_DIGITAL_SILENCE * rate)
    if not (np.abs(samples[::shortest]) <= trace).any():
        return None
    edges = np.flatnonzero(np.diff(np.abs(samples) <= trace, prepend=False, append=False)).reshape(-1, 2)
    dead = np.zeros(len(samples), bool)
    for start, end in edges[edges[:, 1] - edges[:, 0] >= shortest]:
        dead[start:end] = True
    return dead if dead.any() else None


def _background(live: Array, length: int, rate: int, level: float, dither: float) -> Array:
    """Make noise with the spectrum of the sound's quietest tenth; or faint hiss, if none of it is quiet."""
    size = round(BACKGROUND_SECONDS * rate)
    noise = np.random.default_rng(1).standard_normal(length + size - 1)
    if len(live) >= size:
        windows = sliding_window_view(live, size)[:: size // 2]
        quietest = windows[np.argsort(windows.std(axis=1), kind="stable")[: len(windows) // 10 + 1]]
        if quietest.std() < LOUDEST_BACKGROUND * level:
            spectrum = np.sqrt((np.abs(np.fft.rfft(quietest * np.hanning(size))) ** 2).mean(axis=0))
            response = np.fft.fftshift(np.fft.irfft(spectrum, size)) * np.hanning(size)
            return np.convolve(noise, response * quietest.std() / (np.linalg.norm(response) + 1e-9), "valid")
    return 10 * dither * noise[:length]
