"""Training the Gaussians of feature fusion, for the states of a side's multi-stream models."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...base.arrays import write_arrays
from ...features.transforms.cross_validation import CrossValidation, Labelled
from ...fusion.methods.concatenated import CONCATENATED, joined
from ...htk.formats.dictionary import read_dictionary
from ...recogniser.folder import DICTIONARY_FILE, FUSION_FILE, MODELS_FILE
from ..data.archives import Scratch
from ..engine.tasks import Result, Step
from .train import TrainModels


@dataclass(frozen=True)
class TrainConcatenated(Step):
    """trained: the result of `training`. Its alignment gives the LDA's classes and the first estimate."""

    training: TrainModels
    trained: Result
    width: int

    def run(self, into: Path) -> None:
        from ...hmm.adaptation.gaussians import Gaussians
        from ...hmm.model.state_table import StateTable
        from ...htk.formats.models import read_mmf

        trainer, extractors = self.training.trainer(scratch := into / "features")
        data, streams, models = trainer.data, list(extractors), read_mmf(self.trained.folder / MODELS_FILE)
        trainer.lexicon = read_dictionary(self.trained.folder / DICTIONARY_FILE)
        aligned = dict(trainer.align(models, streams, StateTable(models).stored_exponents()[:, 0]))
        labelled = (
            Labelled(data.folds[t.id], np.hstack(trainer.frames(t.id, streams)), aligned[t.id]["states"])
            for t in data.shuffled()
        )
        projection, _ = CrossValidation(labelled, len(models.states()), data.versions).lda(self.width, None)

        projected = ((t.id, {CONCATENATED: joined(trainer.frames(t.id, streams), projection)}) for t in data)
        trainer.features = Scratch(scratch / CONCATENATED, projected)
        alone = trainer.started(models, [CONCATENATED], (aligned[t.id]["states"] for t in data))
        trainer.passes(alone, [CONCATENATED], np.ones(1), trainer.schedule)
        gaussians = Gaussians.of(StateTable(alone).streams[0])
        write_arrays(
            into / FUSION_FILE.format(CONCATENATED), {"projection": projection, **gaussians._asdict()}
        )
        shutil.rmtree(scratch)
