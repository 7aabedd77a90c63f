"""Training one side's models."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

import numpy as np

from ...base.arrays import Array, write_arrays
from ...base.files import write_json, write_whole
from ...base.seeds import generator
from ...frontend.extractor import Extractor, StreamSetup
from ...frontend.settings import AUTO
from ...htk.formats.dictionary import format_dictionary
from ...recipe.schema import HybridSettings, Train
from ...recogniser.folder import AUTO_FILE, DICTIONARY_FILE, HYBRID_FILE, MODELS_FILE
from ..data.archives import Archive, Scratch, write_archive
from ..data.training_set import TrainingSet, TrainingSide
from ..engine.tasks import Result, Step
from .streams import load_stream

if TYPE_CHECKING:
    from ...hmm.model.parameters import ModelSet
    from ..data.trainer import Trainer


@dataclass(frozen=True)
class TrainModels(Step):
    """learned: by stream, where it learns anything. align: also give each training frame's state."""

    side: TrainingSide
    streams: list[StreamSetup]
    learned: dict[str, Result]
    train: Train
    sat_rounds: int
    align: bool
    hybrid: dict[str, HybridSettings]

    def trainer(self, scratch: Path) -> tuple["Trainer", dict[str, Extractor]]:
        """With the features in that new folder."""
        from ..data.trainer import Trainer

        data = TrainingSet(self.side)
        coded = {setup.name: load_stream(setup, self.learned.get(setup.name)) for setup in self.streams}
        features = ((t.id, {name: data.features(t, each) for name, each in coded.items()}) for t in data)
        usual = {name: each.usual for name, each in coded.items()}
        return Trainer(data, Scratch(scratch, features), self.train), usual

    def run(self, into: Path) -> None:
        from ...htk.formats.models import write_mmf

        trainer, extractors = self.trainer(scratch := into / "features")
        data, streams, exponents = trainer.data, list(extractors), trainer.exponents(extractors)
        models, curves = trainer.trained(streams, exponents)
        for _ in range(self.sat_rounds if len({t.speaker for t in data}) > 1 else 0):
            assert self.side.speaker_prior
            trainer.adapt_and_retrain(models, streams, exponents, self.side.speaker_prior * data.frame_rate)

        write_mmf(into / MODELS_FILE, models)
        write_whole(into / DICTIONARY_FILE, format_dictionary(trainer.lexicon))
        write_json(into / "training.json", curves)
        write_json(
            into / AUTO_FILE, self._became(data, models, dict(zip(streams, exponents.tolist(), strict=True)))
        )
        if self.align or self.hybrid:
            write_archive(into, trainer.align(models, streams, exponents))
        for stream in self.hybrid:
            self._train_hybrid(into, stream, trainer, len(models.states()))
        shutil.rmtree(scratch)

    def _became(self, data: TrainingSet, models: "ModelSet", exponents: dict[str, float]) -> dict[str, float]:
        """Give the values that training has found for its settings that were `auto`."""
        became: dict[str, float] = {}
        if self.side.model.mixtures == AUTO:
            sizes = [len(state.mixtures[0].gaussians) for state in models.states()]
            became |= {"model.mixtures (mean)": fmean(sizes), "model.mixtures (most)": max(sizes)}
        if self.train.smoothing == AUTO:
            became["train.smoothing"] = data.variance_prior(AUTO) / data.frame_rate / data.versions
        if self.train.weight == AUTO and len(exponents) > 1:
            became |= {f"train.weight.{stream}": exponent for stream, exponent in exponents.items()}
        return became

    def _train_hybrid(self, into: Path, stream: str, trainer: "Trainer", states: int) -> None:
        from ...neural.hybrid import train_hybrid

        settings, aligned = self.hybrid[stream], Archive([into])
        random = generator(self.side.seed, "hybrid", stream)

        def shuffled() -> Iterator[tuple[Array, Array]]:
            for name in random.permutation(list(trainer.features)).tolist():
                yield trainer.frames(name, [stream])[0], aligned.read(name)["states"]

        offsets = np.array(settings.splice.offsets(self.side.clock.frame_rate))
        hybrid = train_hybrid(shuffled, states, offsets, settings.hidden, settings.epochs, random)
        write_arrays(into / HYBRID_FILE.format(stream), hybrid.to_arrays())
