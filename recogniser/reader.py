"""Reading files and arrays as a model needs them, and telling which of its streams they can feed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..base.arrays import Array
from ..base.errors import AvfuseError, UsageError, did_you_mean
from ..frontend.from_arrays import recording_of
from ..frontend.media_settings import MediaSettings, Place
from ..frontend.reading import read_recordings
from ..frontend.recording import Clip, Recording
from ..frontend.speechless import why_speechless
from .decoder import Decoder
from .feature_files import read_htk_features

FEATURE_SUFFIXES = (".npy", ".htk", ".mfc", ".mfcc", ".plp", ".fea", ".feat")


@dataclass(frozen=True)
class FileRecording(Recording):
    """A recording that was read from a file. lacking: for each track that it lacks, the reason."""

    path: Path
    lacking: Mapping[str, str]


class Reader(Decoder):
    """A decoder that also turns files and arrays into recordings, as its model's were made in training."""

    def check_tracks(self, names: Iterable[str]) -> None:
        """Refuse any name that is not that of a track which the model's streams read."""
        known = list(dict.fromkeys(map(self._track, self.streams)))
        for name in (name for name in names if name not in known):
            raise UsageError(
                f'--stream: the model has no "{name}".\n{did_you_mean(name, known)}It has {", ".join(known)}.'
            )

    def read(
        self,
        file: str | Path,
        files: Mapping[str, str | Path] | None = None,
        mouth: Place | None = None,
        streams: Sequence[str] | None = None,
        picture_rate: float | None = None,
    ) -> Recording:
        """Decode a file once, for all the model's streams or for these.

        files: for tracks that are not in the file itself, a path in which {stem} is the file's.
        mouth: where it is, if not where it was in training. picture_rate: of a folder of pictures.
        """
        path, files, media = Path(file), files or {}, self._media(mouth)
        media = media.model_copy(update={"picture_rate": picture_rate})
        self.check_tracks(files)
        wanted = list(dict.fromkeys(map(self._track, streams or self.streams)))
        others = [name for name in wanted if name not in files]
        ready, raw = (
            [name for name in others if name in media.ready],
            [n for n in others if n not in media.ready],
        )
        own = ready[:1] if ready and (not raw or path.suffix.lower() in FEATURE_SUFFIXES) else raw
        own = [name for name in own if name == "video"] if path.is_dir() else own
        sources = {
            name: path if name in own else Path(str(files[name]).replace("{stem}", path.stem))
            for name in wanted
            if name in own or name in files
        }
        for source in (source for source in (path, *sources.values()) if not source.is_file()):
            if not source.is_dir():
                raise AvfuseError(f"{source}: there is no such file.\nName a recording on this machine.")
            if not (picture_rate and source == sources.get("video")):
                raise AvfuseError(
                    f"{source}: this is a folder.\nName its recordings, as {source / '*.mp4'}; "
                    "or if it holds one video's pictures, give --picture-rate."
                )

        ((recording, faults),) = read_recordings([Clip(path.stem, sources)], media, read_htk_features)
        for fault in (fault for fault in faults if not fault.missing):
            raise AvfuseError(f"{sources[fault.track]}: {fault.cause}")
        lacking = {name: f"no --stream gives its {name}" for name in wanted if name not in sources}
        lacking |= {fault.track: fault.cause.partition("\n")[0].rstrip(".") for fault in faults}
        return FileRecording(recording.duration, recording.tracks, path, lacking)

    def recording(
        self,
        sound: tuple[Array, int] | None = None,
        pictures: tuple[Array, float] | None = None,
        features: Mapping[str, Array] | None = None,
        mouth: Place | None = None,
    ) -> Recording:
        """Make a recording from arrays in memory, as `read` does from a file.

        sound: (samples,) and their rate. pictures: uint8, grey or RGB, and their rate.
        features: ready ones (frames, columns) by stream, at the rate that they had in training.
        """
        media = self._media(mouth)
        self.check_tracks(features or {})
        ready = {
            name: (values, media.ready.get(name) or self.frame_rate)
            for name, values in (features or {}).items()
        }
        return recording_of(media, sound, pictures, ready)

    def _media(self, mouth: Place | None) -> MediaSettings:
        media = self.manifest.front_end.media
        return media.model_copy(update={"mouth": mouth or media.mouth})

    def _track(self, stream: str) -> str:
        return self.extractors[stream].setup.track

    def _streams_in(
        self, recording: Recording, wanted: Sequence[str], useless: Mapping[str, str]
    ) -> tuple[list[str], list[str]]:
        """List the wanted streams whose tracks a recording has, and the reasons why it lacks the others.

        useless: tracks that it has but that must not be used, each with the reason.
        """
        lacking = recording.lacking if isinstance(recording, FileRecording) else {}
        causes = {
            track: useless.get(track) or lacking.get(track) or f"it has no {track}"
            for track in map(self._track, wanted)
            if track in useless or track not in recording.tracks
        }
        if not (present := [name for name in wanted if self._track(name) not in causes]):
            way_out = f"Name a file with the {' or '.join(causes)}."
            raise AvfuseError(f"{name_of(recording)}: {'; '.join(causes.values())}.\n{way_out}")
        return present, list(causes.values())

    def _usable(
        self, recording: Recording, wanted: Sequence[str], judge_sound: bool = True
    ) -> tuple[list[str], list[str]]:
        """List the wanted streams that may hold speech in a recording, and why the others do not."""
        audio, sound = self.manifest.front_end.sound, recording.sound
        speechless = why_speechless(sound, audio, judge_sound) if audio and sound else None
        if speechless and recording.tracks.keys() & set(map(self._track, wanted)) == {"audio"}:
            return [], [speechless]
        return self._streams_in(recording, wanted, {"audio": speechless} if speechless else {})


def name_of(recording: Recording) -> str:
    """Name a recording in a message, by its file if it has one."""
    return str(recording.path) if isinstance(recording, FileRecording) else "the recording"
