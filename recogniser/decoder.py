"""A stored model at work: from a recording to features, scores, fused scores and words.

The decode stage and `avfuse recognize` both go through here.
"""

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np
from pydantic import ValidationError

from ..base.arrays import Array
from ..base.errors import AvfuseError
from ..base.parts import FUSION_METHODS, Instance, Learned, Part
from ..frontend.extractor import Extractor, StreamSetup
from ..frontend.joint.senses import senses_of
from ..frontend.recording import Frames, Recording
from ..fusion.method import Fused, alone, family, fuse, needs_arrays
from ..fusion.methods.joint import JOINT, joint_terms, require_pytorch
from ..hmm.model.parameters import ModelSet
from ..hmm.model.scores import StreamScores
from ..hmm.model.state_table import StateTable
from ..hmm.search.network import Network
from ..hmm.search.paths import WordSpan
from . import scorers  # noqa: F401  (A task's cache key covers the code that it imports.)
from .confidence import FUSED, Weights, misfits, word_cues
from .folder import CONFIDENCE_FILE, FUSION_FILE, JOINT_FILE, MANIFEST_FILE, stream_file
from .language import LanguageModel
from .scorer import StreamModel
from .search import GraphSearch, LanguageModelSearch, Search, Speller
from .state_names import state_names
from .system import System

if TYPE_CHECKING:
    from .joint.scores import JointScorer

Same = TypeVar("Same", bound="Decoder")


class RecognisedWord(NamedTuple):
    """A word that was recognised, with its start and end in seconds.

    score: its fused log likelihood, with the penalty; or in an alignment, its fit.
    confidence: the probability that it is right, where that was asked for.
    """

    word: str
    start: float
    end: float
    score: float
    confidence: float | None = None


class Decoder:
    """Recognises with a trained system, which is given in memory or as its model folder.

    streams: their names, in the order of the HMMs' streams. pauses: the numbers of the silence's states.
    """

    def __init__(self, source: System | Path) -> None:
        self.folder = Path() if isinstance(source, System) else source
        system = source if isinstance(source, System) else System.load(source)
        self.manifest, self.lexicon = system.manifest, system.lexicon
        settings = self.manifest.front_end
        self.streams, self.frame_rate = list(settings.all_streams()), settings.frame_rate
        self.state_names, table = state_names(system.models), StateTable(system.models)
        self.speller, beam = Speller(self.lexicon, table, system.tying), self.manifest.beam
        self.search: Search = (
            GraphSearch(system.graph.simplified(), self.speller, beam)
            if system.graph
            else LanguageModelSearch(LanguageModel.of(system.learned), self.speller, beam)
        )
        self.pauses = self.speller.silence(table)
        self._methods: dict[str, Instance] = {}
        self._take(system, table)

    def _take(self, system: System, table: StateTable) -> None:
        self.system, self.learned, self.table = system, system.learned, table
        self.extractors = {
            name: Extractor(
                StreamSetup.of(self.manifest.front_end, name), self.learned.get(stream_file(name))
            )
            for name in self.streams
        }
        self._models = {name: StreamModel(self, name) for name in self.streams}

    def adapted(self: Same, arrays: Mapping[str, Learned], models: ModelSet | None) -> Same:
        """Copy the decoder for one speaker, with further arrays for each stream and perhaps other means."""
        own = {stream_file(name): {**self.extractors[name].learned, **arrays[name]} for name in self.streams}
        learned = {**self.learned, **{file: each for file, each in own.items() if each}}
        changed, table = copy.copy(self), StateTable(models) if models else self.table
        changed._take(self.system._replace(models=table.models, learned=learned), table)
        return changed

    def has_learned(self, method: str) -> bool:
        """Tell whether the model holds the arrays that a fusion method learns."""
        return FUSION_FILE.format(family(FUSION_METHODS[method])) in self.learned

    def stream_scores(self, recording: Recording, streams: Sequence[str] | None = None) -> StreamScores:
        """Score a recording in all of the model's streams, or only in these."""
        frames = {name: self.extractors[name].frames(recording) for name in streams or self.streams}
        scores = self.scores_of(*self.features_from(frames, recording.duration))
        return self.with_senses(scores, lambda: recording)

    def with_senses(self, scores: StreamScores, recording: Callable[[], Recording]) -> StreamScores:
        """Let scores lead to the joint network's inputs, which are made only if that method asks for them.

        recording: gives the tracks that were scored.
        """

        def senses(name: str) -> Mapping[str, Array]:
            return senses_of(self.extractors[name], recording())

        scores.senses = {name: cache(partial(senses, name)) for name in scores}
        return scores

    def features_from(
        self, made: Mapping[str, Frames], duration: float
    ) -> tuple[dict[str, Array], dict[str, Array]]:
        """Turn the front ends' output for a recording, by stream, into the two arguments of `scores_of`."""
        extractors = {name: self.extractors[name] for name in made}
        features = {name: e.reduced(e.unreduced(made[name], duration)) for name, e in extractors.items()}
        removed = {
            name: e.removed_mean(made[name]) for name, e in extractors.items() if e.setup.is_compensated
        }
        return features, removed

    def scores_of(
        self, features: Mapping[str, Array], removed_means: Mapping[str, Array] | None = None
    ) -> StreamScores:
        """Score each stream's features (frames, width) by its scorer. The streams are in the model's order.

        removed_means: by stream, what normalisation has taken from the cepstra, for noise compensation.
        """
        removed = removed_means or {}
        return StreamScores.joined(
            [self._models[name].scores(frames, removed.get(name)) for name, frames in features.items()]
        )

    def fuse(self, scores: StreamScores, method: str) -> Fused:
        """Fuse the streams' scores by a method. With a stream's name as the method, that stream counts
        alone.
        """
        if method in self.streams:
            return alone(scores, list(scores).index(method))
        if method not in self._methods:
            self._methods[method] = self._method(FUSION_METHODS[method])
        if method != JOINT:
            return fuse(self._methods[method], scores)
        terms, gaussians = self.joint_terms(scores)
        return Fused(fuse(self._methods[JOINT], terms).scores, gaussians.exponents, gaussians.offsets)

    def joint_terms(self, scores: StreamScores) -> tuple[StreamScores, Fused]:
        """Give the terms that `joint` adds up, as if they were streams; and the Gaussians' own fusion.

        Where that fusion has found the streams out of step, the network gets them back in step too.
        """
        gaussians = self.fuse(scores, self._gaussians_method(list(scores)))
        offsets = np.zeros((scores.frames, len(scores))) if gaussians.offsets is None else gaussians.offsets
        senses, delays = dict[str, Array](), dict[str, Array]()
        for stream, seconds in zip(scores, offsets.T, strict=True):
            senses |= (own := scores.senses[stream]())
            delays |= dict.fromkeys(own, seconds)
        times = self.manifest.front_end.clock.first_time + np.arange(scores.frames) / self.frame_rate
        posteriors = self._joint_scorer.log_posteriors(senses, times, delays)
        posteriors[:, scores.ruled_out] = posteriors.min(axis=1, keepdims=True)
        return joint_terms(posteriors, self._joint_scorer.log_priors, gaussians), gaussians

    @cached_property
    def _joint_scorer(self) -> "JointScorer":
        require_pytorch(f"give --method {self._gaussians_method(self.streams)}")
        from .joint.scores import JointScorer

        if JOINT_FILE not in self.learned:
            raise AvfuseError(
                f"{self.folder / MANIFEST_FILE} does not list {JOINT_FILE}.\nCopy the model again."
            )
        return JointScorer(self.learned[JOINT_FILE], len(self.table.states))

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
        """Find the best words, without the pauses. Returns None where the frames are too few for any path."""
        (spans,) = (search or self.search).spans_of([fused])
        return None if spans is None else self.timed(spans)

    def words_with_cues(self, scores: StreamScores, fused: Fused) -> tuple[list[WordSpan], Array] | None:
        """Find the best words as `words` does, and the cues (words, cues) of their confidences."""
        if not (heard := self.search.heard(fused)):
            return None
        table, searched = self.speller.scored(fused)
        misfit, silence = misfits(scores, fused), self.speller.silence(table)
        return heard.spans, word_cues(heard, searched, misfit, silence, 0, self.frame_rate)

    def confidence(self, method: str) -> Weights:
        """Give the confidence weights for a stream or a method. All methods take those of the usual one."""
        return Weights.of(self.learned.get(CONFIDENCE_FILE, {}), method if method in self.streams else FUSED)

    @property
    def usual_method(self) -> str:
        """The method that is used unless another is named: the first of `joint`, `agreement` and `fixed`
        that the model has. One stream needs neither of the last two.
        """
        return JOINT if self.has_learned(JOINT) else self._gaussians_method(self.streams)

    def method_for(self, method: str, present: Sequence[str]) -> str:
        """Give the method for a recording that has only these streams. Only `joint` has a use for one."""
        return present[0] if len(present) == 1 and method != JOINT else method

    def _gaussians_method(self, present: Sequence[str]) -> str:
        if len(present) == 1:
            return present[0]
        return "agreement" if self.has_learned("agreement") else "fixed"

    def timed(self, spans: Iterable[WordSpan]) -> list[RecognisedWord]:
        """Turn a path's word spans, in frames, into words with times in seconds. Pauses are left out."""
        time = self.manifest.front_end.clock.edge_time
        return [RecognisedWord(s.output, time(s.start), time(s.end), s.score) for s in spans if s.output]

    @cached_property
    def has_phones(self) -> bool:
        """True unless each word is one model of its own name."""
        return any(way.models != (word,) for word, ways in self.lexicon.items() for way in ways)

    def network_of(self, words: Sequence[str]) -> Network:
        """Compile the network that aligns these words, with optional pauses."""
        return self.search.for_words(list(words)).network
