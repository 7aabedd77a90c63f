"""Training the joint network on the states that a side's HMMs align its utterances with."""

import math
from collections.abc import Iterator

import numpy as np

from ...base.arrays import Array
from ...base.parts import Learned
from ...base.progress import tell_progress
from ...frontend.joint.senses import SPECTRUM, Senses, row_times, senses_of, step_count
from ...hmm.model.parameters import ModelSet
from ...hmm.model.state_table import StateTable
from ...neural.joint.descent import SMOOTHING, new_network, train
from ..joint.batches import BATCH, STATES, STATES_PER_STEP, Batches, Pieces
from ..joint.scores import joint_arrays
from ..joint.settings import JointTraining
from ..search import Speller
from .trainer import Trainer

# A tiny corpus gets so many updates for each epoch all the same, as a network needs some to learn anything.
LEAST_UPDATES_PER_EPOCH = 6
# Voices and faces are changed only by this share, unless the network is to meet new ones.
VARIETY_OF_KNOWN_SPEAKERS = 0.4


def train_joint(
    trainer: Trainer,
    models: ModelSet,
    settings: JointTraining,
    random: np.random.Generator,
    start: Learned | None = None,
) -> dict[str, Array]:
    """Train the joint network, and give its arrays. The trainer has the lexicon of `models`.

    start: the arrays of a network to go on from, which may have learned the states of other HMMs.
    """
    table = StateTable(models)
    pieces = Pieces(_aligned(trainer, table), len(table.states), trainer.store)
    pauses = Speller(trainer.transcripts.lexicon, table, None).silence(table)
    variety = 1 if settings.new_speakers else VARIETY_OF_KNOWN_SPEAKERS
    batches = Batches(pieces, pauses, settings.sound_rate, variety, random)
    shapes = {name: values.shape[1:] for name, values in batches().inputs.items()}
    network = new_network(shapes, len(table.states), settings.width, int(random.integers(2**31)))
    if start:
        network.take(start, with_output=False)
    updates = math.ceil(settings.epochs * max(sum(pieces.lengths) / BATCH, LEAST_UPDATES_PER_EPOCH))
    train(network, batches, updates, [name for name in shapes if name != SPECTRUM and len(shapes) > 1])
    priors = (1 - SMOOTHING) * pieces.counts / pieces.counts.sum() + SMOOTHING / len(pieces.counts)
    return joint_arrays(network, shapes, pieces.deviations, priors)


def _aligned(trainer: Trainer, table: StateTable) -> Iterator[Senses]:
    """Give each utterance's senses, with the state of each of their moments. Copies are left out."""
    data, exponents = trainer.data, table.stored_exponents()[:, 0]
    aligned = trainer.align(table.models, list(trainer.streams), exponents, data.originals)
    for number, (transcript, (_, states)) in enumerate(zip(data.originals, aligned, strict=True), 1):
        tell_progress(f"utterance {number} of {len(data.originals)}")
        senses: Senses = {}
        for extractor in (stream.usual for stream in trainer.streams.values()):
            senses |= senses_of(extractor, data.recording(transcript, extractor.setup.track))
        times = row_times(step_count(data.duration(transcript)), STATES_PER_STEP)
        nearest = np.rint(np.interp(times, data.times(transcript), np.arange(len(states)))).astype(int)
        yield senses | {STATES: states[nearest]}
