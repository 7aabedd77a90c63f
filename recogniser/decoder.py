"""A stored model at work: from a recording to features, scores, fused scores and words.

The decode stage and `avfuse recognize` both go through here.
"""

import copy
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import ValidationError

from ..base.arrays import Array
from ..base.errors import AvfuseError
from ..base.parts import FUSION_METHODS, Instance, Part
from ..frontend.extractor import Extractor, StreamSetup, check_width
from ..frontend.recording import Frames, Recording
from ..fusion.method import Fused, alone, family, fuse, needs_arrays
from ..hmm.model.scores import StreamScores
from ..hmm.model.state_table import StateTable
from ..hmm.search.graph import WordGraph
from ..hmm.search.network import Network
from ..hmm.search.paths import WordSpan
from ..hmm.search.word_posteriors import node_posteriors
from ..htk.formats.dictionary import read_dictionary
from ..htk.formats.models import read_mmf
from ..htk.formats.slf import read_slf
from ..neural.hybrid import Hybrid
from .compensating import AudioCompensator
from .confidence import FUSED, SCALE, Weights, frame_cues, misfits, word_cues
from .folder import (
    CONFIDENCE_FILE,
    DICTIONARY_FILE,
    FUSION_FILE,
    HYBRID_FILE,
    MANIFEST_FILE,
    MODELS_FILE,
    NETWORK_FILE,
    load_folder,
    stream_file,
)
from .search import Search


class RecognisedWord(NamedTuple):
    """Times are in seconds. score: its fused log likelihood, with the penalty.

    confidence: the probability that it is right, where that was asked for.
    """

    word: str
    start: float
    end: float
    score: float
    confidence: float | None = None


class Decoder:
    """streams: their names, in the order of the models' streams. learned: the arrays of each file."""

    def __init__(self, folder: Path) -> None:
        self.folder, (self.manifest, self.learned) = folder, load_folder(folder)
        settings = self.manifest.front_end
        self.streams, self.frame_rate = list(settings.all_streams()), settings.frame_rate
        self.extractors = {
            name: Extractor(StreamSetup.of(settings, name), self.learned.get(stream_file(name)))
            for name in self.streams
        }
        self.table = StateTable(read_mmf(folder / MODELS_FILE))
        self.lexicon = read_dictionary(folder / DICTIONARY_FILE)
        graph = read_slf(folder / NETWORK_FILE).simplified()
        self._check_files_fit(graph)
        self.search = Search(graph, self.lexicon, self.table, self.manifest.beam)
        self._pauses = self.search.silence(self.table)
        self._hybrids = {
            name: Hybrid.from_arrays(self.learned[HYBRID_FILE.format(name)]) for name in self.manifest.hybrid
        }
        self._methods: dict[str, Instance] = {}

    def _check_files_fit(self, graph: WordGraph) -> None:
        used = {name for ways in self.lexicon.values() for way in ways for name in way.models}
        lacking = sorted({*graph.words()} - self.lexicon.keys()) or sorted(
            used - self.table.models.models.keys()
        )
        needed = [
            stream_file(name) for name, e in self.extractors.items() if e.setup.settings.choice.part.learns
        ]
        needed += [HYBRID_FILE.format(name) for name in self.manifest.hybrid]
        if lacking:
            what = f'"{lacking[0]}" has no model'
        elif len(self.streams) != len(self.table.streams):
            what = "the number of streams differs"
        elif unlisted := [name for name in needed if name not in self.learned]:
            what = f"{MANIFEST_FILE} does not list {unlisted[0]}"
        else:
            return
        raise AvfuseError(f"{self.folder}: its files do not belong together: {what}.\nCopy the model again.")

    def has_learned(self, method: str) -> bool:
        return FUSION_FILE.format(family(FUSION_METHODS[method])) in self.learned

    def stream_scores(self, recording: Recording, streams: Sequence[str] | None = None) -> StreamScores:
        """Of all the model's streams, or of these."""
        frames = {name: self.extractors[name].frames(recording) for name in streams or self.streams}
        return self.scores_of(*self.features_from(frames, recording.duration))

    def features_from(
        self, made: Mapping[str, Frames], duration: float
    ) -> tuple[dict[str, Array], Array | None]:
        """What `scores_of` takes. made: by stream, what its front end has made of a recording."""
        extractors = {name: self.extractors[name] for name in made}
        features = {name: e.reduced(e.unreduced(made[name], duration)) for name, e in extractors.items()}
        is_compensated = "audio" in made and self._compensate
        return features, extractors["audio"].removed_mean(made["audio"]) if is_compensated else None

    def scores_of(self, features: Mapping[str, Array], removed_mean: Array | None = None) -> StreamScores:
        """features: (frames, width) by stream, in the model's order. removed_mean: from the audio's."""
        indices = list(map(self.streams.index, features))
        for index, (name, frames) in zip(indices, features.items(), strict=True):
            check_width(name, frames, self.table.models.widths[index])
        compensate = self._compensate if "audio" in features else None
        rescored = list(compensate(features["audio"], removed_mean)) if compensate else []
        if len(features) == 1 and sum(len(each.frames) for each in rescored) == len(*features.values()) > 0:
            # No frame keeps the scores of the clean Gaussians.
            stacked = np.zeros((1, len(features["audio"]), len(self.table.states)), self.table.dtype)
        else:
            stacked = self.table.scores(list(features.values()), indices)
        for (name, frames), own in zip(features.items(), stacked, strict=True):
            if name in self._hybrids:
                hybrid = self.manifest.hybrid[name] * self._hybrids[name].scores(frames)
                # A perceptron is sure of itself even on garbage. The Gaussians' level keeps a fault visible.
                own[:] = hybrid + (own.max(axis=1) - hybrid.max(axis=1))[:, None]
        scores = StreamScores(
            stacked, self.table.peaks[indices], list(features), self.streams, self.frame_rate
        )
        scores.features, scores.pauses = features, self._pauses
        for each in rescored:
            scores.rescore("audio", *each)
        return scores

    @cached_property
    def _compensate(self) -> AudioCompensator | None:
        if not (settings := self.manifest.compensation):
            return None
        rate = self.manifest.front_end.media.rate
        return AudioCompensator(self.extractors["audio"], rate, self.table, self._pauses, settings)

    def with_parts(self, extractors: dict[str, Extractor], table: StateTable) -> "Decoder":
        """A copy for one speaker, which shares the search network."""
        changed = copy.copy(self)
        changed.extractors, changed.table = extractors, table
        vars(changed).pop("_compensate", None)
        return changed

    def fuse(self, scores: StreamScores, method: str) -> Fused:
        """method: a fusion method, or the name of one stream."""
        if method in self.streams:
            return alone(scores, list(scores).index(method))
        if method not in self._methods:
            self._methods[method] = self._method(FUSION_METHODS[method])
        return fuse(self._methods[method], scores)

    def _method(self, method: Part) -> Instance:
        if needs_arrays(method) and not self.has_learned(method.name):
            raise AvfuseError(
                f"{method.name}: the model is not calibrated for it: its recipe did not list it, or had too "
                "few utterances to hold any out.\nTrain again with it among the methods, or choose another."
            )
        where = f"{self.folder / MANIFEST_FILE}: fusion.{family(method)}"
        # A plug-in that came after the model has its defaults, but no built-in default may reach a model.
        stored = self.manifest.fusion.get(family(method), {})
        for key in method.settings.model_fields.keys() - stored.keys() if method.is_built_in else ():
            raise AvfuseError(f"{where}.{key} is missing.\nCopy the model again.")
        try:
            choice = method.choose(stored)
        except ValidationError as invalid:
            key = str(invalid.errors()[0]["loc"][0])
            raise AvfuseError(
                f"{where}.{key} does not fit {method}.\nTrain again with that method."
            ) from None
        return Instance(choice, self.learned.get(FUSION_FILE.format(family(method))))

    def words(self, fused: Fused, search: Search | None = None) -> list[RecognisedWord] | None:
        """Without pauses. None where the frames are too few for any path."""
        path = (search or self.search).best_path(fused)
        return self.timed(path.words()) if path else None

    def words_with_cues(self, scores: StreamScores, fused: Fused) -> tuple[list[WordSpan], Array] | None:
        """Without pauses, and each word's `word_cues`."""
        if not (path := self.search.best_path(fused)):
            return None
        space, spans = self.search.space(fused), [span for span in path.words() if span.output]
        by_frame = frame_cues(
            space.scores, path.states(), misfits(scores, fused), self.search.silence(space.table)
        )
        return spans, word_cues(
            space.network, node_posteriors(*space, SCALE), spans, by_frame, 0, self.frame_rate
        )

    def confidence(self, method: str) -> Weights:
        """Every fusion method takes those of the usual one."""
        return Weights.of(self.learned.get(CONFIDENCE_FILE, {}), method if method in self.streams else FUSED)

    @property
    def usual_method(self) -> str:
        if len(self.streams) == 1:
            return self.streams[0]
        return "agreement" if self.has_learned("agreement") else "fixed"

    def timed(self, spans: Iterable[WordSpan]) -> list[RecognisedWord]:
        rate = self.frame_rate
        return [RecognisedWord(s.output, s.start / rate, s.end / rate, s.score) for s in spans if s.output]

    @property
    def network(self) -> Network:
        return self.search.network

    def network_of(self, words: Sequence[str]) -> Network:
        return self.search.for_words(list(words)).network
