"""Training the HMMs of one side, and aligning its utterances with them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.lazy import LazyList
from ...base.linear import transformed
from ...base.moments import mean_and_variance
from ...base.parts import Choice, Instance, Learned
from ...base.seeds import generator
from ...base.words import SILENCE
from ...frontend.extractor import INFORMATION
from ...frontend.learning import CrossValidation, Labelled
from ...frontend.settings import AUTO
from ...fusion.weights import exponents_of, named_weights
from ...hmm.adaptation.fmllr import FmllrStatistics
from ...hmm.adaptation.gaussians import Gaussians
from ...hmm.model.parameters import ModelSet, Parameter
from ...hmm.model.state_table import StateTable
from ...hmm.model.topology import flattened, left_to_right_models, merge_streams
from ...hmm.search.paths import BestPath
from ...hmm.search.viterbi import best_path
from ...hmm.training.baum_welch import (
    Pass,
    Schedule,
    Subsets,
    TrainingUtterance,
    Transcripts,
    baum_welch,
    start_from_labels,
)
from ...hmm.training.smoothing import Smoothing
from ..folder import PAUSES_FILE, TYING_FILE
from ..state_names import state_names
from .settings import Reestimation, Refinement
from .training_set import Store, TrainingSet, TrainingStream, in_memory
from .transcripts import Transcript
from .tying import AlignedPhones

RETRAINING_PASSES = 2
# With `mixtures: auto`, tied states get so many times as many Gaussians for their frames.
TIED_DENSITY = 2
FIRST_TRIPHONES = Schedule(passes=2, components=4, passes_per_split=1)
# Copies are much alike. Where there are many, most passes take only so many versions of each utterance.
VERSIONS_IN_A_PASS = 2
# They also take only a part of a large corpus, but no less than one of so many.
MOST_PARTS = 3


class Trained(NamedTuple):
    """The trained models, the streams' exponents in training, and the passes for each group of streams."""

    models: ModelSet
    exponents: Array
    passes: dict[str, list[Pass]]


class Trainer:
    """Trains the HMMs of a training set by Baum-Welch, and aligns its utterances with them.

    features: for each stream, a function from an utterance's id to its features.
    transcripts: makes their networks, from the lexicon and, once triphones are tied, from their tying.
    learned: the arrays that the model needs of that, by their files.
    """

    def __init__(
        self,
        data: TrainingSet,
        streams: Iterable[TrainingStream],
        settings: Reestimation,
        refinement: Refinement,
        store: Store = in_memory,
    ) -> None:
        self.data, self.settings, self.refinement, self.store = data, settings, refinement, store
        self.streams = {stream.setup.name: stream for stream in streams}
        self.features = {
            name: store((t.id, data.features(t, stream)) for t in data)
            for name, stream in self.streams.items()
        }
        self.transcripts = Transcripts(data.inventory.lexicon, SILENCE)
        self.learned: dict[str, Learned] = {}
        self._smoothing = Smoothing(data.variance_prior(settings.smoothing))
        self._speaker_of = {transcript.id: transcript.speaker for transcript in data}
        self._speech = {transcript.id: data.speech(transcript) for transcript in data}
        # Of speaker-adaptive training: by speaker and stream.
        self._transforms: dict[tuple[str, str], Array] = {}

    def train(self, sat_rounds: int = 0) -> Trained:
        """Train all streams jointly, or each alone and then merged; then so many speaker-adaptive rounds."""
        streams, exponents = list(self.streams), self._exponents()
        groups = [streams] if self.settings.streams == "joint" else [[stream] for stream in streams]
        fitted = {
            " + ".join(group): self._fit(group, exponents if len(groups) == 1 else np.ones(1))
            for group in groups
        }
        parts = [models for models, _ in fitted.values()]
        models = parts[0] if len(parts) == 1 else merge_streams(parts)
        for state in models.states() if len(streams) > 1 else ():
            state.exponents = Parameter(exponents)
        for _ in range(sat_rounds if len({*self._speaker_of.values()}) > 1 else 0):
            self._adapt_and_retrain(models, streams, exponents)
        return Trained(models, exponents, {group: passes for group, (_, passes) in fitted.items()})

    def retrain(self, models: ModelSet, is_speaker_adaptive: bool) -> Trained:
        """Fit to this training set the models that were trained on more, in place.

        A pass estimates every number anew from these utterances, and keeps of the rest only the ties and a
        start. So the models serve as if they had never seen the rest, at a tenth of the cost.
        """
        streams, exponents = list(self.streams), StateTable(models).stored_exponents()[:, 0]
        if is_speaker_adaptive and len({*self._speaker_of.values()}) > 1:
            self._adapt_and_retrain(models, streams, exponents)
        else:
            self.passes(models, streams, exponents, Schedule(RETRAINING_PASSES))
        return Trained(models, exponents, {})

    def learn_scorers(
        self, trained: Trained, scorers: Mapping[str, Choice], seed: int
    ) -> Iterator[tuple[str, Learned]]:
        """Let the scorers learn from the models' alignment. Gives those streams and their arrays."""
        learning = {stream: choice for stream, choice in scorers.items() if choice.part.learns}
        ids = [transcript.id for transcript in self.data]
        states_of = self.store(
            self.align(trained.models, list(self.streams), trained.exponents) if learning else ()
        )
        for stream, choice in learning.items():
            arrays = Instance(choice).learn(
                LazyList(partial(self._frames, stream=stream), ids),
                transcripts=self.data.transcripts,
                alignments=LazyList(states_of, ids),
                states=state_names(trained.models),
                frame_rate=self.data.frame_rate,
                random=generator(seed, choice.name, stream),
            )
            yield stream, arrays

    def chosen_values(self, trained: Trained) -> dict[str, float]:
        """Give the values that training has found for its settings that were `auto`, by a recipe's keys."""
        data, became = self.data, dict[str, float]()
        if self.refinement.mixtures == AUTO:
            sizes = [len(state.mixtures[0].gaussians) for state in trained.models.states()]
            became |= {"model.mixtures (mean)": fmean(sizes), "model.mixtures (most)": max(sizes)}
        if self.settings.smoothing == AUTO:
            became["train.smoothing"] = data.variance_prior(AUTO) / data.frame_rate / data.versions
        if self.settings.weight == AUTO and len(self.streams) > 1:
            exponents = zip(self.streams, trained.exponents.tolist(), strict=True)
            became |= {f"train.weight.{stream}": exponent for stream, exponent in exponents}
        return became

    def frames(self, utterance: str, streams: Sequence[str]) -> list[Array]:
        """Give an utterance's features (frames, width) in these streams, mapped by its speaker's fMLLR."""
        return [self._frames(utterance, stream) for stream in streams]

    def _frames(self, utterance: str, stream: str) -> Array:
        frames, key = self.features[stream](utterance), (self._speaker_of[utterance], stream)
        return transformed(frames, self._transforms[key]) if self._transforms else frames

    def _exponents(self) -> Array:
        """Give the exponents. What the settings leave open is shared by the streams' held-out information."""
        weight, streams = self.settings.weight, list(self.streams)
        named = named_weights(None if isinstance(weight, str) else weight, streams)
        if weight is None or len({*streams} - named.keys()) < 2:
            return exponents_of(named, streams)
        return exponents_of(named, streams, np.array(list(map(self._information, streams))))

    def _information(self, stream: str) -> float:
        data, learned = self.data, self.streams[stream].learned
        if INFORMATION in learned:
            # The features have been through an LDA that saw them all, and would flatter it.
            return float(learned[INFORMATION])
        labelled = (
            Labelled(data.folds[t.id], self.features[stream](t.id), data.even_states(t))
            for t in data.shuffled()
        )
        return CrossValidation(labelled, len(data.inventory.state_names)).information()

    @property
    def _subset(self) -> tuple[int, int]:
        """What most passes take: so many versions, of one in so many utterances."""
        return min(VERSIONS_IN_A_PASS, self.data.versions), min(MOST_PARTS, self.data.parts)

    def _speech_and_pauses(
        self, streams: Sequence[str], turn: int | None = None
    ) -> Iterator[TrainingUtterance]:
        """Give each utterance's speech, and the silences before and after it as utterances without words.

        turn: the number of a pass that takes only some of the utterances and their versions.
        """
        versions, parts = self._subset
        for transcript in self.data if turn is None else self.data.in_turn(turn, versions, parts):
            name, speech = transcript.id, self._speech[transcript.id]
            frames = self.frames(name, streams)
            yield TrainingUtterance(name, transcript.text, [each[speech] for each in frames])
            for pause in (slice(speech.start), slice(speech.stop, None)):
                if len(frames[0][pause]):
                    yield TrainingUtterance(name, (), [each[pause] for each in frames])

    def _fit(self, streams: Sequence[str], exponents: Array) -> tuple[ModelSet, list[Pass]]:
        data, settings = self.data, self.settings
        models = self.started(
            left_to_right_models(data.inventory.states), streams, map(data.even_states, data)
        )
        if not (triphones := self.refinement.triphones):
            return models, self.passes(models, streams, exponents, self.schedule)
        passes = self.passes(models, streams, exponents, Schedule(settings.passes // 2))
        monophones, lexicon = models, data.inventory.lexicon
        # Small triphones align better than monophones do, so the trees are grown a second time.
        for schedule in (FIRST_TRIPHONES, replace(self.schedule, passes=settings.passes_per_split)):
            aligned = AlignedPhones(monophones, triphones)
            for name, path in self._paths(models, streams, exponents, data):
                aligned.add(path, np.hstack(self.frames(name, streams)))
            models, tying = aligned.tied(data.versions)
            self.transcripts = Transcripts(
                aligned.weighted(lexicon) if triphones.pronunciations else lexicon, SILENCE, tying
            )
            passes += self.passes(models, streams, exponents, schedule)
        self.learned[TYING_FILE] = tying.to_arrays()
        if triphones.pauses:
            self.learned[PAUSES_FILE] = aligned.pauses().to_arrays()
        return models, passes

    @property
    def schedule(self) -> Schedule:
        """The Baum-Welch passes and mixture splits that the settings ask for."""
        most, frames_for_each = self.data.mixtures(self.refinement.mixtures)
        schedule = Schedule(self.settings.passes, most, self.settings.passes_per_split, frames_for_each)
        if not self.refinement.triphones:
            return schedule
        return replace(
            schedule,
            frames_per_component=frames_for_each and frames_for_each / TIED_DENSITY,
        )

    def started(self, like: ModelSet, streams: Sequence[str], states: Iterable[Array]) -> ModelSet:
        """Make first estimates of models with the ties and transitions of `like`.

        states: for each utterance, the state of each frame.
        """
        moments = [mean_and_variance(self._frames(t.id, stream) for t in self.data) for stream in streams]
        models = flattened(like, moments, self.settings.variance_floor)
        frames = (self.frames(t.id, streams) for t in self.data)
        start_from_labels(models, zip(frames, states, strict=True), self._smoothing)
        return models

    def passes(
        self, models: ModelSet, streams: Sequence[str], exponents: Array, schedule: Schedule
    ) -> list[Pass]:
        """Re-estimate the models in place on these streams, and give each pass's record."""
        examples, transcripts = partial(self._speech_and_pauses, streams), self.transcripts
        share, beam = self._subset[0] / self.data.versions / self._subset[1], self.settings.beam
        subsets = Subsets(examples, share) if share <= 0.5 else None
        return baum_welch(
            models, examples, transcripts, exponents.tolist(), schedule, beam, self._smoothing, subsets
        )

    def _adapt_and_retrain(self, models: ModelSet, streams: Sequence[str], exponents: Array) -> None:
        """A round of speaker-adaptive training: each speaker's fMLLR, then passes on the mapped frames."""
        gaussians = [Gaussians.of(emissions) for emissions in StateTable(models).streams]
        sums: dict[tuple[str, str], FmllrStatistics] = {}
        prior = (self.data.settings.speaker_prior or 0) * self.data.frame_rate
        for name, states in self.align(models, streams, exponents, self.data.in_turn(0, 1)):
            for stream, own, mapped in zip(streams, gaussians, self.frames(name, streams), strict=True):
                if (key := (self._speaker_of[name], stream)) not in sums:
                    sums[key] = FmllrStatistics(own, prior)
                sums[key].add(self.features[stream](name), own.likeliest(mapped, states))
        self._transforms = {key: statistics.transform() for key, statistics in sums.items()}
        self.passes(models, streams, exponents, Schedule(RETRAINING_PASSES))

    def align(
        self, models: ModelSet, streams: Sequence[str], exponents: Array, only: Iterable[Transcript] = ()
    ) -> Iterator[tuple[str, Array]]:
        """Align all utterances, or only these. Gives each one's id and the state of each frame (frames,)."""
        return (
            (name, path.states()) for name, path in self._paths(models, streams, exponents, only or self.data)
        )

    def _paths(
        self, models: ModelSet, streams: Sequence[str], exponents: Array, transcripts: Iterable[Transcript]
    ) -> Iterator[tuple[str, BestPath]]:
        table = StateTable(models)
        for transcript in transcripts:
            name, network = transcript.id, self.transcripts.network(transcript.text, table)
            scores = table.fused(table.expand(self.frames(name, streams)), exponents, network.states)
            path = best_path(network, table, scores, self.settings.beam)
            assert path, "prepare has checked that every utterance is long enough"
            yield name, path
