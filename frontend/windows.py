"""Taking a recording of any length in windows, each of which is treated as an utterance would be."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..base.moments import percentiles
from .blocks import joined, part_of
from .recording import Recording
from .settings import Clock

# In seconds: a window's own length, and what it has in common with each neighbour.
WINDOW, OVERLAP = 10.0, 0.5
# In seconds: the sound's level is measured so often, and a window without speech borrows so much.
LEVEL_STEP, BORROWED = 0.25, 3.0
LEAST_SHARE_OF_SPEECH = 0.1
# In dB. Whatever lies further below the speech counts as equally quiet.
LEVEL_RANGE = 40.0


class Window(NamedTuple):
    """A short recording, and the slice of its frames that stand for the next frames of the long one."""

    recording: Recording
    own: slice


class Windows:
    """The windows of a recording. A short recording is its own only window.

    read: gives the whole recording. It is called for each window, so that a recording which is mapped from a
    file never stays in memory. frames, size: the numbers of frames in all, and in each window but the last.
    """

    def __init__(self, read: Callable[[], Recording], clock: Clock) -> None:
        self._read, self._clock, self.duration = read, clock, read().duration
        self.frames, self.size = clock.frame_count(self.duration), math.ceil(WINDOW * clock.frame_rate)
        self.count = max(1, round(self.frames / self.size))
        self._loud = self._loud_times() if self.count > 1 and read().sound else np.zeros(0)

    def __iter__(self) -> Iterator[Window]:
        return map(self.window, range(self.count))

    def window(self, number: int) -> Window:
        """Give a window by its number. One that is nearly silent is followed by the nearest speech.

        Levels and means are taken over a whole utterance, so silence alone would be scaled up to speech.
        """
        if self.count == 1:
            return Window(self._read(), slice(0, self.frames))
        rate, first = self._clock.frame_rate, number * self.size
        after = self.frames if number == self.count - 1 else first + self.size
        before = min(first, math.ceil(OVERLAP * rate))
        start, end = (first - before) / rate, min(self.duration, (after + 1) / rate + OVERLAP)
        recording, loud = part_of(self._read(), start, end), self._loud
        if len(loud) and np.sum((loud >= start) & (loud < end)) * LEVEL_STEP < LEAST_SHARE_OF_SPEECH * WINDOW:
            others = loud[(loud < start) | (loud >= end)]
            nearest = others[np.abs(others - (start + end) / 2).argmin()] if len(others) else loud[0]
            since = max(0.0, nearest - BORROWED if nearest < start else nearest - LEVEL_STEP)
            speech = part_of(self._read(), since, min(self.duration, since + BORROWED + LEVEL_STEP))
            recording = joined([recording, speech])
        return Window(recording, slice(before, before + after - first))

    def _loud_times(self) -> Array:
        """Give the times at which the sound is nearer to the level of its speech than of its pauses."""
        times, powers = np.arange(0, self.duration - LEVEL_STEP, LEVEL_STEP), []
        for some in np.array_split(times, self.count):
            sound = self._read().sound
            assert sound
            size = round(LEVEL_STEP * sound.rate)
            powers += [sound.samples[round(time * sound.rate) :][:size].var() for time in some]
        levels = 10 * np.log10(np.array(powers) + 1e-20)
        quiet, loud = percentiles(levels, (2, 99))
        return times[levels > (max(quiet, loud - LEVEL_RANGE) + loud) / 2]
