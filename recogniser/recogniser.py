"""Recognising or aligning new files and arrays with a stored model."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np

from ..base.arrays import Array
from ..base.errors import AvfuseError, UsageError
from ..base.parts import FUSION_METHODS
from ..base.plugins import load_plugins
from ..base.words import SILENCE_LABELS, normal_word, words_in
from ..frontend.blocks import blocks_of
from ..frontend.media_settings import Place
from ..frontend.recording import Recording
from ..frontend.speechless import holds_a_syllable
from ..frontend.windows import Windows
from ..fusion.method import Fused
from ..hmm.model.scores import StreamScores
from .aligning.aligner import align_text
from .aligning.alignment import Alignment
from .confidence import phrases
from .continuous import LIVE, STORED, BlockSizes, Continuous, Scored
from .decoder import RecognisedWord
from .reader import Reader, name_of
from .recognition import Alternative, Recognition
from .search import Search

UNKNOWN = "<unk>"
# In seconds. A longer recording is taken in blocks.
LONGEST_WHOLE = 30.0
LEAST_OFFSET_NOTED = 0.08
# In nats for each frame of the words. Silence that was learned from trimmed clips fits some speech well.
SILENCES_LEAD = 2.0
_LOG = logging.getLogger("avfuse")
_LEFT_OUT = "is more like noise than speech, and is left out. --keep-noise keeps it."

# A file, or what `Recogniser.read` or `Recogniser.recording` has made.
Input = str | Path | Recording


class Recogniser(Reader):
    """Recognises and aligns files, arrays and live input with a trained system.

    rejects_noise: if true, a phrase that is more like taps or babble than speech is left out.
    """

    rejects_noise = True

    @classmethod
    def load(cls, folder: str | Path, plugins: Iterable[str | Path] = ()) -> "Recogniser":
        """Open a model folder, such as out/grid/models/1. plugins: files with the parts that the model
        names.
        """
        load_plugins(plugins)
        return cls(Path(folder))

    def features(self, source: Input) -> dict[str, Array]:
        """Give the features (frames, columns) of each stream that the recording has, as the models see
        them.
        """
        recording = source if isinstance(source, Recording) else self.read(source)
        present, _ = self._streams_in(recording, self.streams, {})
        return {name: self.extractors[name].features(recording) for name in present}

    def scores(self, source: Input) -> StreamScores:
        """Give the states' log scores (frames, states) in each stream that the recording has."""
        recording = source if isinstance(source, Recording) else self.read(source)
        return self.stream_scores(recording, self._streams_in(recording, self.streams, {})[0])

    def recognize(
        self,
        source: Input,
        method: str | None = None,
        align: str | None = None,
        nbest: int = 0,
        reject: float = 0.0,
    ) -> Recognition:
        """Recognise the words of a recording, or find the times of words that are known.

        method: a fusion method, or one stream. align: the words that are said.
        nbest: how many alternatives to list. reject: a word of less confidence becomes UNKNOWN.
        """
        method = self.chosen_method(method)
        wanted = [method] if method in self.streams else self.streams
        recording = source if isinstance(source, Recording) else self.read(source, streams=wanted)
        name, duration = name_of(recording), recording.duration

        def nothing(method: str, cause: str, notes: list[str]) -> Recognition:
            if align:
                raise AvfuseError(f"{name}: there is no speech to align: {cause}.\nCheck the file.")
            return Recognition(duration, method, [], {}, [*notes, f"{name}: no speech was found: {cause}."])

        is_long = duration > LONGEST_WHOLE and not nbest
        present, causes = self._usable(recording, wanted, judge_sound=not is_long)
        if not present:
            return nothing(wanted[0], causes[0], [])
        notes = [f"{name}: {cause}; recognised from the {' and '.join(present)} alone." for cause in causes]
        try:
            method = self.method_for(method, present)
            if is_long and align is None:
                return self._in_blocks(recording, method, notes, reject)
            scored = None if is_long else self._scored(recording, present, method)
        except AvfuseError as error:
            raise AvfuseError(f"{name}: {error}") from error.__cause__
        if scored and not self.hears_speech(scored.fused, recording):
            return nothing(method, "silence fits it better than any words", notes)
        exponents, offsets = (scored.fused.exponents, scored.fused.offsets) if scored else (None, None)
        if offsets is not None and abs(late := np.median(offsets[:, 1])) >= LEAST_OFFSET_NOTED:
            side = "after" if late > 0 else "before"
            notes.append(
                f"{name}: {present[0]} came {abs(late):.2f} s {side} the {present[1]}. That is corrected."
            )
        weights = {} if exponents is None else dict(zip(present, exponents.T, strict=True))
        if align is not None:
            return _as_recognition(self.align(recording, align, method), name, method, weights, notes)
        assert scored
        if (words := self._judged(scored, recording, notes)) is None:
            raise AvfuseError(
                f"{name}: its {duration:.2f} s are too short for anything that the model can recognise.\n"
                "Check the file."
            )
        alternatives = self._alternatives(scored.fused, nbest) if nbest and words else []
        return Recognition(duration, method, _finished(words, duration, reject), weights, notes, alternatives)

    def _alternatives(self, fused: Fused, count: int) -> list[Alternative]:
        found = self.search.alternatives(fused, count)
        return [
            Alternative(" ".join(span.output for span in spans if span.output), score)
            for score, spans in found
        ]

    def _judged(self, scored: Scored, recording: Recording, notes: list[str]) -> list[RecognisedWord] | None:
        """Give the words with their confidences. A phrase that is no speech goes into the notes instead."""
        method, scores, fused = scored
        if not (found := self.words_with_cues(scores, fused)):
            return None
        (spans, cues), weights, kept = found, self.confidence(method), []
        confidences = weights.confidences(cues).tolist()
        words = [
            word._replace(confidence=each) for word, each in zip(self.timed(spans), confidences, strict=True)
        ]
        for phrase in phrases(spans, self.frame_rate):
            start, end = words[phrase][0].start, words[phrase][-1].end
            if self.rejects_noise and weights.is_noise(cues[phrase], recording.sound, start, end):
                notes.append(_left_out(name_of(recording), start, end))
            else:
                kept += words[phrase]
        return kept

    def _scored(self, recording: Recording, present: Sequence[str], method: str) -> Scored:
        method, scores = self.method_for(method, present), self.stream_scores(recording, present)
        return Scored(method, scores, self.fuse(scores, method))

    def continuous(self, method: str, sizes: BlockSizes) -> Continuous:
        """Start recognising a recording that arrives in blocks of these sizes."""
        return Continuous(self, self._window_scorer(method), sizes, self.rejects_noise)

    def _window_scorer(self, method: str) -> Callable[[Recording], Scored | None]:
        """Give the function that scores a part of a recording by the streams that may hold speech there."""
        wanted = [method] if method in self.streams else self.streams

        def score(window: Recording) -> Scored | None:
            has_any = window.tracks.keys() & set(map(self._track, wanted))
            present = self._usable(window, wanted)[0] if has_any else []
            return self._scored(window, present, method) if present else None

        return score

    def _in_blocks(self, recording: Recording, method: str, notes: list[str], reject: float) -> Recognition:
        listener, words = self.continuous(method, STORED), []
        frames = self.manifest.front_end.clock.frame_count(recording.duration)
        weights: dict[str, Array] = defaultdict(lambda: np.zeros(frames))
        for block in chain(blocks_of(recording, listener.sizes.block), [None]):
            words += listener.hear(block) if block else listener.finish()
            for stream, values in listener.weights.items():
                part = weights[stream][listener.weights_from :][: len(values)]
                part[:] = values[: len(part)]
        if listener.left_out:
            notes.append(f"{name_of(recording)}: what gave {len(listener.left_out)} words {_LEFT_OUT}")
        return Recognition(
            recording.duration, method, _finished(words, recording.duration, reject), dict(weights), notes
        )

    def listen(
        self,
        *sources: str,
        method: str | None = None,
        reject: float = 0.0,
        mouth: Place | None = None,
        note: Callable[[str], None] = _LOG.warning,
    ) -> Iterator[RecognisedWord]:
        """Recognise live input, and give each word within a second of its end.

        sources: "-" for standard input, devices, or a file. note: is told of what is left out as noise.
        """
        from ..frontend.live import live_blocks

        method, media = self.chosen_method(method), self._media(mouth)
        tracks = (
            set(map(self._track, [method] if method in self.streams else self.streams)) - media.ready.keys()
        )
        if not tracks:
            raise UsageError("--live: the model reads ready features, not sound or pictures.\nGive it files.")
        listener = self.continuous(method, LIVE)
        for block in chain(live_blocks(sources, media, tracks, listener.sizes.block), [None]):
            yield from _finished(listener.hear(block) if block else listener.finish(), np.inf, reject)
            if listener.left_out:
                note(_left_out("--live", listener.left_out[0].start, listener.left_out[-1].end))
                listener.left_out.clear()

    def hears_speech(self, fused: Fused, recording: Recording) -> bool:
        """Tell whether the best path has words, and silence alone does not fit far better than they do.

        A grammar forces words on any recording. Only the frames' scores are compared, as the penalty and the
        language model are charged to words alone. A sound that holds a syllable is speech in any case.
        """
        speech, silence = (search.best_path(fused) for search in (self.search, self._silence))
        if speech is None or silence is None:
            return True
        scores = self.speller.scored(fused)[1]
        with_words, without = (
            scores[np.arange(len(scores)), path.states()].sum() for path in (speech, silence)
        )
        spoken = sum(span.end - span.start for span in speech.words() if span.output)
        return spoken > 0 and (
            without - with_words < SILENCES_LEAD * spoken or holds_a_syllable(recording.sound, 0, np.inf)
        )

    @cached_property
    def _silence(self) -> Search:
        return self.search.for_words([])

    def chosen_method(self, method: str | None) -> str:
        """Check the name of a fusion method or a stream. For None, give the model's usual method."""
        if method is None:
            return self.usual_method
        if (method := method.lower()) not in self.streams and not FUSION_METHODS.get(method):
            raise UsageError(f"--method: {FUSION_METHODS.missing(method, *self.streams)}")
        return method

    def align(self, source: Input, text: str, method: str | None = None) -> Alignment:
        """Find the times of a text's words and phones in a recording of any length, and how well they fit."""
        method = self.chosen_method(method)
        wanted = [method] if method in self.streams else self.streams
        recording = source if isinstance(source, Recording) else self.read(source, streams=wanted)
        # Letter case and punctuation tell phones apart.
        pieces = text.split() if self.manifest.unit == "phone" else words_in(text)
        return self.align_words(lambda: recording, [w for w in pieces if w not in SILENCE_LABELS], method)

    def align_words(
        self,
        read: Callable[[], Recording],
        words: Sequence[str],
        method: str | None = None,
        least_fit: float | None = None,
    ) -> Alignment:
        """Align words with the recording that `read` gives, which is called anew for each window of it.

        least_fit: a text that fits worse does not belong to the recording.
        """
        score = self._window_scorer(self.chosen_method(method))
        windows = Windows(read, self.manifest.front_end.clock)
        spelled = [word if word in self.lexicon else self._spellings.get(word, word) for word in words]
        return align_text(
            self,
            spelled,
            windows,
            lambda each: found.fused.scores if (found := score(each)) else None,
            least_fit,
        )

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {normal_word(word): word for word in self.lexicon}


def _as_recognition(
    found: Alignment, name: str, method: str, weights: dict[str, Array], notes: list[str]
) -> Recognition:
    """Give the alignment of the recording of this name as a recognition, with its doubts among the notes."""
    if found.is_foreign:
        raise AvfuseError(f"{name}: the text does not belong to it.\nCorrect the text, or check the file.")
    words = [RecognisedWord(word, start, end, fit or 0.0) for word, start, end, fit in found.words]
    notes = [*notes, *(f"{name}: {doubt}." for doubt in found.doubts)]
    return Recognition(found.duration, method, words, weights, notes, phones=found.phones)


def _left_out(name: str, start: float, end: float) -> str:
    return f"{name}: {start:.2f} s to {end:.2f} s {_LEFT_OUT}"


def _finished(words: Iterable[RecognisedWord], duration: float, reject: float) -> list[RecognisedWord]:
    return [
        each._replace(
            word=UNKNOWN if (each.confidence or 0) < reject else each.word, end=min(each.end, duration)
        )
        for each in words
    ]
