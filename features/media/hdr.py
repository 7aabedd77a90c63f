"""From the brightness of HDR pictures (ITU-R BT.2100) to that of ordinary ones."""

from functools import cache

import numpy as np

from ...base.arrays import Array

# FFmpeg's numbers for the two transfer functions.
PQ, HLG = 16, 18
# In cd/m2: the white of paper (ITU-R BT.2408), and the display that HLG is rendered for.
REFERENCE_WHITE = 203.0
HLG_PEAK = 1000.0
GAMMA = 2.4
# Greys above this are pressed together, so that highlights keep some detail.
KNEE = 0.85


@cache
def ordinary_greys(transfer: int) -> Array:
    """Make the table, (65536,) uint8, from full-range 16-bit HDR values to greys. transfer: PQ or HLG."""
    signal = np.linspace(0, 1, 1 << 16)
    light = _pq_light(signal) if transfer == PQ else _hlg_light(signal)
    grey = (light / REFERENCE_WHITE) ** (1 / GAMMA)
    grey = np.where(grey < KNEE, grey, KNEE + (1 - KNEE) * np.tanh((grey - KNEE) / (1 - KNEE)))
    return np.round(255 * grey).astype(np.uint8)


def _pq_light(signal: Array) -> Array:
    root = signal ** (1 / 78.84375)
    return 10_000 * ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)


def _hlg_light(signal: Array) -> Array:
    upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return HLG_PEAK * np.where(signal <= 0.5, signal**2 / 3, upper) ** 1.2
