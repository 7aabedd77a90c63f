"""From a clip's files to a recording: its sound, mouth crops and ready features, on one clock."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..base.errors import AvfuseError
from ..corpus.avletters import read_lips
from ..corpus.timed_labels import HTK_UNITS_PER_SECOND
from ..features.containers import MediaFault, TrackMissing
from ..features.lips import Mouths
from ..features.mouth import everyones_mouths
from ..features.pictures import read_pictures
from ..features.sound import read_sound
from ..features.speaker import speaker
from ..htk.formats.parameters import read_parameters
from .inputs import Clip
from .signals import END_TOLERANCE, MediaSettings, Recording

LONGEST_UTTERANCE = 1800.0
WIDEST_FEATURES = 8000
# Ready features that differ this much in length from the rest have the wrong frame rate, or file.
LENGTH_TOLERANCE = 0.3


class Track(NamedTuple):
    """A whole file's stream. times: of each row of `values`; None for sound."""

    values: Array
    times: Array | None
    duration: float


class Film(NamedTuple):
    """A whole file's mouths. sound: its own, where that is needed to tell who speaks."""

    people: list[Mouths]
    sound: Array | None
    duration: float


class Fault(NamedTuple):
    """The stream whose file is at fault. missing: the file is sound, but has no such stream."""

    stream: str
    cause: str
    missing: bool = False


def read_recordings(
    clips: Iterable[Clip], settings: MediaSettings
) -> Iterator[tuple[Recording, list[Fault]]]:
    """A stream with a fault is left out. A file that clips in a row share is decoded once."""
    clips = list(clips)
    needed_until: dict[Path, float] = {}
    for clip in clips:
        for path in clip.sources.values():
            needed_until[path] = max(needed_until.get(path, 0), np.inf if clip.end is None else clip.end)
    held: dict[str, tuple[Path, Track | Film | Fault]] = {}
    for clip in clips:
        for stream, path in clip.sources.items():
            if stream not in held or held[stream][0] != path:
                held[stream] = path, _read(stream, path, settings, needed_until[path])
        found = {stream: held[stream][1] for stream in clip.sources}
        tracks = {stream: track for stream, track in found.items() if not isinstance(track, Fault)}
        recording, faults = _cut(clip, tracks, settings) if tracks else ({}, [])
        yield recording, [*(fault for fault in found.values() if isinstance(fault, Fault)), *faults]


def _read(stream: str, path: Path, settings: MediaSettings, until: float) -> Track | Film | Fault:
    try:
        if stream in settings.ready:
            return _read_ready(path, settings.ready[stream], stream)
        if stream == "audio":
            samples = read_sound(path, settings.rate)
            return Track(samples, None, len(samples) / settings.rate)
        return _read_video(path, settings, until)
    except MediaFault as fault:
        return Fault(stream, str(fault), isinstance(fault, TrackMissing))
    except AvfuseError as error:
        return Fault(stream, str(error).removeprefix(f"{path}: "))


def _read_video(path: Path, settings: MediaSettings, until: float) -> Film:
    pictures = read_lips(path) if path.suffix.lower() == ".mat" else read_pictures(path)
    stamps: list[float] = []

    def wanted(picture: tuple[float, Array]) -> bool:
        stamps.append(picture[0])
        return picture[0] <= until + END_TOLERANCE

    people, sound = everyones_mouths(takewhile(wanted, pictures), settings.mouth), None
    if len(people) > 1:
        with suppress(MediaFault):
            sound = read_sound(path, settings.rate)
    last_lasts = np.ptp(stamps) / (len(stamps) - 1) if len(stamps) > 1 else 0.0
    return Film(people, sound, max(stamps) + float(last_lasts))


def _read_ready(path: Path, rate: float | None, stream: str) -> Track:
    if path.suffix.lower() == ".npy":
        try:
            # Mapped, so that a header that claims too much allocates nothing.
            values: Array = np.lib.format.open_memmap(path, "r")
        except (ValueError, EOFError):
            raise MediaFault(
                "it is not a whole .npy file of numbers.\nSave it again with numpy.save."
            ) from None
        if rate is None:
            raise MediaFault(
                f"a .npy file has no frame rate.\nGive it as frame_rate, in the section {stream}."
            )
    else:
        values, period, _ = read_parameters(path)
        rate = rate or HTK_UNITS_PER_SECOND / period
    values = values[:, None] if values.ndim == 1 else values
    if (
        values.dtype.kind not in "fiub"
        or values.ndim != 2
        or not values.size
        or values.shape[1] > WIDEST_FEATURES
    ):
        raise MediaFault(
            f"it holds {values.dtype} of shape {values.shape}.\n"
            f"Save numbers, as frames x columns, with at most {WIDEST_FEATURES} columns."
        )
    if not (usable := (np.abs(values.astype(np.float64)) < 1e15).all(axis=1)).all():
        raise MediaFault(f"frame {usable.argmin()} holds NaN or an infinite value.\nMake the features again.")
    return Track(np.array(values, np.float32), np.arange(len(values)) / rate, len(values) / rate)


def _speakers_track(film: Film, audio: Track | Film | None, rate: int, start: float, end: float) -> Track:
    sound = audio.values if isinstance(audio, Track) and audio.times is None else film.sound
    times, images = speaker(film.people, sound, rate, start, end)
    return Track(images, times, film.duration)


def _cut(
    clip: Clip, tracks: dict[str, Track | Film], settings: MediaSettings
) -> tuple[Recording, list[Fault]]:
    lead = next(iter(tracks))
    length = tracks[lead].duration
    if "video" in tracks and "video" not in settings.ready and lead not in settings.ready:
        # Sound and picture never end quite together, but the lips may go on after the sound has stopped.
        length = tracks["video"].duration if tracks["video"].duration > length + END_TOLERANCE else length
    end = length if clip.end is None else min(clip.end, length)
    if clip.start >= end or (not clip.open_end and (clip.end or 0) > length + END_TOLERANCE):
        late = clip.start if clip.start >= end else clip.end
        return {}, [Fault(lead, f"the time {late:g} s is outside its {length:.2f} s.\nCorrect the times.")]
    if end - clip.start > LONGEST_UTTERANCE:
        way_out = "Give start and end times, or a label file."
        return {}, [Fault(lead, f"an utterance is at most {LONGEST_UTTERANCE / 60:g} minutes.\n{way_out}")]

    recording, faults = {"duration": np.array(end - clip.start)}, []
    for stream, track in tracks.items():
        if isinstance(track, Film):
            try:
                track = _speakers_track(track, tracks.get("audio"), settings.rate, clip.start, end)
            except MediaFault as fault:
                faults.append(Fault(stream, str(fault)))
                continue
        values, times, duration = track
        too_long = clip.end is None and duration > length + max(LENGTH_TOLERANCE, 0.2 * length)
        if stream in settings.ready and (too_long or duration < end - max(LENGTH_TOLERANCE, 0.2 * end)):
            cause = f"its {len(values)} frames last {duration:.2f} s, but the {lead} lasts {length:.2f} s."
            faults.append(Fault(stream, f"{cause}\nCheck frame_rate, and that the rows are the frames."))
        elif times is None:
            first, count = (
                round(clip.start * settings.rate),
                max(1, round((end - clip.start) * settings.rate)),
            )
            piece = values[first : first + count]
            recording[stream] = np.pad(piece, (0, count - len(piece)))
        else:
            first, after = np.searchsorted(times, [clip.start, end], side="right")
            if first == after and np.abs(times - clip.start).min() > 1:
                cause = f"no mouth is seen from {clip.start:g} s to {end:g} s.\nCorrect the times."
                faults.append(Fault(stream, cause, True))
                continue
            kept = slice(max(first - 1, 0), after + 1)
            recording |= {stream: values[kept], f"{stream}.times": times[kept] - clip.start}
    return recording, faults
