"""A model, and recordings that it was not trained on, under one condition."""

import copy
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...base.arrays import Array
from ...frontend.conditions import Condition
from ...frontend.degrading import Degrader
from ...frontend.recording import Frames, Recording, content_of
from ...hmm.model.scores import StreamScores
from ..engine.tasks import Bundle, Result
from .archives import Archive

if TYPE_CHECKING:
    from ...recogniser.decoder import Decoder

SPEAKERS_KEPT = 16


class StreamFeatures:
    """One stream's features of an utterance, which are scored when that is first asked for.

    Scores push all else out of the processor's cache, so it is quicker to extract several utterances
    first. recording: gives the stream's track, which only the joint network needs.
    """

    def __init__(
        self,
        decoder: "Decoder",
        made: Mapping[str, Frames],
        duration: float,
        recording: Callable[[], Recording],
    ) -> None:
        self._decoder, self._features = decoder, decoder.features_from(made, duration)
        self._recording = recording

    @cached_property
    def scores(self) -> StreamScores:
        """The stream's scores of these features."""
        return self._decoder.with_senses(self._decoder.scores_of(*self._features), self._recording)


def scores_of(streams: Sequence[StreamFeatures]) -> StreamScores:
    """Score an utterance's streams, and put their scores together."""
    return StreamScores.joined([stream.scores for stream in streams])


# Of one utterance, by stream and by the archive of its recording, as two corpora may have the same ids.
CleanStreams = dict[tuple[Path, str], StreamFeatures]


@dataclass(frozen=True)
class EvaluationSide:
    """All that a step may know of a test side. It holds no transcripts.

    extracted: by stream, what its front end has made already, where the condition leaves it alone.
    talkers: the training utterances that a noise is mixed from, where the condition needs them.
    speakers: each utterance's id and speaker. adapted: each speaker's transforms, if the recipe adapts.
    """

    model: Result
    media: list[Result]
    extracted: dict[str, list[Result]]
    condition: Condition
    seed: int
    talkers: Bundle[str]
    speakers: Bundle[tuple[str, str]]
    adapted: Result | None = None


class EvaluationSet:
    """Reads, degrades and scores the utterances of an `EvaluationSide`.

    beside: another set of the same model, whose files are then not read again.
    """

    def __init__(self, side: EvaluationSide, beside: "EvaluationSet | None" = None) -> None:
        from ...recogniser.decoder import Decoder  # It loads the kernels.

        self.decoder: Decoder = beside.decoder if beside else Decoder(side.model.folder)
        self._archive: Callable[..., Archive] = beside._archive if beside else cache(Archive)
        self._media = self._archive(tuple(each.folder for each in side.media))
        self._extracted = {
            stream: self._archive(tuple(each.folder for each in results))
            for stream, results in side.extracted.items()
        }
        self.talkers: Sequence[Array] = _Talkers(self._media, side.talkers.items)
        self._degrade = Degrader(side.condition, side.seed, self.talkers)
        self._speaker_of, self._adapted = dict(side.speakers), side.adapted and Archive([side.adapted])
        self._for_speaker = lru_cache(SPEAKERS_KEPT)(self._load_speaker)

    def under(self, condition: Condition, seed: int) -> "EvaluationSet":
        """Copy a clean set for another condition. It keeps its model and its speakers' transforms."""
        other, extractors = copy.copy(self), self.decoder.extractors
        other._degrade = Degrader(condition, seed, self.talkers)
        other._extracted = {
            name: each
            for name, each in self._extracted.items()
            if extractors[name].setup.track not in condition.degraded_tracks
        }
        return other

    def recording(self, utterance: str, tracks: Collection[str] | None = None) -> Recording:
        """Give an utterance's recording as the condition degrades it, with all tracks or only with these."""
        return self._degrade(utterance, self._media.recording(utterance, tracks))

    def frames(self, utterance: str, streams: Collection[str] = ()) -> tuple[dict[str, Frames], float]:
        """Give the front ends' output for an utterance, in all streams or in these, and its duration."""
        extractors = {name: self.decoder.extractors[name] for name in streams or self.decoder.streams}
        recording = self.recording(
            utterance, [e.setup.track for s, e in extractors.items() if s not in self._extracted]
        )
        frames = {
            name: Frames(**self._extracted[name].read(utterance))
            if name in self._extracted
            else each.frames(recording)
            for name, each in extractors.items()
        }
        return frames, recording.duration

    def unreduced(self, frames: Mapping[str, Frames], duration: float) -> dict[str, Array]:
        """Turn the result of `frames` into each stream's features before the LDA."""
        return {
            name: each.unreduced(frames[name], duration) for name, each in self.decoder.extractors.items()
        }

    def scores(self, utterance: str) -> StreamScores:
        """Score an utterance in all streams."""
        return scores_of(self.features(utterance))

    def features(self, utterance: str, clean: CleanStreams | None = None) -> list[StreamFeatures]:
        """Give an utterance's features in each stream.

        clean: holds its streams that other conditions have left alone, so that each is scored only once.
        """
        decoder = self._for_speaker(self._speaker_of[utterance]) if self._adapted else self.decoder
        parts, degraded, file = [], self._degrade.degraded_tracks, self._media.file_of(utterance)
        for name, extractor in decoder.extractors.items():
            known = {} if clean is None or extractor.setup.track in degraded else clean
            if (file, name) not in known:
                recording = partial(self.recording, utterance, [extractor.setup.track])
                known[file, name] = StreamFeatures(decoder, *self.frames(utterance, [name]), recording)
            parts.append(known[file, name])
        return parts

    def _load_speaker(self, speaker: str) -> "Decoder":
        from ...recogniser.speakers import for_speaker

        assert self._adapted
        streams: dict[str, dict[str, Array]] = {name: {} for name in self.decoder.streams}
        for key, values in self._adapted.read(speaker).items():
            stream, _, name = key.partition("/")
            streams[stream][name] = values
        return for_speaker(self.decoder, streams)


class _Talkers(Sequence[Array]):
    """Each is read only when it is asked for."""

    def __init__(self, media: Archive, utterances: Sequence[str]) -> None:
        self._media, self._utterances = media, utterances

    def __len__(self) -> int:
        return len(self._utterances)

    def __getitem__(self, index: Any) -> Any:
        return content_of(self._media.recording(self._utterances[index], ["audio"]).tracks["audio"])
