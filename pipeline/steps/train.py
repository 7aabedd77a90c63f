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
from ...corpus.utterances import SILENCE
from ...hmm.evidence import shares
from ...hmm.model import ModelSet, Parameter
from ...hmm.pool import Pool
from ...hmm.topology import flat_models, merge_streams
from ...hmm.training import Example, Pass, Schedule, Transcripts, baum_welch, start_from_labels
from ...hmm.viterbi import best_path
from ...htk.formats.dictionary import format_dictionary
from ...htk.formats.models import write_mmf
from ...neural.hybrid import train_hybrid
from ..design import has_times
from ..front_end import FrontEnd
from ..front_end_settings import FrontEndSettings
from ..inputs import Transcript
from ..model_folder import DICTIONARY_FILE, HYBRID_FILE, MODELS_FILE
from ..packs import Packs, write_pack
from ..schema import HybridSettings, Train
from ..training_set import TrainingSet

# In a flat start, silence begins as this much of each end of every utterance.
EDGE_SECONDS = 0.03


def train_models(
    into: Path,
    front_end: FrontEndSettings,
    audio: list[Path],
    lips: Path | None,
    train: Train,
    align: bool,
    hybrid: dict[str, HybridSettings],
    **side: Any,
) -> None:
    data = TrainingSet(front_end=front_end, **side)
    streams = list(front_end.all_streams())
    (scratch := into / "features").mkdir()
    write_pack(scratch, _features(data, FrontEnd.load(front_end, lips), Packs(audio)))
    trainer = _Trainer(data, Packs([scratch]), train, max(1, round(EDGE_SECONDS * front_end.frame_rate)))

    exponents = shares(len(streams), train.weight)
    groups = [streams] if train.streams == "joint" else [[stream] for stream in streams]
    trained = [trainer.fit(group, shares(len(group), train.weight)) for group in groups]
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


def _features(data: TrainingSet, front_end: FrontEnd, audio: Packs) -> Iterator[tuple[str, dict[str, Array]]]:
    has_sound = front_end.settings.sound is not None
    others = list(front_end.settings.all_streams())[has_sound:]
    for transcript in data:
        features = audio.read(transcript.id) if has_sound else {}
        if others:
            features |= zip(
                others, front_end.features(data.recording(transcript, others), others), strict=True
            )
        yield transcript.id, features


class _Trainer:
    def __init__(self, data: TrainingSet, features: Packs, settings: Train, edge: int) -> None:
        self.data, self.features, self.settings, self.edge = data, features, settings, edge

    def examples(self, streams: Sequence[str]) -> Iterator[Example]:
        for transcript in self.data:
            yield Example(
                transcript.id, transcript.text, list(self.features.read(transcript.id, streams).values())
            )

    def fit(self, streams: Sequence[str], exponents: Array) -> tuple[ModelSet, list[Pass]]:
        settings, design = self.settings, self.data.design
        moments = [mean_and_variance(e.streams[0] for e in self.examples([stream])) for stream in streams]
        models = flat_models(design.states, moments, settings.variance_floor)
        timed = settings.start != "flat" and has_times(self.data)
        pairs = zip(self.data, self.examples(streams), strict=True)
        start_from_labels(models, (self._first_labels(t, example.streams, timed) for t, example in pairs))
        schedule = Schedule(settings.passes, self.data.model.mixtures, settings.passes_per_split)
        transcripts = Transcripts(design.lexicon, SILENCE)
        history = baum_welch(
            models, lambda: self.examples(streams), transcripts, exponents.tolist(), schedule, settings.beam
        )
        return models, history

    def _first_labels(
        self, transcript: Transcript, streams: Sequence[Array], timed: bool
    ) -> tuple[Sequence[Array], Array]:
        if timed:
            return streams, self.data.even_states(transcript)
        # Otherwise silence is as flat as the words, and being optional, never learns to be silence.
        design = self.data.design
        last = sum(design.states.values())
        silence = np.arange(last - design.states[SILENCE], last)
        edges = [np.vstack([frames[: self.edge], frames[-self.edge :]]) for frames in streams]
        return [np.tile(edge, (len(silence), 1)) for edge in edges], silence.repeat(len(edges[0]))

    def align(
        self, models: ModelSet, streams: Sequence[str], exponents: Array
    ) -> Iterator[tuple[str, dict[str, Array]]]:
        pool, transcripts = Pool(models), Transcripts(self.data.design.lexicon, SILENCE)
        for name, words, frames in self.examples(streams):
            scores = pool.evidence(frames).weighted(exponents)
            path = best_path(transcripts.network(words, pool), pool, scores, self.settings.beam)
            assert path, "prepare has checked that every utterance is long enough"
            yield name, {"states": path.states()}
