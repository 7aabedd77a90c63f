"""Training the Gaussians of feature fusion, for the states of multi-stream models."""

import numpy as np

from ...base.arrays import Array
from ...frontend.learning import CrossValidation, Labelled
from ...fusion.methods.concatenated import CONCATENATED, joined
from ...hmm.adaptation.gaussians import Gaussians
from ...hmm.model.parameters import ModelSet
from ...hmm.model.state_table import StateTable
from .trainer import Trainer


def train_concatenated(trainer: Trainer, models: ModelSet, width: int) -> dict[str, Array]:
    """Give the arrays of the method `concatenated`: an LDA of all streams to `width`, and its Gaussians.

    The alignment by `models` gives the LDA's classes and the first estimate. The trainer has their lexicon.
    """
    data, streams = trainer.data, list(trainer.streams)
    aligned = dict(trainer.align(models, streams, StateTable(models).stored_exponents()[:, 0]))
    labelled = (
        Labelled(data.folds[t.id], np.hstack(trainer.frames(t.id, streams)), aligned[t.id])
        for t in data.shuffled()
    )
    projection, _ = CrossValidation(labelled, len(models.states()), data.versions).lda(width, None)

    projected = ((t.id, joined(trainer.frames(t.id, streams), projection)) for t in data)
    trainer.features[CONCATENATED] = trainer.store(projected)
    alone = trainer.started(models, [CONCATENATED], (aligned[t.id] for t in data))
    trainer.passes(alone, [CONCATENATED], np.ones(1), trainer.schedule)
    return {"projection": projection, **Gaussians.of(*StateTable(alone).streams)._asdict()}
