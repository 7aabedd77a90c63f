"""Mel cepstra, filter banks and linear prediction with the numbers that HTK's HCopy gives."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.errors import AvfuseError
from ..transforms.deltas import deltas
from .linear_prediction import auditory_correlations, correlations, prediction_cepstra, predictor

TICKS_PER_SECOND = 1e7
FRAMES_PER_BLOCK = 160
MOST_CHANNELS = 1000
LONGEST_WINDOW = 1 << 15
# HTK's logarithm of zero, which digital silence gets as its energy.
LOG_ZERO = -1e10

Base = Literal["MFCC", "FBANK", "MELSPEC", "PLP", "LPC", "LPREFC", "LPCEPSTRA"]


@dataclass(frozen=True)
class HtkCoding:
    """The settings of HTK's feature extraction, under HTK's names and with its defaults.

    Times are in 100 ns, and frequencies in Hz. The first five fields spell TARGETKIND: MFCC_0_D_A_Z is
    c0=True, derivatives=2, zero_mean=True. HTK has no default for TARGETRATE. A negative lofreq or hifreq
    leaves that edge open.
    """

    base: Base = "MFCC"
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
    lpcorder: int = 12
    compressfact: float = 0.33
    cepscale: float = 1.0
    doublefft: bool = False
    adddither: float = 0.0
    warpfreq: float = 1.0
    warplcutoff: float = 0.0
    warpucutoff: float = 0.0

    @property
    def derivative_windows(self) -> tuple[int, ...]:
        """The regression window of each order of derivative that is asked for, in frames to each side."""
        return (self.deltawindow, self.accwindow, self.thirdwindow)[: self.derivatives]

    def in_samples(self, rate: float) -> tuple[int, int]:
        """Give the window and the shift at a sampling rate, cut to whole samples as HTK cuts them."""
        period = TICKS_PER_SECOND / rate
        return int(self.windowsize / period), int(self.targetrate / period)


def htk_features(samples: Array, rate: float, coding: HtkCoding) -> Array:
    """Compute features as HCopy does, from mono samples on the int16 scale at `rate` Hz.

    Returns (frames, width) float32, with no partial frame. The columns are the cepstra or channels, c0 and
    the log energy, and then each order of derivative of them all.
    """
    window, shift = coding.in_samples(rate)
    _check(coding, window, shift, rate)
    if coding.adddither:
        samples = samples + coding.adddither * np.random.default_rng(0).uniform(-1, 1, len(samples))
    bank = _mel_bank(coding, 1 << (window - 1).bit_length() + coding.doublefft, int(TICKS_PER_SECOND / rate))
    count = max((len(samples) - window) // shift + 1, 0)
    starts = range(0, max(count, 1), FRAMES_PER_BLOCK)
    blocks = (samples[at * shift :][: (FRAMES_PER_BLOCK - 1) * shift + window] for at in starts)
    statics = np.concatenate(
        [_statics(block, window, shift, coding, bank) for block in blocks], dtype=np.float64
    )

    if coding.energy and coding.enormalise and len(statics):
        statics[:, -1] = _normalised_energy(statics[:, -1], coding)
    if coding.zero_mean and len(statics):
        spectral = statics[:, : statics.shape[1] - coding.energy]
        spectral -= spectral.mean(axis=0)
    return with_derivatives(statics, coding.derivative_windows).astype(np.float32)


def _normalised_energy(log_energy: Array, coding: HtkCoding) -> Array:
    """Scale log energies so that the loudest frame gets 1, and none lies over `silfloor` dB below it."""
    below_peak = np.minimum(log_energy.max() - log_energy, coding.silfloor * math.log(10) / 10)
    return 1 - coding.escale * below_peak


def with_derivatives(statics: Array, windows: Sequence[int]) -> Array:
    """Append one more order of derivative to the features (frames, columns) for each regression window."""
    orders = [statics]
    for window in windows:
        orders.append(deltas(orders[-1], window))
    return np.hstack(orders)


def without_static_energy(frames: Array, derivatives: int) -> Array:
    """Leave out the last static column, the energy or c0, and keep its derivatives, as HTK's _N does."""
    return np.delete(frames, frames.shape[1] // (1 + derivatives) - 1, axis=1)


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
    if coding.warpfreq != 1 and not (
        0.5 <= coding.warpfreq <= 2 and 0 < coding.warplcutoff <= coding.warpucutoff
    ):
        raise AvfuseError(
            f"WARPFREQ is {coding.warpfreq:g}.\nGive 0.5 to 2, with 0 < WARPLCUTOFF <= WARPUCUTOFF."
        )
    if not max(coding.lofreq, 0) < (coding.hifreq if coding.hifreq >= 0 else rate / 2) <= rate / 2:
        raise AvfuseError(
            f"LOFREQ is {coding.lofreq:g} and HIFREQ {coding.hifreq:g}.\n"
            f"Give a band below {rate / 2:g} Hz, which is half the sampling rate."
        )


def _mel(hertz: Array | float) -> Array:
    return 1127 * np.log1p(np.divide(hertz, 700))


class _Bank(NamedTuple):
    """A mel filter bank. filters: (bins, channels). centres: (channels,), in Hz."""

    filters: Array
    centres: Array


@lru_cache(maxsize=8)
def _mel_bank(coding: HtkCoding, fft_size: int, whole_period: int) -> _Bank:
    """Make HTK's mel filters. HTK spaces the bins by the sample period cut to whole units of 100 ns."""
    spacing = TICKS_PER_SECOND / (whole_period * fft_size)
    bins = np.arange(fft_size // 2 + 1)
    low, high = max(coding.lofreq, 0), coding.hifreq if coding.hifreq >= 0 else bins[-1] * spacing
    last = min(int(high / spacing - 0.5), bins[-1] - 1)
    used = (bins >= int(low / spacing + 1.5)) & (bins <= last)
    corners = 700 * np.expm1(np.linspace(_mel(low), _mel(high), coding.numchans + 2) / 1127)
    if coding.warpfreq != 1:
        # Between the cut-offs the frequencies are scaled, and the band's edges stay.
        knees = np.array([coding.warplcutoff, coding.warpucutoff]) * 2 / (1 + 1 / coding.warpfreq)
        corners = np.interp(corners, [low, *knees, high], [low, *knees / coding.warpfreq, high])
    in_channels = np.interp(_mel(bins * spacing), _mel(corners), np.arange(len(corners)))
    triangles = 1 - np.abs(in_channels[:, None] - np.arange(1, coding.numchans + 1))
    return _Bank((triangles.clip(min=0) * used[:, None]).astype(np.float32), corners[1:-1])


@lru_cache(maxsize=8)
def _taper(window: int, hamming: bool, dtype: type) -> Array:
    return (np.hamming(window) if hamming else np.ones(window)).astype(dtype)


def _windows(samples: Array, window: int, shift: int) -> Array:
    """View contiguous samples as overlapping windows, (frames, window)."""
    count, size = max((len(samples) - window) // shift + 1, 0), samples.itemsize
    return np.ndarray((count, window), samples.dtype, samples, strides=(shift * size, size))


def _statics(samples: Array, window: int, shift: int, coding: HtkCoding, bank: _Bank) -> Array:
    # Spectra are in float32, as HTK's are, which halves the time. Linear prediction needs more digits.
    predicts, share = coding.base.startswith("LP"), coding.preemcoef
    dtype = np.float64 if predicts else np.float32
    samples, taper = np.array(samples, dtype), _taper(window, coding.usehamming, dtype)
    emphasised = samples.copy()
    emphasised[1:] -= share * samples[:-1]
    raw, windows = _windows(samples, window, shift), _windows(emphasised, window, shift)
    if coding.zmeansource:
        means = raw.mean(axis=1, keepdims=True)
        raw, windows = raw - means, windows - (1 - share) * means
    padded = np.zeros((len(raw), 2 * (len(bank.filters) - 1)), dtype)
    shaped = np.multiply(windows, taper, out=padded[:, :window])
    # A window's first sample has none before it.
    shaped[:, 0] = (1 - share) * taper[0] * raw[:, 0]
    columns = _predicted(shaped, coding) if predicts else _filtered(padded, coding, bank)
    if coding.energy:
        source = raw if coding.rawenergy else shaped
        power = np.einsum("ft,ft->f", source, source).astype(np.float64)[:, None]
        columns.append(np.log(power, out=np.full_like(power, LOG_ZERO), where=power > 0))
    return np.hstack(columns)


def _predicted(shaped: Array, coding: HtkCoding) -> list[Array]:
    coefficients, reflections, _ = predictor(correlations(shaped, coding.lpcorder))
    if coding.base == "LPCEPSTRA":
        return [_prediction_cepstra(coefficients, coding)]
    return [coefficients if coding.base == "LPC" else reflections]


def _prediction_cepstra(coefficients: Array, coding: HtkCoding) -> Array:
    lifter = _lifter(np.arange(1, coding.numceps + 1), coding.ceplifter)
    return coding.cepscale * lifter * prediction_cepstra(coefficients, coding.numceps)


def _filtered(padded: Array, coding: HtkCoding, bank: _Bank) -> list[Array]:
    # Without a norm, numpy takes a path for float32 that is six times as slow.
    spectrum = np.abs(np.fft.rfft(padded, norm="forward")) * padded.shape[1]
    channels = ((spectrum**2 if coding.usepower else spectrum) @ bank.filters).astype(np.float64)
    if coding.base == "MELSPEC":
        return [channels]
    channels = np.maximum(channels, 1.0)
    if coding.base == "PLP":
        coefficients, _, error = predictor(
            auditory_correlations(channels, bank.centres, coding.compressfact, coding.lpcorder)
        )
        return [
            _prediction_cepstra(coefficients, coding),
            *[coding.cepscale * np.log(error)[:, None]] * coding.c0,
        ]
    if coding.base == "FBANK":
        return [np.log(channels)]
    orders = np.array([*range(1, coding.numceps + 1), *[0] * coding.c0])
    return [coding.cepscale * cepstra(np.log(channels), orders, coding.ceplifter)]


def cepstra(log_channels: Array, orders: Array, lifter: int) -> Array:
    """Turn log filter outputs (frames, channels) into liftered cepstra of these orders, (frames, orders)."""
    return log_channels @ _cosines(log_channels.shape[1], tuple(orders.tolist()), lifter)


@lru_cache(maxsize=8)
def _cosines(count: int, orders: tuple[int, ...], lifter: int) -> Array:
    cosines = math.sqrt(2 / count) * np.cos(np.pi / count * np.outer(np.arange(count) + 0.5, orders))
    return cosines * _lifter(np.array(orders), lifter)


def _lifter(orders: Array, length: int) -> Array:
    return 1 + length / 2 * np.sin(np.pi * orders / length) if length > 0 else np.ones(len(orders))
