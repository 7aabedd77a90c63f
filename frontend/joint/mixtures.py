"""Fresh training examples for the joint network: each piece of speech in a new noise, voice and face.

Noise is added to the powers of the mel bands, which is many times quicker than adding it to the waveform.
"""

from collections.abc import Callable

import numpy as np

from ...base.arrays import Array
from ...features.audio.mel import band_centres, mel_powers
from ...features.audio.noise import LOWEST_SLOPING, white
from .senses import BANDS, SEEN_MOUTH, WHOLE_MOUTH, row_times

# The shares of the sounds that get each kind of noise. The rest stay clean.
NOISES = {"talker": 0.35, "babble": 0.2, "coloured": 0.25}
# In dB. With the sound alone, nothing would tell the speaker from a louder talker.
SNRS_WITH_OTHER_TRACKS, SNRS_ALONE = (-12.0, 15.0), (0.0, 30.0)
BABBLE_VOICES = (3, 12)
# At most: the shifts in pixels, the logarithms of zoom and stretch, and the roll in radians.
RESHAPING = np.array([4.0, 4.0, 0.22, 0.12, 0.14])
HISS_STEPS = 500
FEATURE_NOISE = 0.7
VOICE = 0.15


class SoundMixer:
    """Gives a spectrum another voice, noise and microphone each time.

    talker: gives the spectrum of a random piece of training speech. is_alone: the corpus has only sound.
    variety: from 0 to 1, how far voices are changed.
    """

    def __init__(
        self,
        rate: int,
        talker: Callable[[], Array],
        is_alone: bool,
        variety: float,
        random: np.random.Generator,
    ) -> None:
        self._talker, self._variety, self._random = talker, variety, random
        self._snrs = SNRS_ALONE if is_alone else SNRS_WITH_OTHER_TRACKS
        self._hertz, times = band_centres(rate, BANDS), row_times(HISS_STEPS, 4)
        first, second = white(2 * int(times[-1] * rate), random).reshape(2, -1)
        self._hiss, other, both = (
            mel_powers(each, rate, times, BANDS) for each in (first, second, first + second)
        )
        # Two sounds' powers add only on average. This is what their phases add, for powers of one.
        self._interference = (both - self._hiss - other) / np.sqrt(self._hiss * other + 1e-20)

    def __call__(self, powers: Array) -> Array:
        """Change the powers (frames, bands) of a piece of speech."""
        random, frames = self._random, len(powers)
        powers = self._voiced(powers)
        if (noise := self._noise(frames)) is not None:
            noise = noise * np.float32(
                10 ** (-random.uniform(*self._snrs) / 10) / (noise.mean() + 1e-20) * powers.mean()
            )
            crossed = np.sqrt(powers * noise) * self._looped(self._interference, frames)
            powers = np.maximum(powers + noise + crossed, 0)
        for _ in range(2):
            if random.random() < 0.5:
                low = random.integers(BANDS)
                hidden = slice(low, low + random.integers(1, 7))
                powers[:, hidden] = powers[:, hidden].mean(axis=0)
        return powers

    def _voiced(self, powers: Array) -> Array:
        """Scale the frequencies, as another length of the vocal tract would (Jaitly and Hinton, 2013)."""
        factor = np.exp(VOICE * self._variety * self._random.uniform(-1, 1))
        sources = np.interp(self._hertz / factor, self._hertz, np.arange(BANDS))
        return powers @ np.maximum(1 - np.abs(np.arange(BANDS)[:, None] - sources), 0).astype(np.float32)

    def _noise(self, frames: int) -> Array | None:
        random = self._random
        talker, babble, coloured = np.cumsum(list(NOISES.values()))
        if (draw := random.random()) < talker:
            return self._voiced(self._looped(self._talker(), frames))
        if draw < babble:
            voices = sum(self._looped(self._talker(), frames) for _ in range(random.integers(*BABBLE_VOICES)))
            return self._voiced(np.asarray(voices)) * self._bumps(0.7)
        if draw < coloured:
            sloping = np.maximum(self._hertz, LOWEST_SLOPING) ** random.uniform(-2, 0.5)
            return self._looped(self._hiss, frames) * (sloping.astype(np.float32) * self._bumps(2))
        return None

    def _bumps(self, most: float) -> Array:
        """Draw the gains (bands,) of a random filter, whose logarithms deviate by up to `most`."""
        random = self._random
        knots = random.normal(0, random.uniform(0, most), random.integers(3, 20))
        return np.exp(
            np.interp(np.linspace(0, len(knots) - 1, BANDS), np.arange(len(knots)), knots), dtype=np.float32
        )

    def _looped(self, source: Array, frames: int) -> Array:
        return source.take(np.arange(frames) + self._random.integers(len(source)), axis=0, mode="wrap")


def other_face(mouths: Array, variety: float, random: np.random.Generator) -> Array:
    """Make mouths (pictures, *WHOLE_MOUTH) look like another face and camera, as (pictures, *SEEN_MOUTH).

    They are shifted, scaled, rolled, mirrored and lit otherwise, and at times grainy or partly hidden.
    """
    down, right, zoom, stretch, roll = variety * random.uniform(-1, 1, 5) * RESHAPING
    rows, columns = np.indices(SEEN_MOUTH).reshape(2, -1) - (np.array(SEEN_MOUTH)[:, None] - 1) / 2
    rows, columns = rows * np.exp(zoom + stretch), columns * np.exp(zoom - stretch) * random.choice([-1, 1])
    y = (rows + roll * columns + down + (WHOLE_MOUTH[0] - 1) / 2).clip(0, WHOLE_MOUTH[0] - 1.001)
    x = (columns - roll * rows + right + (WHOLE_MOUTH[1] - 1) / 2).clip(0, WHOLE_MOUTH[1] - 1.001)
    corner = y.astype(int) * WHOLE_MOUTH[1] + x.astype(int)
    below, beside = (y % 1).astype(np.float32)[:, None], (x % 1).astype(np.float32)[:, None]
    pixels = np.ascontiguousarray(mouths.reshape(len(mouths), -1).T)
    upper, lower = (
        pixels[at] + beside * (pixels[at + 1] - pixels[at]) for at in (corner, corner + WHOLE_MOUTH[1])
    )
    gamma = np.float32(np.exp(0.5 * variety * random.uniform(-1, 1)))
    seen = (255 * ((upper + below * (lower - upper)).clip(1, 255) / 255) ** gamma).T.reshape(-1, *SEEN_MOUTH)
    if random.random() < 0.15:
        seen += np.float32(random.uniform(0, 25)) * white(seen.size, random).reshape(seen.shape)
    if random.random() < 0.3:
        top, left = random.integers(SEEN_MOUTH) - 4
        seen[:, max(top, 0) : top + 10, max(left, 0) : left + 12] = 0
    return seen


def noisy_features(values: Array, deviations: Array, random: np.random.Generator) -> Array:
    """Add Gaussian noise to ready features (frames, columns), in proportion to the columns' deviations."""
    noise = white(values.size, random).reshape(values.shape) * deviations
    return values + np.float32(random.uniform(0, FEATURE_NOISE)) * noise
