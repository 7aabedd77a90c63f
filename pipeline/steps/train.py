"""Training one side's models, and aligning its utterances with them."""

import shutil
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...base.arrays import Array
from ...base.files import write_json, write_whole
from ...base.moments import mean_and_variance
from ...base.seeds import generator
from ...corpus.spelling import SILENCE
from ...features.cross_validation import CrossValidation, Labelled
from ...hmm.model import ModelSet, Parameter
from ...hmm.pool import Pool
from ...hmm.smoothing import Smoothing
from ...hmm.topology import flat_models, merge_streams
from ...hmm.training import Example, Pass, Schedule, Transcripts, baum_welch, start_from_labels
from ...hmm.viterbi import best_path
from ...htk.formats.dictionary import format_dictionary
from ...htk.formats.models import write_mmf
from ...neural.hybrid import train_hybrid
from ..front_end import FrontEnd
from ..front_end_settings import FrontEndSettings
from ..model_folder import DICTIONARY_FILE, HYBRID_FILE, MODELS_FILE
from ..packs import Packs, write_pack
from ..schema import HybridSettings, Train
from ..stream_weights import exponents_of, named_weights
from ..training_set import TrainingSet


def train_models(
    into: Path,
    front_end: FrontEndSettings,
    learned: list[Path],
    train: Train,
    align: bool,
    hybrid: dict[str, HybridSettings],
    **side: Any,
) -> None:
    data, coder = TrainingSet(front_end=front_end, **side), FrontEnd.load(front_end, learned)
    streams = list(front_end.all_streams())
    (scratch := into / "features").mkdir()
    write_pack(scratch, ((t.id, {name: data.features(t, coder, name) for name in streams}) for t in data))
    trainer = _Trainer(data, Packs([scratch]), train)

    exponents = trainer.exponents(streams, coder)
    groups = [streams] if train.streams == "joint" else [[stream] for stream in streams]
    trained = [trainer.fit(group, exponents if len(groups) == 1 else np.ones(1)) for group in groups]
    models = trained[0][0] if len(groups) == 1 else merge_streams([part for part, _ in trained])
    for state in models.states() if len(streams) > 1 else ():
        state.exponents = Parameter(exponents)

    write_mmf(into / MODELS_FILE, models)
    write_whole(into / DICTIONARY_FILE, format_dictionary(data.design.lexicon))
    curves = {" + ".join(group): history for group, (_, history) in zip(groups, trained, strict=True)}
    write_json(into / "training.json", curves)
    if align:
        write_pack(into, trainer.align(models, streams, exponents))
    if hybrid:
        (aligned := scratch / "states").mkdir()
        write_pack(aligned, trainer.align(models, streams, exponents))
    for stream, settings in hybrid.items():
        random = generator(side["seed"], "hybrid", stream)
        labelled = partial(_shuffled, trainer.features, Packs([aligned]), stream, random)
        offsets = np.array(settings.splice.offsets(front_end.frame_rate))
        network = train_hybrid(
            labelled, len(models.states()), offsets, settings.hidden, settings.epochs, random
        )
        np.savez(into / HYBRID_FILE.format(stream), allow_pickle=False, **network.to_arrays())
    shutil.rmtree(scratch)


def _shuffled(
    features: Packs, aligned: Packs, stream: str, random: np.random.Generator
) -> Iterator[tuple[Array, Array]]:
    for name in random.permutation(list(features)).tolist():
        yield features.read(name, [stream])[stream], aligned.read(name)["states"]


class _Trainer:
    def __init__(self, data: TrainingSet, features: Packs, settings: Train) -> None:
        self.data, self.features, self.settings = data, features, settings

    def exponents(self, streams: Sequence[str], front_end: FrontEnd) -> Array:
        """What the recipe leaves open is shared by what each stream knows of held-out frames' states."""
        weight = self.settings.weight
        named = named_weights(None if isinstance(weight, str) else weight, streams)
        if weight is None or len({*streams} - named.keys()) < 2:
            return exponents_of(named, streams)
        return exponents_of(named, streams, np.array([self._information(s, front_end) for s in streams]))

    def _information(self, stream: str, front_end: FrontEnd) -> float:
        if "information" in (learned := front_end.learned.get(stream, {})):
            # The features have been through an LDA that saw them all, and would flatter it.
            return float(learned["information"])
        data = self.data
        labelled = (
            Labelled(data.folds[t.id], self.features.read(t.id, [stream])[stream], data.even_states(t))
            for t in data.shuffled()
        )
        return CrossValidation(labelled, sum(data.design.states.values())).information()

    def examples(self, streams: Sequence[str]) -> Iterator[Example]:
        for transcript in self.data:
            yield Example(
                transcript.id, transcript.text, list(self.features.read(transcript.id, streams).values())
            )

    def fit(self, streams: Sequence[str], exponents: Array) -> tuple[ModelSet, list[Pass]]:
        settings, design = self.settings, self.data.design
        moments = [mean_and_variance(e.streams[0] for e in self.examples([stream])) for stream in streams]
        models = flat_models(design.states, moments, settings.variance_floor)
        smoothing = Smoothing(settings.smoothing * self.data.frame_rate)
        pairs = zip(self.data, self.examples(streams), strict=True)
        start_from_labels(models, ((e.streams, self.data.even_states(t)) for t, e in pairs), smoothing)
        schedule = Schedule(settings.passes, self.data.model.mixtures, settings.passes_per_split)
        examples, transcripts = partial(self.examples, streams), Transcripts(design.lexicon, SILENCE)
        return models, baum_welch(
            models, examples, transcripts, exponents.tolist(), schedule, settings.beam, smoothing
        )

    def align(
        self, models: ModelSet, streams: Sequence[str], exponents: Array
    ) -> Iterator[tuple[str, dict[str, Array]]]:
        pool, transcripts = Pool(models), Transcripts(self.data.design.lexicon, SILENCE)
        for name, words, frames in self.examples(streams):
            scores = pool.evidence(frames).weighted(exponents)
            path = best_path(transcripts.network(words, pool), pool, scores, self.settings.beam)
            assert path, "prepare has checked that every utterance is long enough"
            yield name, {"states": path.states()}
