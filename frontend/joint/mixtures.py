"""Fresh training examples for the joint network: each piece of speech in a new noise, voice and face.

Noise is added to the powers of the mel bands, which is many times quicker than adding it to the waveform.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from ...base.arrays import Array
from ...features.audio.mel import band_centres, mel_powers
from ...features.audio.noise import LOWEST_SLOPING, white
from ..degradations.noises import SLOPES
from .senses import BANDS, SEEN_MOUTH, SPECTRUM, WHOLE_MOUTH, row_times, rows_per_step

# The shares of the sounds that get a talker, babble and coloured noise. The rest stay clean.
NOISE_SHARES = (0.35, 0.2, 0.25)
# In dB. With the sound alone, nothing would tell the speaker from a louder talker.
SNRS_WITH_OTHER_TRACKS, SNRS_ALONE = (-12.0, 15.0), (0.0, 30.0)
BABBLE_VOICES = (3, 12)
# At most, the deviation of the logarithms of the gains by which a random filter colours these noises.
BABBLE_BUMPS, COLOURED_BUMPS = 0.7, 2.0
# At most, the logarithm of the factor by which a voice's frequencies are scaled.
VOICE = 0.15
# So many times, and each with even odds, up to so many neighbouring bands are hidden.
BAND_MASKS, WIDEST_MASK = 2, 6
HISS_STEPS = 500

# At most: the shifts in pixels, the logarithms of zoom and stretch, the roll in radians, and the log gamma.
RESHAPING = np.array([4.0, 4.0, 0.22, 0.12, 0.14, 0.5])
# The share of the clips that get grain, and its highest deviation in grey levels.
GRAINY, GRAIN = 0.15, 25
# The share of the clips that get a black patch, and its rows and columns.
PATCHED, PATCH = 0.3, (10, 12)
# At most, in each column's own deviations.
FEATURE_NOISE = 0.7


class SoundMixer:
    """Gives the spectrum of a piece of speech another voice and another noise each time.

    rate: of the sound, in Hz. talker: gives the spectrum of a random piece of training speech.
    variety: from 0 to 1, how far voices are changed.
    """

    def __init__(self, rate: int, talker: Callable[[], Array], variety: float, random: Generator) -> None:
        self._talker, self._variety, self._random = talker, variety, random
        self._hertz, times = band_centres(rate, BANDS), row_times(HISS_STEPS, rows_per_step(SPECTRUM))
        first, second = white(2 * int(times[-1] * rate), random).reshape(2, -1)
        self._hiss, other, both = (
            mel_powers(each, rate, times, BANDS) for each in (first, second, first + second)
        )
        # Two sounds' powers add only on average. This is what their phases add, for powers of one.
        self._interference = (both - self._hiss - other) / np.sqrt(self._hiss * other + 1e-20)

    def __call__(self, powers: Array, is_alone: bool) -> Array:
        """Change the powers (frames, bands). is_alone: the network will get no other track with them."""
        random, powers = self._random, self._voiced(powers)
        if (noise := self._noise(len(powers))) is not None:
            snr = random.uniform(*(SNRS_ALONE if is_alone else SNRS_WITH_OTHER_TRACKS))
            powers = self.mixed(powers, noise, snr)
        for low in random.integers(BANDS, size=random.binomial(BAND_MASKS, 0.5)):
            hidden = slice(low, low + 1 + random.integers(WIDEST_MASK))
            powers[:, hidden] = powers[:, hidden].mean(axis=0)
        return powers

    def mixed(self, speech: Array, noise: Array, snr: float) -> Array:
        """Give the powers (frames, bands) of the sum of two sounds, at a signal-to-noise ratio in dB."""
        noise = noise * np.float32(10 ** (-snr / 10) * speech.mean() / (noise.mean() + 1e-20))
        crossed = np.sqrt(speech * noise) * self._looped(self._interference, len(speech))
        return np.maximum(speech + noise + crossed, 0)

    def _voiced(self, powers: Array) -> Array:
        """Scale the frequencies, as another length of the vocal tract would (Jaitly and Hinton, 2013)."""
        factor = np.exp(VOICE * self._variety * self._random.uniform(-1, 1))
        sources = np.interp(self._hertz / factor, self._hertz, np.arange(BANDS))
        return powers @ np.maximum(1 - np.abs(np.arange(BANDS)[:, None] - sources), 0).astype(np.float32)

    def _noise(self, frames: int) -> Array | None:
        random = self._random
        talker, babble, coloured = np.cumsum(NOISE_SHARES)
        if (draw := random.random()) < talker:
            return self._voiced(self._looped(self._talker(), frames))
        if draw < babble:
            voices = [self._looped(self._talker(), frames) for _ in range(random.integers(*BABBLE_VOICES))]
            return self._voiced(np.sum(voices, axis=0)) * self._bumps(BABBLE_BUMPS)
        if draw < coloured:
            sloping = np.maximum(self._hertz, LOWEST_SLOPING) ** random.uniform(*SLOPES)
            gains = sloping.astype(np.float32) * self._bumps(COLOURED_BUMPS)
            return self._looped(self._hiss, frames) * gains
        return None

    def _bumps(self, most: float) -> Array:
        """Draw the gains (bands,) of a random filter, whose logarithms deviate by up to `most`."""
        random = self._random
        knots = random.normal(0, random.uniform(0, most), random.integers(3, BANDS // 2))
        logarithms = np.interp(np.linspace(0, len(knots) - 1, BANDS), np.arange(len(knots)), knots)
        return np.exp(logarithms, dtype=np.float32)

    def _looped(self, source: Array, frames: int) -> Array:
        return source.take(np.arange(frames) + self._random.integers(len(source)), axis=0, mode="wrap")


def other_face(mouths: Array, variety: float, random: Generator) -> Array:
    """Make mouths (pictures, *WHOLE_MOUTH) look like another face and camera, as (pictures, *SEEN_MOUTH).

    They are shifted, scaled, rolled, mirrored and lit otherwise, and at times grainy or partly hidden.
    variety: from 0 to 1, how far.
    """
    down, right, zoom, stretch, roll, gamma = variety * random.uniform(-1, 1, len(RESHAPING)) * RESHAPING
    rows, columns = np.indices(SEEN_MOUTH).reshape(2, -1) - (np.array(SEEN_MOUTH)[:, None] - 1) / 2
    rows, columns = rows * np.exp(zoom + stretch), columns * np.exp(zoom - stretch) * random.choice([-1, 1])
    seen = _pixels_at(mouths, rows + roll * columns + down, columns - roll * rows + right)
    seen = (255 * (seen.clip(1, 255) / 255) ** np.float32(np.exp(gamma))).reshape(-1, *SEEN_MOUTH)
    if random.random() < GRAINY:
        seen += np.float32(random.uniform(0, GRAIN)) * white(seen.size, random).reshape(seen.shape)
    if random.random() < PATCHED:
        top, left = random.integers(SEEN_MOUTH) - np.array(PATCH) // 2
        seen[:, max(top, 0) : top + PATCH[0], max(left, 0) : left + PATCH[1]] = 0
    return seen


def _pixels_at(mouths: Array, down: Array, right: Array) -> Array:
    """Interpolate all pictures at the same places, which count from the centre. Gives (pictures, places)."""
    height, width = WHOLE_MOUTH
    y, x = (down + (height - 1) / 2).clip(0, height - 1.001), (right + (width - 1) / 2).clip(0, width - 1.001)
    corner = y.astype(int) * width + x.astype(int)
    below, beside = (y % 1).astype(np.float32)[:, None], (x % 1).astype(np.float32)[:, None]
    pixels = np.ascontiguousarray(mouths.reshape(len(mouths), -1).T)
    upper, lower = (pixels[at] + beside * (pixels[at + 1] - pixels[at]) for at in (corner, corner + width))
    return (upper + below * (lower - upper)).T


def noisy_features(values: Array, deviations: Array, random: Generator) -> Array:
    """Add Gaussian noise to ready features (frames, columns), in proportion to the columns' deviations."""
    noise = white(values.size, random).reshape(values.shape) * deviations
    return values + np.float32(random.uniform(0, FEATURE_NOISE)) * noise
