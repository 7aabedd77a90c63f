"""Recognising or aligning one new file with a stored model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..base.arrays import Array
from ..base.errors import AvfuseError, UsageError, did_you_mean, raise_faults
from ..corpus.spelling import normal_word
from ..features.mouth import Region
from ..hmm.fusion import METHODS
from .inputs import Clip
from .recogniser import Heard, Recogniser
from .recordings import read_recordings
from .signals import Recording

FEATURE_SUFFIXES = (".npy", ".htk", ".mfc", ".mfcc", ".plp", ".fea", ".feat")


@dataclass(frozen=True)
class Recognition:
    """weights: (frames,) for each stream, where the method works through them. notes: for the user."""

    path: Path
    duration: float
    method: str
    words: list[Heard]
    weights: dict[str, Array]
    notes: list[str]


class Listener:
    """files: for streams that are not in the file itself, a path in which {stem} is the file's."""

    def __init__(
        self,
        model: Path,
        method: str | None,
        files: Mapping[str, str],
        mouth: Region | None,
        text: Sequence[str] | None,
    ) -> None:
        self.recogniser = recogniser = Recogniser(model)
        self.files, self.text, streams = files, text, recogniser.streams
        media = recogniser.manifest.front_end.media
        self.media = media.model_copy(update={"mouth": mouth or media.mouth})
        self.method = method or ("agreement" if recogniser.options.calibration else "fixed")
        for option, names, known in (
            ("--method", [self.method], [*streams, *METHODS]),
            ("--stream", files, streams),
        ):
            for name in (name for name in names if name not in known):
                raise UsageError(
                    f'{option}: the model has no "{name}".\n'
                    f"{did_you_mean(name, known)}It has {', '.join(known)}."
                )
        spelled = {normal_word(word): word for word in recogniser.lexicon}
        text = text and [word if word in recogniser.lexicon else spelled.get(word, word) for word in text]
        raise_faults(
            [
                f'--align: the word "{word}" has no model.\n'
                f"{did_you_mean(word, recogniser.lexicon)}Correct it."
                for word in dict.fromkeys(text or ())
                if word not in recogniser.lexicon
            ]
        )
        self.network = None if text is None else recogniser.network_of(text)

    def listen(self, path: Path) -> Recognition:
        recogniser = self.recogniser
        wanted = [self.method] if self.method in recogniser.streams else recogniser.streams
        recording, lacking = self._read(path, wanted)
        if "audio" in recording and (
            cause := recogniser.manifest.front_end.why_speechless(recording["audio"])
        ):
            if lacking.keys() == {*wanted} - {"audio"}:
                return self._nothing(path, recording, "audio", cause, [])
            lacking["audio"] = cause
        present = [stream for stream in wanted if stream not in lacking]
        if not present:
            raise AvfuseError(
                f"{path}: {'; '.join(lacking.values())}.\nName a file with the {' or '.join(wanted)}."
            )
        notes = [
            f"{path}: {cause}; recognised from the {' and '.join(present)} alone."
            for cause in lacking.values()
        ]
        method = present[0] if len(present) == 1 else self.method
        try:
            fused = recogniser.fuse(recogniser.evidence(recording, present), method, present)
        except AvfuseError as error:
            raise AvfuseError(f"{path}: {error}") from None
        if not recogniser.hears_speech(fused):
            return self._nothing(path, recording, method, "silence fits it better than any words", notes)
        words, duration = recogniser.words(fused, self.network), float(recording["duration"])
        if words is None:
            what = "the transcript" if self.text else "anything that the model can recognise"
            raise AvfuseError(f"{path}: its {duration:.2f} s are too short for {what}.\nCheck the file.")
        words = [word._replace(end=min(word.end, duration)) for word in words]
        weights = {} if fused.exponents is None else dict(zip(present, fused.exponents.T, strict=True))
        return Recognition(path, duration, method, words, weights, notes)

    def _nothing(
        self, path: Path, recording: Recording, method: str, cause: str, notes: list[str]
    ) -> Recognition:
        if self.text:
            raise AvfuseError(f"{path}: there is no speech to align: {cause}.\nCheck the file.")
        notes = [*notes, f"{path}: no speech was found: {cause}."]
        return Recognition(path, float(recording["duration"]), method, [], {}, notes)

    def _read(self, path: Path, wanted: Sequence[str]) -> tuple[Recording, dict[str, str]]:
        """With the cause for each stream that it lacks."""
        sources = {
            name: Path(self.files[name].replace("{stem}", path.stem)) for name in wanted if name in self.files
        }
        others = [name for name in wanted if name not in sources]
        ready, raw = (
            [name for name in others if (name in self.media.ready) == kind] for kind in (True, False)
        )
        own = ready[:1] if ready and (not raw or path.suffix.lower() in FEATURE_SUFFIXES) else raw
        sources = {name: sources.get(name, path) for name in wanted if name in sources or name in own}
        for source in (source for source in (path, *sources.values()) if not source.is_file()):
            if source.is_dir():
                raise AvfuseError(f"{source}: this is a folder.\nName its recordings, as {source / '*.mp4'}.")
            raise AvfuseError(f"{source}: there is no such file.\nName a recording on this machine.")

        ((recording, faults),) = read_recordings([Clip(path.stem, sources)], self.media)
        for fault in (fault for fault in faults if not fault.missing):
            raise AvfuseError(f"{sources[fault.stream]}: {fault.cause}")
        lacking = {name: f"no --stream gives its {name}" for name in wanted if name not in sources}
        lacking |= {fault.stream: fault.cause.partition("\n")[0].rstrip(".") for fault in faults}
        return recording, lacking
