"""Tonal noises and clipping, as a plug-in. No training copy and no calibration has them."""

import numpy as np

from avfuse.api import add_noise, degradation


def _seconds(sound):
    return np.arange(len(sound.samples)) / sound.rate


@degradation("buzz", strikes="audio")
def buzz(sound, snr, random):
    """A square wave of 100 Hz, whose harmonics reach every filter."""
    wave = np.sign(np.sin(2 * np.pi * (100 * _seconds(sound) + random.random())))
    return add_noise(sound.samples, wave, snr)


@degradation("whistle", strikes="audio")
def whistle(sound, snr, random):
    """One steady tone between 300 and 3,000 Hz."""
    hertz = 300 * 10 ** random.random()
    return add_noise(sound.samples, np.sin(2 * np.pi * hertz * _seconds(sound)), snr)


@degradation("siren", strikes="audio")
def siren(sound, snr, random):
    """A tone that glides between 600 and 1,400 Hz every two seconds."""
    hertz = 1000 + 400 * np.sin(np.pi * _seconds(sound) + 2 * np.pi * random.random())
    return add_noise(sound.samples, np.sin(2 * np.pi * hertz.cumsum() / sound.rate), snr)


@degradation("clipped", strikes="audio")
def clipped(sound):
    """The sound is driven 18 dB beyond its own peak."""
    peak = np.abs(sound.samples).max()
    return np.clip(10 ** (18 / 20) * sound.samples, -peak, peak)
