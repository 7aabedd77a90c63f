"""Cutting a matched recording in its pauses, into segments that hold only words of the text."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

Span = tuple[float, float]


class Segment(NamedTuple):
    """A stretch of a recording, and the slice of the words that are said in it."""

    words: slice
    start: float
    end: float


class Cutting(NamedTuple):
    """Where to cut, in the unit of the words' times.

    pause: any pause so long is cut. margin: how much of it a segment keeps at each end, if there is so much.
    longest: a longer segment is also cut, at its longest pause.
    """

    pause: float
    margin: float
    longest: float

    def in_frames(self, frame_rate: float) -> "Cutting":
        """Turn seconds into frames."""
        return Cutting(*(seconds * frame_rate for seconds in self))


# Into utterances, as to train on. In seconds.
UTTERANCES = Cutting(pause=0.45, margin=1.0, longest=10.0)


def segments_of(
    words: Sequence[Span], avoided: Sequence[Span], length: float, rule: Cutting
) -> list[Segment]:
    """Cut a recording of this length into segments of words, which keep clear of the `avoided` stretches."""
    if not words:
        return []
    starts, ends = np.array(words, float).T
    # The start and the end of the recording are avoided too.
    walls_from, walls_to = np.array([(0, 0), *sorted(avoided), (length, length)], float).T
    wall = np.searchsorted(walls_from, (starts + ends) / 2).clip(1, len(walls_from) - 1)
    pauses, is_walled = starts[1:] - ends[:-1], np.diff(wall) > 0
    middles = np.where(is_walled, np.nan, ends[:-1] + pauses / 2)
    earliest = np.fmax(np.maximum(starts - rule.margin, walls_to[wall - 1]), [0, *middles])
    latest = np.fmin(np.minimum(ends + rule.margin, walls_from[wall]), [*middles, length])

    def parts(first: int, after: int) -> Iterator[Segment]:
        if after - first == 1 or ends[after - 1] - starts[first] <= rule.longest:
            yield Segment(slice(first, after), float(earliest[first]), float(latest[after - 1]))
            return
        # Only the middle half is searched, so that no crumb is cut off.
        low, high = first + (after - first) // 4, after - 1 - (after - first) // 4
        cut = low + int(pauses[low:high].argmax()) + 1
        yield from parts(first, cut)
        yield from parts(cut, after)

    cuts = [0, *(1 + np.flatnonzero(is_walled | (pauses >= rule.pause))).tolist(), len(words)]
    return [segment for first, after in pairwise(cuts) for segment in parts(first, after)]
