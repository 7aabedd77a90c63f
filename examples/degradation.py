"""A noise with a setting, and a fault of the picture.

avfuse run demo --plugin examples/degradation.py --set 'conditions=[{noise: hum, snr: 0, hertz: [50, 60]}]'
"""

import numpy as np

from avfuse.api import add_noise, degradation


@degradation("hum", strikes="audio")
def hum(sound, snr, random, hertz=50.0):
    time = np.arange(len(sound.samples)) / sound.rate
    buzz = np.sign(np.sin(2 * np.pi * (hertz * time + random.random())))
    return add_noise(sound.samples, buzz, snr)


@degradation("dim", strikes="video")
def dim(mouths, light=0.25):
    return light * mouths.images
