"""Training the Gaussians of feature fusion, for the states of a side's multi-stream models."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...base.arrays import write_arrays
from ...features.cross_validation import CrossValidation, Labelled
from ...fusion.methods.concatenated import CONCATENATED, joined
from ...recogniser.folder import FUSION_FILE, MODELS_FILE
from ..data.archives import Archive, write_archive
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
        from ..data.trainer import Trainer

        trainer, extractors = self.training.trainer(scratch := into / "features")
        data, streams, models = trainer.data, list(extractors), read_mmf(self.trained.folder / MODELS_FILE)
        aligned = dict(trainer.align(models, streams, StateTable(models).stored_exponents()[:, 0]))
        labelled = (
            Labelled(data.folds[t.id], np.hstack(trainer.frames(t.id, streams)), aligned[t.id]["states"])
            for t in data.shuffled()
        )
        projection, _ = CrossValidation(labelled, len(models.states()), data.versions).lda(self.width, None)

        (projected := scratch / CONCATENATED).mkdir()
        write_archive(
            projected,
            ((t.id, {CONCATENATED: joined(trainer.frames(t.id, streams), projection)}) for t in data),
        )
        retrainer = Trainer(data, Archive([projected]), trainer.settings)
        alone, _ = retrainer.refit(
            models, [CONCATENATED], np.ones(1), (aligned[t.id]["states"] for t in data)
        )
        gaussians = Gaussians.of(StateTable(alone).streams[0])
        write_arrays(
            into / FUSION_FILE.format(CONCATENATED), {"projection": projection, **gaussians._asdict()}
        )
        shutil.rmtree(scratch)
