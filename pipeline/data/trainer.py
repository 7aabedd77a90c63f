"""Training the HMMs of one side, and aligning its utterances with them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ...base.arrays import Array
from ...base.linear import transformed
from ...base.moments import mean_and_variance
from ...base.words import SILENCE
from ...features.transforms.cross_validation import CrossValidation, Labelled
from ...frontend.extractor import INFORMATION, Extractor
from ...fusion.weights import exponents_of, named_weights
from ...hmm.adaptation.fmllr import FmllrStatistics
from ...hmm.adaptation.gaussians import Gaussians
from ...hmm.model.parameters import ModelSet, Parameter
from ...hmm.model.state_table import StateTable
from ...hmm.model.topology import flattened, left_to_right_models, merge_streams
from ...hmm.search.graph import Lexicon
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
from ...recipe.schema import Train
from .archives import Scratch
from .training_set import TrainingSet
from .transcripts import Transcript
from .tying import tied_triphones

SAT_PASSES = UNTIED_PASSES = 2
# Copies are much alike. Where there are many, most passes take only so many versions of each utterance.
VERSIONS_IN_A_PASS = 2


class Trainer:
    """features: each training utterance's, by stream. lexicon: of the models, which tying renames."""

    def __init__(self, data: TrainingSet, features: Scratch, settings: Train) -> None:
        self.data, self.features, self.settings = data, features, settings
        self.lexicon: Lexicon = data.inventory.lexicon
        self._smoothing = Smoothing(data.variance_prior(settings.smoothing))
        self._speaker_of = {transcript.id: transcript.speaker for transcript in data}
        self._speech = {transcript.id: data.speech(transcript) for transcript in data}
        # Of speaker-adaptive training: by speaker and stream.
        self._transforms: dict[tuple[str, str], Array] = {}

    def frames(self, utterance: str, streams: Sequence[str]) -> list[Array]:
        found = self.features.read(utterance, streams)
        if not self._transforms:
            return list(found.values())
        return [
            transformed(found[name], self._transforms[self._speaker_of[utterance], name]) for name in streams
        ]

    def exponents(self, extractors: Mapping[str, Extractor]) -> Array:
        """What the recipe leaves open is shared by what each stream knows of held-out frames' states."""
        weight, streams = self.settings.weight, list(extractors)
        named = named_weights(None if isinstance(weight, str) else weight, streams)
        if weight is None or len({*streams} - named.keys()) < 2:
            return exponents_of(named, streams)
        return exponents_of(named, streams, np.array(list(map(self._information, extractors.values()))))

    def _information(self, extractor: Extractor) -> float:
        if INFORMATION in extractor.learned:
            # The features have been through an LDA that saw them all, and would flatter it.
            return float(extractor.learned[INFORMATION])
        data, stream = self.data, extractor.setup.name
        labelled = (
            Labelled(data.folds[t.id], self.features.read(t.id, [stream])[stream], data.even_states(t))
            for t in data.shuffled()
        )
        return CrossValidation(labelled, sum(data.inventory.states.values())).information()

    def utterances(self, streams: Sequence[str]) -> Iterator[TrainingUtterance]:
        for transcript in self.data:
            yield TrainingUtterance(transcript.id, transcript.text, self.frames(transcript.id, streams))

    def _speech_and_pauses(
        self, streams: Sequence[str], turn: int | None = None
    ) -> Iterator[TrainingUtterance]:
        """Give each utterance's speech, and the silences before and after it as utterances without words.

        turn: the number of a pass that takes only some versions of each utterance.
        """
        for transcript in self.data if turn is None else self.data.in_turn(turn, VERSIONS_IN_A_PASS):
            name, speech = transcript.id, self._speech[transcript.id]
            frames = self.frames(name, streams)
            yield TrainingUtterance(name, transcript.text, [each[speech] for each in frames])
            for pause in (slice(speech.start), slice(speech.stop, None)):
                if len(frames[0][pause]):
                    yield TrainingUtterance(name, (), [each[pause] for each in frames])

    def fit(self, streams: Sequence[str], exponents: Array) -> tuple[ModelSet, list[Pass]]:
        data, settings = self.data, self.settings
        models = self.started(
            left_to_right_models(data.inventory.states), streams, map(data.even_states, data)
        )
        passes: list[Pass] = []
        schedule = self.schedule
        if data.model.triphones:
            passes = self.passes(models, streams, exponents, Schedule(settings.passes))

            def reestimate(untied: ModelSet, lexicon: Lexicon) -> Array:
                self.lexicon = lexicon
                passes.extend(self.passes(untied, streams, exponents, Schedule(UNTIED_PASSES)))
                states = np.concatenate(
                    [arrays["states"] for _, arrays in self.align(untied, streams, exponents)]
                )
                return np.bincount(states, minlength=len(untied.states())).astype(float)

            said = {SILENCE, *(word for transcript in data for word in transcript.text)}
            models, self.lexicon = tied_triphones(
                models, self.lexicon, said, data.model.triphones, data.versions, reestimate
            )
            schedule = replace(schedule, passes=settings.passes_per_split)
        return models, passes + self.passes(models, streams, exponents, schedule)

    @property
    def schedule(self) -> Schedule:
        most, frames_for_each = self.data.mixtures
        return Schedule(self.settings.passes, most, self.settings.passes_per_split, frames_for_each)

    def started(self, like: ModelSet, streams: Sequence[str], states: Iterable[Array]) -> ModelSet:
        """New models with the ties and transitions of `like`. states: of each utterance's frames."""
        moments = [mean_and_variance(e.streams[0] for e in self.utterances([stream])) for stream in streams]
        models, frames = (
            flattened(like, moments, self.settings.variance_floor),
            (e.streams for e in self.utterances(streams)),
        )
        start_from_labels(models, zip(frames, states, strict=True), self._smoothing)
        return models

    def passes(
        self, models: ModelSet, streams: Sequence[str], exponents: Array, schedule: Schedule
    ) -> list[Pass]:
        examples, transcripts = partial(self._speech_and_pauses, streams), Transcripts(self.lexicon, SILENCE)
        share, beam = VERSIONS_IN_A_PASS / self.data.versions, self.settings.beam
        subsets = Subsets(examples, share) if share <= 0.5 else None
        return baum_welch(
            models, examples, transcripts, exponents.tolist(), schedule, beam, self._smoothing, subsets
        )

    def adapt_and_retrain(
        self, models: ModelSet, streams: Sequence[str], exponents: Array, prior: float
    ) -> None:
        """A round of speaker-adaptive training: each speaker's fMLLR, then passes on the mapped frames."""
        gaussians = [Gaussians.of(emissions) for emissions in StateTable(models).streams]
        sums: dict[tuple[str, str], FmllrStatistics] = {}
        for name, arrays in self.align(models, streams, exponents, self.data.in_turn(0, 1)):
            plain = self.features.read(name, streams)
            for stream, own, mapped in zip(streams, gaussians, self.frames(name, streams), strict=True):
                if (key := (self._speaker_of[name], stream)) not in sums:
                    sums[key] = FmllrStatistics(own, prior)
                sums[key].add(plain[stream], own.likeliest(mapped, arrays["states"]))
        self._transforms = {key: statistics.transform() for key, statistics in sums.items()}
        self.passes(models, streams, exponents, Schedule(SAT_PASSES))

    def align(
        self, models: ModelSet, streams: Sequence[str], exponents: Array, only: Iterable[Transcript] = ()
    ) -> Iterator[tuple[str, dict[str, Array]]]:
        """Give the state of each frame, for all utterances or only for these."""
        table, transcripts = StateTable(models), Transcripts(self.lexicon, SILENCE)
        for transcript in only or self.data:
            name, network = transcript.id, transcripts.network(transcript.text, table)
            scores = table.fused(table.expand(self.frames(name, streams)), exponents, network.states)
            path = best_path(network, table, scores, self.settings.beam)
            assert path, "prepare has checked that every utterance is long enough"
            yield name, {"states": path.states()}

    def trained(self, streams: Sequence[str], exponents: Array) -> tuple[ModelSet, dict[str, list[Pass]]]:
        """Jointly, or each stream alone and then merged. Also gives the passes of each training."""
        groups = [streams] if self.settings.streams == "joint" else [[stream] for stream in streams]
        fitted = [self.fit(group, exponents if len(groups) == 1 else np.ones(1)) for group in groups]
        models = fitted[0][0] if len(groups) == 1 else merge_streams([part for part, _ in fitted])
        for state in models.states() if len(streams) > 1 else ():
            state.exponents = Parameter(exponents)
        return models, {" + ".join(group): passes for group, (_, passes) in zip(groups, fitted, strict=True)}
