"""Cutting a recording into blocks of one length, and joining blocks into a recording."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from .recording import Recording, Sound, Track


def blocks_of(recording: Recording, seconds: float) -> Iterator[Recording]:
    """Cut a recording into blocks of so many seconds, each with its own clock. The last may be shorter."""
    for number in range(math.ceil(recording.duration / seconds - 1e-6)):
        start, end = number * seconds, min((number + 1) * seconds, recording.duration)
        yield Recording(
            end - start, {name: _part(track, start, end) for name, track in recording.tracks.items()}
        )


def part_of(recording: Recording, start: float, end: float) -> Recording:
    """Cut out a stretch between two times, with its own clock. A track that has nothing there is left out."""
    if start <= 0 and end >= recording.duration:
        return recording
    parts = {name: _part(track, start, end) for name, track in recording.tracks.items()}
    return Recording(end - start, {name: part for name, part in parts.items() if len(part[0])})


def _part(track: Track, start: float, end: float) -> Track:
    if isinstance(track, Sound):
        return Sound(track.samples[round(start * track.rate) : round(end * track.rate)], track.rate)
    rows = slice(*np.searchsorted(track.times, [start, end]))
    return type(track)(track.times[rows] - start, track[1][rows])


def backwards(recording: Recording) -> Recording:
    """Give a recording as it is when played from its end."""
    tracks: dict[str, Track] = {
        name: Sound(track.samples[::-1].copy(), track.rate)
        if isinstance(track, Sound)
        else type(track)(recording.duration - track.times[::-1], track[1][::-1].copy())
        for name, track in recording.tracks.items()
    }
    return Recording(recording.duration, tracks)


def joined(blocks: Sequence[Recording]) -> Recording:
    """Join consecutive blocks into one recording. A track of which they hold nothing is left out."""
    starts = np.cumsum([0, *(block.duration for block in blocks)])
    tracks: dict[str, Track] = {}
    for name in dict.fromkeys(name for block in blocks for name in block.tracks):
        parts = [
            (start, block.tracks[name])
            for start, block in zip(starts, blocks, strict=False)
            if name in block.tracks
        ]
        first = parts[0][1]
        if isinstance(first, Sound):
            tracks[name] = Sound(np.concatenate([part[0] for _, part in parts]), first.rate)
        elif len(times := np.concatenate([start + part[0] for start, part in parts])):
            tracks[name] = type(first)(times, np.concatenate([part[1] for _, part in parts]))
    return Recording(float(starts[-1]), tracks)
