"""From a clip's files to a recording: its sound, mouth crops and ready features, on one clock."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext, suppress
from itertools import takewhile
from pathlib import Path

import numpy as np

from ..base.arrays import Array
from ..base.errors import AvfuseError
from ..features.media.channels import Channel
from ..features.media.containers import MediaFault, Source, TrackMissing, opened_once
from ..features.media.matlab import read_lips
from ..features.media.pictures import read_pictures
from ..features.media.sound import read_sound
from ..features.video.lips import Crop
from ..features.video.mouth import everyones_mouths
from .cutting import Fault, FileTrack, Film, cut_out
from .face_tracker import FaceTracker
from .media_settings import MediaSettings
from .recording import END_TOLERANCE, Clip, Frames, Recording, Sound

WIDEST_FEATURES = 8000


# From a file of ready features that is no .npy to its frames (frames, columns), and their rate.
FeatureReader = Callable[[Path], tuple[Array, float]]


def read_recordings(
    clips: Iterable[Clip], settings: MediaSettings, read_features: FeatureReader
) -> Iterator[tuple[Recording, list[Fault]]]:
    """Decode each clip's files into a recording, and give it with its faults.

    A track with a fault is left out. A file that consecutive clips share is decoded once.
    """
    clips = list(clips)
    needed_until: dict[Path, float] = {}
    for clip in clips:
        for path in clip.sources.values():
            needed_until[path] = max(needed_until.get(path, 0), np.inf if clip.end is None else clip.end)
    held: dict[str, tuple[tuple[Path, tuple[Channel, ...]], FileTrack | Film | Fault]] = {}
    for clip in clips:
        wanted = {
            name: (path, clip.channels if name == "audio" else ()) for name, path in clip.sources.items()
        }
        wanted = {name: each for name, each in wanted.items() if name not in held or held[name][0] != each}
        raw = [path for name, (path, _) in wanted.items() if name not in settings.ready]
        with opened_once(raw[0]) if len(raw) == 2 and raw[0] == raw[1] else nullcontext() as both:
            for name, (path, channels) in wanted.items():
                track = _read(name, path, both, channels, settings, needed_until[path], read_features)
                held[name] = (path, channels), track
        found = {name: held[name][1] for name in clip.sources}
        tracks = {name: track for name, track in found.items() if not isinstance(track, Fault)}
        recording, faults = cut_out(clip, tracks, settings) if tracks else (Recording(0.0, {}), [])
        yield recording, [*(fault for fault in found.values() if isinstance(fault, Fault)), *faults]


def _read(
    name: str,
    path: Path,
    opened: Source | None,
    channels: tuple[Channel, ...],
    settings: MediaSettings,
    until: float,
    read_features: FeatureReader,
) -> FileTrack | Film | Fault:
    try:
        if name in settings.ready:
            values, rate = (_read_npy(path), None) if path.suffix.lower() == ".npy" else read_features(path)
            return ready_track(values, settings.ready[name] or rate, name)
        if name == "audio":
            samples = read_sound(opened or path, settings.rate, channels)
            return FileTrack(Sound(samples, settings.rate), len(samples) / settings.rate)
        if path.is_dir():
            from ..features.media.picture_folders import read_picture_folder  # Pillow is slow to import.

            return film_of(read_picture_folder(path, settings.picture_rate), settings)._replace(
                is_folder=True
            )
        is_matlab = path.suffix.lower() == ".mat"
        pictures = read_lips(path) if is_matlab else read_pictures(opened or path, to_cut=True)
        film = film_of(pictures, settings, until)
        with suppress(MediaFault):
            film = film._replace(sound=read_sound(path, settings.rate) if len(film.people) > 1 else None)
        return film
    except MediaFault as fault:
        return Fault(name, str(fault), isinstance(fault, TrackMissing))
    except AvfuseError as error:
        return Fault(name, str(error).removeprefix(f"{path}: "))


def film_of(pictures: Iterable[tuple[float, Array]], settings: MediaSettings, until: float = np.inf) -> Film:
    """Find and cut out everyone's mouth in a video's (seconds, picture) pairs, up to the time `until`."""
    stamps: list[float] = []

    def wanted(picture: tuple[float, Array]) -> bool:
        stamps.append(picture[0])
        return picture[0] <= until + END_TOLERANCE

    crop, tracker = Crop(**dict(settings.crop)), FaceTracker(settings.tracker.choice)
    people = everyones_mouths(takewhile(wanted, pictures), settings.mouth, crop, tracker)
    last_lasts = np.ptp(stamps) / (len(stamps) - 1) if len(stamps) > 1 else 0.0
    return Film(people, None, max(stamps) + float(last_lasts))


def _read_npy(path: Path) -> Array:
    try:
        # Mapped, so that a header that claims too much allocates nothing.
        return np.lib.format.open_memmap(path, "r")
    except (ValueError, EOFError):
        raise MediaFault("it is not a whole .npy file of numbers.\nSave it again with numpy.save.") from None


def ready_track(values: Array, rate: float | None, name: str) -> FileTrack:
    """Check ready features (frames, columns), and make a track of them at `rate` frames a second."""
    if rate is None:
        raise MediaFault(f"a .npy file has no frame rate.\nGive it as frame_rate, in the section {name}.")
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
    return FileTrack(Frames(np.arange(len(values)) / rate, np.array(values, np.float32)), len(values) / rate)
