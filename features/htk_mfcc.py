"""Mel cepstra and filter banks with the numbers that HTK's HCopy gives."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..base.arrays import Array
from ..base.errors import AvfuseError
from .deltas import deltas

TICKS_PER_SECOND = 1e7
FRAMES_PER_BLOCK = 1024
MOST_CHANNELS = 1000
LONGEST_WINDOW = 1 << 15
# HTK's logarithm of zero, which digital silence gets as its energy.
LOG_ZERO = -1e10


@dataclass(frozen=True)
class HtkCoding:
    """HTK's settings under HTK's names, with its defaults. Times are in 100 ns, frequencies in Hz.

    The first five spell TARGETKIND: MFCC_0_D_A_Z is c0=True, derivatives=2, zero_mean=True.
    HTK has no default for TARGETRATE. A negative lofreq or hifreq leaves that edge open.
    """

    base: Literal["MFCC", "FBANK", "MELSPEC"] = "MFCC"
    c0: bool = False
    energy: bool = False
    derivatives: int = 0
    zero_mean: bool = False
    targetrate: float = 100_000.0
    windowsize: float = 256_000.0
    zmeansource: bool = False
    preemcoef: float = 0.97
    usehamming: bool = True
    usepower: bool = False
    numchans: int = 20
    lofreq: float = -1.0
    hifreq: float = -1.0
    numceps: int = 12
    ceplifter: int = 22
    rawenergy: bool = True
    enormalise: bool = True
    escale: float = 0.1
    silfloor: float = 50.0
    deltawindow: int = 2
    accwindow: int = 2
    thirdwindow: int = 2

    @property
    def derivative_windows(self) -> tuple[int, ...]:
        return (self.deltawindow, self.accwindow, self.thirdwindow)[: self.derivatives]


def htk_features(samples: Array, rate: float, coding: HtkCoding) -> Array:
    """(frames, width) float32 of mono samples on the int16 scale, at `rate` Hz. No frame is partial.

    Columns: the cepstra or channels, c0, the log energy; then each order of derivative of them all.
    """
    period = TICKS_PER_SECOND / rate
    window, shift = int(coding.windowsize / period), int(coding.targetrate / period)
    _check(coding, window, shift, rate)
    windows = (
        sliding_window_view(samples, window)[::shift] if len(samples) >= window else np.empty((0, window))
    )
    fft_size = 1 << (window - 1).bit_length()
    filters = _mel_filters(coding, fft_size, int(period))
    blocks = np.split(windows, range(FRAMES_PER_BLOCK, len(windows), FRAMES_PER_BLOCK))
    statics = np.concatenate([_statics(block, coding, fft_size, filters) for block in blocks])

    if coding.energy and coding.enormalise and len(statics):
        statics[:, -1] = _normalised_energy(statics[:, -1], coding)
    if coding.zero_mean and len(statics):
        spectral = statics[:, : statics.shape[1] - coding.energy]
        spectral -= spectral.mean(axis=0)
    return with_derivatives(statics, coding.derivative_windows).astype(np.float32)


def _normalised_energy(log_energy: Array, coding: HtkCoding) -> Array:
    """The loudest frame gets 1, and none lies more than `silfloor` dB below it."""
    below_peak = np.minimum(log_energy.max() - log_energy, coding.silfloor * math.log(10) / 10)
    return 1 - coding.escale * below_peak


def with_derivatives(statics: Array, windows: Sequence[int]) -> Array:
    """The columns, then one more order of derivative for each window."""
    orders = [statics]
    for window in windows:
        orders.append(deltas(orders[-1], window))
    return np.hstack(orders)


def _check(coding: HtkCoding, window: int, shift: int, rate: float) -> None:
    if not 2 <= window <= LONGEST_WINDOW or shift < 1 or rate > TICKS_PER_SECOND:
        raise AvfuseError(
            f"at {rate:g} Hz, WINDOWSIZE is {window} samples and TARGETRATE {shift}.\nBoth are in units of "
            f"100 ns (25 ms is 250000), and a window holds 2 to {LONGEST_WINDOW} samples."
        )
    if not 2 <= coding.numchans <= MOST_CHANNELS or (
        coding.base == "MFCC" and not 1 <= coding.numceps <= coding.numchans
    ):
        raise AvfuseError(
            f"NUMCHANS is {coding.numchans} and NUMCEPS {coding.numceps}.\n"
            f"Use 2 to {MOST_CHANNELS} channels, and no more cepstra than channels."
        )
    if not max(coding.lofreq, 0) < (coding.hifreq if coding.hifreq >= 0 else rate / 2) <= rate / 2:
        raise AvfuseError(
            f"LOFREQ is {coding.lofreq:g} and HIFREQ {coding.hifreq:g}.\n"
            f"Give a band below {rate / 2:g} Hz, which is half the sampling rate."
        )


def _mel(hertz: Array | float) -> Array:
    return 1127 * np.log1p(np.divide(hertz, 700))


def _mel_filters(coding: HtkCoding, fft_size: int, whole_period: int) -> Array:
    """(bins, channels). HTK spaces the bins by the sample period cut to whole 100 ns units."""
    spacing = TICKS_PER_SECOND / (whole_period * fft_size)
    bins = np.arange(fft_size // 2 + 1)
    low, high = max(coding.lofreq, 0), coding.hifreq if coding.hifreq >= 0 else bins[-1] * spacing
    last = min(int(high / spacing - 0.5), bins[-1] - 1)
    used = (bins >= int(low / spacing + 1.5)) & (bins <= last)
    in_channels = (_mel(bins * spacing) - _mel(low)) * (coding.numchans + 1) / (_mel(high) - _mel(low))
    triangles = 1 - np.abs(in_channels[:, None] - np.arange(1, coding.numchans + 1))
    return triangles.clip(min=0) * used[:, None]


def _statics(windows: Array, coding: HtkCoding, fft_size: int, filters: Array) -> Array:
    raw = windows.astype(np.float64)
    if coding.zmeansource:
        raw -= raw.mean(axis=1, keepdims=True)
    shaped = raw - coding.preemcoef * np.hstack([raw[:, :1], raw[:, :-1]])
    if coding.usehamming:
        shaped *= np.hamming(shaped.shape[1])
    spectrum = np.abs(np.fft.rfft(shaped, fft_size))
    channels = (spectrum**2 if coding.usepower else spectrum) @ filters
    log_channels = np.log(channels.clip(min=1.0))

    if coding.base == "MFCC":
        columns = [cepstra(log_channels, np.arange(1, coding.numceps + 1), coding.ceplifter)]
    else:
        columns = [log_channels if coding.base == "FBANK" else channels]
    if coding.c0:
        columns.append(cepstra(log_channels, np.zeros(1), 0))
    if coding.energy:
        power = np.square(raw if coding.rawenergy else shaped).sum(axis=1, keepdims=True)
        columns.append(np.log(power, out=np.full_like(power, LOG_ZERO), where=power > 0))
    return np.hstack(columns)


def cepstra(log_channels: Array, orders: Array, lifter: int) -> Array:
    """(frames, orders): the liftered cosine transform of (frames, channels)."""
    count = log_channels.shape[1]
    cosines = math.sqrt(2 / count) * np.cos(np.pi / count * np.outer(np.arange(count) + 0.5, orders))
    return log_channels @ cosines * (1 + lifter / 2 * np.sin(np.pi * orders / lifter) if lifter > 0 else 1)
