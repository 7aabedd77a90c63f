"""Cutting one clip's recording out of its files' tracks."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..features.media.containers import MediaFault, TrackMissing
from ..features.video.lips import Mouths
from ..features.video.speaker import speaker
from .media_settings import MediaSettings
from .recording import END_TOLERANCE, Clip, Frames, Recording, Sound, Track, content_of

# In seconds: an hour, and what runs over.
LONGEST_UTTERANCE = 3900.0
# Ready features that differ this much in length from the rest have the wrong frame rate, or file.
LENGTH_TOLERANCE = 0.3


class FileTrack(NamedTuple):
    """A whole file's track, and the seconds that it lasts."""

    track: Sound | Frames
    duration: float


class Film(NamedTuple):
    """The mouths of everyone in a whole video, and the seconds that it lasts.

    sound: the video's own, where that is needed to tell who speaks. is_folder: the video is a folder of
    pictures, whose rate the user has given.
    """

    people: list[Mouths]
    sound: Array | None
    duration: float
    is_folder: bool = False


class Fault(NamedTuple):
    """Why one track of a clip could not be read. missing: the file is undamaged, but has no such track."""

    track: str
    cause: str
    missing: bool = False


def cut_out(
    clip: Clip, files: Mapping[str, FileTrack | Film], settings: MediaSettings
) -> tuple[Recording, list[Fault]]:
    """Cut a clip's stretch out of its files' tracks, and give the recording with the tracks' faults.

    The first track says how long the whole recording is.
    """
    lead = next(iter(files))
    length = files[lead].duration
    if isinstance(film := files.get("video"), Film) and film.is_folder:
        if abs(film.duration - length) > max(LENGTH_TOLERANCE, 0.1 * length):
            cause = f"its pictures last {film.duration:.2f} s, but the {lead} lasts {length:.2f} s."
            return Recording(0.0, {}), [
                Fault("video", f"{cause}\nCheck their rate, and that none is missing.")
            ]
    elif isinstance(film, Film) and lead not in settings.ready:
        # Sound and picture never end quite together, but the lips may go on after the sound has stopped.
        length = film.duration if film.duration > length + END_TOLERANCE else length
    end = length if clip.end is None else min(clip.end, length)
    if clip.start >= end or (clip.end or 0) > length + max(clip.overshoot, END_TOLERANCE):
        late = clip.start if clip.start >= end else clip.end
        cause = f"the time {late:g} s is outside its {length:.2f} s.\nCorrect the times."
        return Recording(0.0, {}), [Fault(lead, cause)]
    if end - clip.start > LONGEST_UTTERANCE:
        cause = f"an utterance is at most {LONGEST_UTTERANCE / 60:g} minutes."
        return Recording(0.0, {}), [Fault(lead, f"{cause}\nGive start and end times, or a label file.")]

    tracks: dict[str, Track] = {}
    faults = []
    for name, file in files.items():
        try:
            if isinstance(file, Film):
                mouths = speaker(file.people, _samples(files, file), settings.rate, clip.start, end)
                tracks[name] = Mouths(*_rows(*mouths, clip.start, end))
            elif isinstance(file.track, Sound):
                tracks[name] = _sound(file.track, clip.start, end)
            else:
                _check_length(file, f"the {lead} lasts {length:.2f} s", end, np.inf if clip.end else length)
                tracks[name] = Frames(*_rows(file.track.times, file.track.values, clip.start, end))
        except MediaFault as fault:
            faults.append(Fault(name, str(fault), isinstance(fault, TrackMissing)))
    return Recording(end - clip.start, tracks), faults


def _samples(files: Mapping[str, FileTrack | Film], film: Film) -> Array | None:
    audio = files.get("audio")
    return (
        audio.track.samples if isinstance(audio, FileTrack) and isinstance(audio.track, Sound) else film.sound
    )


def _sound(whole: Sound, start: float, end: float) -> Sound:
    first, count = round(start * whole.rate), max(1, round((end - start) * whole.rate))
    piece = whole.samples[first : first + count]
    return Sound(piece if len(piece) == count else np.pad(piece, (0, count - len(piece))), whole.rate)


def _rows(times: Array, rows: Array, start: float, end: float) -> tuple[Array, Array]:
    """Cut out the rows between two times, with one more on each side to interpolate from, and their times."""
    first, after = np.searchsorted(times, [start, end], side="right")
    if first == after and np.abs(times - start).min() > 1:
        raise TrackMissing(f"no mouth is seen from {start:g} s to {end:g} s.\nCorrect the times.")
    kept = slice(max(first - 1, 0), after + 1)
    return times[kept] - start, rows[kept]


def _check_length(file: FileTrack, expected: str, least: float, most: float) -> None:
    shortest, longest = least - max(LENGTH_TOLERANCE, 0.2 * least), most + max(LENGTH_TOLERANCE, 0.2 * most)
    if not shortest <= file.duration <= longest:
        raise MediaFault(
            f"its {len(content_of(file.track))} frames last {file.duration:.2f} s, but {expected}.\n"
            "Check frame_rate, and that the rows are the frames."
        )
