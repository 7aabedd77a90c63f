"""What happens to sound on its way: a room, a telephone line, a delay."""

import numpy as np

from ...base.arrays import Array

# By Sabine's formula, the echoes of a talker at 1 m in a room of 60 m3 equal the direct sound at this decay.
DECAY_OF_EQUAL_ECHOES = 0.38
FIRST_ECHO = 0.003
TELEPHONE_RATE = 8000
# In Hz: where the line's response starts to rise, is whole, starts to fall, and is gone.
TELEPHONE_BAND = (200, 300, 3400, 3600)
MU = 255


def room_response(rate: int, decay: float, random: np.random.Generator) -> Array:
    """Draw a room's impulse response, of unit energy, from Polack's model.

    The direct sound is followed by Gaussian noise that falls by 60 dB in `decay` seconds.
    """
    times = np.arange(round((decay + 2 * FIRST_ECHO) * rate)) / rate
    response = random.standard_normal(len(times)) * 1000 ** (-times / decay) * (times >= FIRST_ECHO)
    response *= np.sqrt(decay / DECAY_OF_EQUAL_ECHOES) / np.linalg.norm(response)
    response[0] = 1
    return response / np.linalg.norm(response)


def convolved(samples: Array, response: Array) -> Array:
    """Convolve a sound with an impulse response, and cut the result to the sound's length."""
    size = 1 << (len(samples) + len(response)).bit_length()
    whole = np.fft.irfft(np.fft.rfft(samples, size) * np.fft.rfft(response, size), size)
    return whole[: len(samples)].astype(np.float32)


def telephone(samples: Array, rate: int) -> Array:
    """Send a sound down a telephone line: 300 to 3400 Hz, sampled at 8 kHz, in eight bits of mu-law.

    The result has the sound's own rate, length and level.
    """
    spectrum = np.fft.rfft(samples) * np.interp(
        np.fft.rfftfreq(len(samples), 1 / rate), TELEPHONE_BAND, (0, 1, 1, 0)
    )
    narrow = np.fft.irfft(spectrum, max(2, round(len(samples) * TELEPHONE_RATE / rate)))
    peak = np.abs(narrow).max() + 1e-30
    code = np.rint(127 * np.log1p(MU * np.abs(narrow) / peak) / np.log1p(MU))
    decoded = np.sign(narrow) * peak * np.expm1(code / 127 * np.log1p(MU)) / MU
    return np.fft.irfft(np.fft.rfft(decoded), len(samples)).astype(np.float32)


def delayed(samples: Array, rate: int, seconds: float) -> Array:
    """Make a sound so many seconds late, or early if they are negative. Zeros fill it to its old length."""
    shift = round(seconds * rate)
    return np.pad(samples, abs(shift))[abs(shift) - shift :][: len(samples)]
