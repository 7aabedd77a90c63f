"""Recognising or aligning new files and arrays with a stored model."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..base.arrays import Array
from ..base.errors import AvfuseError, UsageError, did_you_mean, raise_faults
from ..base.parts import FUSION_METHODS
from ..base.plugins import load_plugins
from ..base.words import SILENCE_LABELS, normal_word, words_in
from ..frontend.from_arrays import recording_of
from ..frontend.media_settings import MediaSettings, Place
from ..frontend.reading import read_recordings
from ..frontend.recording import Clip, Recording
from ..frontend.speechless import why_speechless
from ..fusion.method import Fused
from ..hmm.model.scores import StreamScores
from .decoder import Decoder, RecognisedWord
from .feature_files import read_htk_features
from .search import Search

FEATURE_SUFFIXES = (".npy", ".htk", ".mfc", ".mfcc", ".plp", ".fea", ".feat")

# A file, or what `Recogniser.read` or `Recogniser.recording` has made.
Input = str | Path | Recording


@dataclass(frozen=True)
class Recognition:
    """weights: (frames,) for each stream, where the method works through them. notes: for the user."""

    duration: float
    method: str
    words: list[RecognisedWord]
    weights: dict[str, Array]
    notes: list[str]

    @property
    def text(self) -> str:
        return " ".join(word.word for word in self.words)


@dataclass(frozen=True)
class FileRecording(Recording):
    """lacking: why it has not got a track, by the track's name."""

    path: Path
    lacking: Mapping[str, str]


class Recogniser(Decoder):
    @classmethod
    def load(cls, folder: str | Path, plugins: Iterable[str | Path] = ()) -> "Recogniser":
        """folder: such as out/grid/models/1. plugins: files with the parts that the model names."""
        load_plugins(plugins)
        return cls(Path(folder))

    def features(self, source: Input) -> dict[str, Array]:
        """(frames, columns) for each stream that the recording has, as the models see them."""
        recording = source if isinstance(source, Recording) else self.read(source)
        present, _ = self._streams_in(recording, self.streams, {})
        return {name: self.extractors[name].features(recording) for name in present}

    def scores(self, source: Input) -> StreamScores:
        """Log densities (frames, states) for each stream that the recording has."""
        recording = source if isinstance(source, Recording) else self.read(source)
        return self.stream_scores(recording, self._streams_in(recording, self.streams, {})[0])

    def recognize(self, source: Input, method: str | None = None, align: str | None = None) -> Recognition:
        """method: a fusion method, or one stream. align: the words that are said, to find their times."""
        method, search = self.chosen_method(method), None if align is None else self.alignment(align)
        wanted = [method] if method in self.streams else self.streams
        recording = source if isinstance(source, Recording) else self.read(source, streams=wanted)
        name = _name(recording)

        def nothing(method: str, cause: str, notes: list[str]) -> Recognition:
            if align:
                raise AvfuseError(f"{name}: there is no speech to align: {cause}.\nCheck the file.")
            return Recognition(
                recording.duration, method, [], {}, [*notes, f"{name}: no speech was found: {cause}."]
            )

        audio, sound = self.manifest.front_end.sound, recording.sound
        speechless = why_speechless(sound, audio) if audio and sound else None
        if speechless and recording.tracks.keys() & set(map(self._track, wanted)) == {"audio"}:
            return nothing("audio", speechless, [])
        present, causes = self._streams_in(recording, wanted, {"audio": speechless} if speechless else {})
        notes = [f"{name}: {cause}; recognised from the {' and '.join(present)} alone." for cause in causes]
        method = present[0] if len(present) == 1 else method
        try:
            fused = self.fuse(self.stream_scores(recording, present), method)
        except AvfuseError as error:
            raise AvfuseError(f"{name}: {error}") from error.__cause__
        if not self.hears_speech(fused):
            return nothing(method, "silence fits it better than any words", notes)
        if (words := self.words(fused, search)) is None:
            what = "the transcript" if align else "anything that the model can recognise"
            raise AvfuseError(
                f"{name}: its {recording.duration:.2f} s are too short for {what}.\nCheck the file."
            )
        words = [word._replace(end=min(word.end, recording.duration)) for word in words]
        weights = {} if fused.exponents is None else dict(zip(present, fused.exponents.T, strict=True))
        return Recognition(recording.duration, method, words, weights, notes)

    def hears_speech(self, fused: Fused) -> bool:
        """Whether any words that it can recognise fit better than silence alone."""
        speech, silence = (search.best_path(fused) for search in (self.search, self._silence))
        if speech is None or silence is None:
            return True
        return any(span.output for span in speech.words()) and speech.score > silence.score

    @cached_property
    def _silence(self) -> Search:
        return self.search.for_words([])

    def chosen_method(self, method: str | None) -> str:
        """`agreement` unless another is named, or the model is not calibrated for it."""
        if method is None:
            return "agreement" if self.has_learned("agreement") else "fixed"
        if (method := method.lower()) not in self.streams and not FUSION_METHODS.get(method):
            raise UsageError(f"--method: {FUSION_METHODS.missing(method, *self.streams)}")
        return method

    def alignment(self, text: str) -> Search:
        spelled = {normal_word(word): word for word in self.lexicon} | {word: word for word in self.lexicon}
        said = [word for word in words_in(text) if word not in SILENCE_LABELS]
        raise_faults(
            [
                f'--align: the word "{word}" has no model.\n{did_you_mean(word, self.lexicon)}Correct it.'
                for word in dict.fromkeys(said)
                if word not in spelled
            ]
        )
        return self.search.for_words([spelled[word] for word in said])

    def check_tracks(self, names: Iterable[str]) -> None:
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
    ) -> Recording:
        """Decode a file once, for all the model's streams or for these.

        files: for tracks that are not in the file itself, a path in which {stem} is the file's.
        mouth: where it is, if not where it was in training.
        """
        path, files, media = Path(file), files or {}, self._media(mouth)
        self.check_tracks(files)
        wanted = list(dict.fromkeys(map(self._track, streams or self.streams)))
        others = [name for name in wanted if name not in files]
        ready, raw = (
            [name for name in others if name in media.ready],
            [n for n in others if n not in media.ready],
        )
        own = ready[:1] if ready and (not raw or path.suffix.lower() in FEATURE_SUFFIXES) else raw
        sources = {
            name: path if name in own else Path(str(files[name]).replace("{stem}", path.stem))
            for name in wanted
            if name in own or name in files
        }
        for source in (source for source in (path, *sources.values()) if not source.is_file()):
            if source.is_dir():
                raise AvfuseError(f"{source}: this is a folder.\nName its recordings, as {source / '*.mp4'}.")
            raise AvfuseError(f"{source}: there is no such file.\nName a recording on this machine.")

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
        """From arrays. sound: (samples,) and their rate. pictures: uint8, grey or RGB, and their rate.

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
        """Those that it has, and why it has not the others. useless: tracks that it has, with the cause."""
        lacking = recording.lacking if isinstance(recording, FileRecording) else {}
        causes = {
            track: useless.get(track) or lacking.get(track) or f"it has no {track}"
            for track in map(self._track, wanted)
            if track in useless or track not in recording.tracks
        }
        if not (present := [name for name in wanted if self._track(name) not in causes]):
            way_out = f"Name a file with the {' or '.join(causes)}."
            raise AvfuseError(f"{_name(recording)}: {'; '.join(causes.values())}.\n{way_out}")
        return present, list(causes.values())


def _name(recording: Recording) -> str:
    return str(recording.path) if isinstance(recording, FileRecording) else "the recording"
