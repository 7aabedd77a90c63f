"""Training the HMMs of one side, and aligning its utterances with them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from ...base.arrays import Array
from ...base.linear import transformed
from ...base.moments import mean_and_variance
from ...base.words import SILENCE
from ...features.cross_validation import CrossValidation, Labelled
from ...frontend.extractor import INFORMATION, Extractor
from ...fusion.weights import exponents_of, named_weights
from ...hmm.adaptation.fmllr import FmllrStatistics
from ...hmm.adaptation.gaussians import Gaussians
from ...hmm.model.parameters import ModelSet, Parameter
from ...hmm.model.state_table import StateTable
from ...hmm.model.topology import flattened, left_to_right_models, merge_streams
from ...hmm.search.viterbi import best_path
from ...hmm.training.baum_welch import (
    Pass,
    Schedule,
    TrainingUtterance,
    Transcripts,
    baum_welch,
    start_from_labels,
)
from ...hmm.training.smoothing import Smoothing
from ...recipe.schema import Train
from .archives import Archive
from .training_set import TrainingSet

SAT_PASSES = 2


class Trainer:
    """features: each training utterance's, by stream."""

    def __init__(self, data: TrainingSet, features: Archive, settings: Train) -> None:
        self.data, self.features, self.settings = data, features, settings
        self._speaker_of = {transcript.id: transcript.speaker for transcript in data}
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

    def fit(self, streams: Sequence[str], exponents: Array) -> tuple[ModelSet, list[Pass]]:
        shapes = left_to_right_models(self.data.inventory.states)
        return self.refit(shapes, streams, exponents, map(self.data.even_states, self.data))

    def refit(
        self, like: ModelSet, streams: Sequence[str], exponents: Array, states: Iterable[Array]
    ) -> tuple[ModelSet, list[Pass]]:
        """New models with the ties and transitions of `like`. states: each utterance's, to start from."""
        settings, inventory = self.settings, self.data.inventory
        moments = [mean_and_variance(e.streams[0] for e in self.utterances([stream])) for stream in streams]
        models = flattened(like, moments, settings.variance_floor)
        smoothing = Smoothing(self.data.variance_prior(settings.smoothing))
        start_from_labels(
            models, zip((e.streams for e in self.utterances(streams)), states, strict=True), smoothing
        )
        schedule = Schedule(settings.passes, self.data.mixtures, settings.passes_per_split)
        examples, transcripts = partial(self.utterances, streams), Transcripts(inventory.lexicon, SILENCE)
        return models, baum_welch(
            models, examples, transcripts, exponents.tolist(), schedule, settings.beam, smoothing
        )

    def adapt_and_retrain(
        self, models: ModelSet, streams: Sequence[str], exponents: Array, prior: float
    ) -> None:
        """A round of speaker-adaptive training: each speaker's fMLLR, then passes on the mapped frames."""
        gaussians = [Gaussians.of(emissions) for emissions in StateTable(models).streams]
        sums: dict[tuple[str, str], FmllrStatistics] = {}
        for name, arrays in self.align(models, streams, exponents):
            plain = self.features.read(name, streams)
            for stream, own, mapped in zip(streams, gaussians, self.frames(name, streams), strict=True):
                if (key := (self._speaker_of[name], stream)) not in sums:
                    sums[key] = FmllrStatistics(own, prior * self.data.versions)
                sums[key].add(plain[stream], own.likeliest(mapped, arrays["states"]))
        self._transforms = {key: statistics.transform() for key, statistics in sums.items()}
        transcripts, schedule = Transcripts(self.data.inventory.lexicon, SILENCE), Schedule(SAT_PASSES)
        smoothing, utterances = (
            Smoothing(self.data.variance_prior(self.settings.smoothing)),
            partial(self.utterances, streams),
        )
        baum_welch(
            models, utterances, transcripts, exponents.tolist(), schedule, self.settings.beam, smoothing
        )

    def align(
        self, models: ModelSet, streams: Sequence[str], exponents: Array
    ) -> Iterator[tuple[str, dict[str, Array]]]:
        table, transcripts = StateTable(models), Transcripts(self.data.inventory.lexicon, SILENCE)
        for name, words, frames in self.utterances(streams):
            scores = table.stream_scores(frames).weighted(exponents)
            path = best_path(transcripts.network(words, table), table, scores, self.settings.beam)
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
