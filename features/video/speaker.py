"""Telling which of several mouths speaks: the only one that moves, or the one that moves with the sound."""

from collections.abc import Sequence

import cv2
import numpy as np

from ...base.arrays import Array
from ..media.containers import MediaFault
from .lips import Mouths

# Mouths are compared at this many pictures a second, over at least this many seconds.
RATE = 25
SHORTEST_STRETCH = 2.0
# In shares of a crop's contrast. GRID's speakers move by 0.1 to 0.2, and by 0.02 after a sentence.
LEAST_MOVEMENT = 0.03
# A mouth that moves less than this share of another is at rest.
RESTING = 0.4
# By how much the speaker's correlation with the sound must lead, in a stretch of one second and at least.
LEAD_IN_A_SECOND, LEAST_LEAD = 0.45, 0.12
# A correlation that any mouth may reach, and the pictures by which a file's sound may be out of step.
CHANCE = 0.1
LARGEST_LAG = 3
# In Hz: the sound here rises most as the mouth opens.
VOWEL_BAND = (500, 3000)


def speaker(
    people: Sequence[Mouths], sound: Array | None = None, rate: int = 0, start: float = 0, end: float = np.inf
) -> Mouths:
    """Choose, among several people's mouths, that of the one who speaks from `start` to `end`.

    sound: the whole recording's samples, at this rate. Raises MediaFault where the lips do not tell.
    """
    if len(people) == 1:
        return people[0]
    margin = max(0, SHORTEST_STRETCH - (end - start)) / 2
    first, last = min(each.times[0] for each in people), max(each.times[-1] for each in people)
    times = np.arange(max(start - margin, first), min(end + margin, last), 1 / RATE)
    if len(times) > RATE // 2:
        films = [_film(each, times) for each in people]
        movements = np.array([_movement(film) for film in films])
        moving = np.flatnonzero(movements >= max(LEAST_MOVEMENT, RESTING * movements.max()))
        if len(moving) == 1:
            return people[moving[0]]
        if len(moving) and sound is not None:
            best = _best_fit([films[person] for person in moving], _loudness(sound, rate, times))
            if best is not None:
                return people[moving[best]]
    raise MediaFault(
        f"it shows {len(people)} faces of like size, and their lips do not tell who speaks.\n"
        "Crop the video to the speaker, or give the mouth's place as [x, y, width, height] in video.mouth."
    )


def _best_fit(films: Sequence[Array], loudness: Array) -> int | None:
    """Find the mouth that clearly opens with the sound, even if the sound were a little early or late."""
    openings, heard = np.array([_syllables(_opening(film)) for film in films]), _syllables(loudness)
    fits = openings @ heard
    shifted = np.max([openings @ np.roll(heard, lag) for lag in range(-LARGEST_LAG, LARGEST_LAG + 1)], axis=0)
    second, best = np.sort(fits)[-2:]
    lead = max(LEAST_LEAD, LEAD_IN_A_SECOND / np.sqrt(len(heard) / RATE))
    return (
        int(fits.argmax())
        if best - max(second, CHANCE) > lead and shifted.argmax() == fits.argmax()
        else None
    )


def _film(mouths: Mouths, times: Array) -> Array:
    """Give the crops at these times: smoothed, halved in size, and of one brightness and contrast."""
    nearest = np.interp(times, mouths.times, np.arange(len(mouths.times))).round().astype(int)
    film = np.array([cv2.GaussianBlur(mouths.images[at].astype("f4"), (0, 0), 2)[::2, ::2] for at in nearest])
    return (film - film.mean(axis=(1, 2), keepdims=True)) / max(film.std(axis=(1, 2)).mean(), 1)


def _movement(film: Array) -> float:
    """Measure how much the lips change in an eighth of a second, beyond what a shift of the head explains."""
    middle = film[:, 4:-4, 6:-6]
    before, after = middle[:-3], middle[3:]
    down, across = np.gradient((before + after) / 2, axis=(1, 2))
    _, rest = _fit(after - before, [down, across, np.ones_like(down)])
    return float(np.sqrt(np.mean(rest**2)))


def _opening(film: Array) -> Array:
    """Measure how far the lower lip has moved from the upper in each picture, as (pictures,)."""
    down, across = np.gradient((film[1:] + film[:-1]) / 2, axis=(1, 2))
    y, x = (
        np.linspace(-1, 1, film.shape[1], dtype="f4")[:, None],
        np.linspace(-1, 1, film.shape[2], dtype="f4"),
    )
    near = np.exp(-((x / 0.6) ** 2) - (y / 0.9) ** 2)
    amounts, _ = _fit(
        near * np.diff(film, axis=0), [near * down * np.tanh(3 * y), near * down, near * across]
    )
    return np.cumsum([0, *-amounts[:, 0]])


def _fit(changes: Array, causes: Sequence[Array]) -> tuple[Array, Array]:
    """Explain each picture's change by least squares. Returns the causes' amounts, and the residuals."""
    basis = np.stack(causes, axis=-1).reshape(len(changes), -1, len(causes))
    wanted = changes.reshape(len(changes), -1, 1)
    amounts = np.linalg.pinv(basis) @ wanted
    return amounts[..., 0], wanted - basis @ amounts


def _loudness(sound: Array, rate: int, times: Array) -> Array:
    """Give the logarithm of the sound's power in the vowels' band, around each time."""
    size = round(0.08 * rate)
    first, last = round(times[0] * rate), round(times[-1] * rate)
    piece = np.pad(sound[max(first - size // 2, 0) : last + size], (max(size // 2 - first, 0), 0))
    piece = np.pad(piece, (0, max(0, last - first + size - len(piece))))
    windows = piece[np.round(times * rate).astype(int)[:, None] - first + np.arange(size)] * np.hanning(size)
    low, high = (round(hertz * size / rate) for hertz in VOWEL_BAND)
    power = (np.abs(np.fft.rfft(windows)[:, low:high]) ** 2).sum(axis=1)
    return np.log(power + 1e-3 * power.mean() + 1e-30)


def _syllables(values: Array) -> Array:
    """Keep what changes at the rate of syllables in a series, as a vector of length one, or zero."""
    quick, slow = (cv2.GaussianBlur(values[None].astype(float), (0, 1), width)[0] for width in (0.7, 3))
    change = quick - slow - np.mean(quick - slow)
    return change / max(float(np.linalg.norm(change)), 1e-6)
