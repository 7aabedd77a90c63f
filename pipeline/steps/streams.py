"""Learning one stream's front end from one training side: the lips' coefficients, and the LDA."""

from pathlib import Path
from typing import Any

import numpy as np

from ...features.cross_validation import CrossValidation, Labelled
from ..front_end import FrontEnd, learned_file
from ..front_end_settings import FrontEndSettings
from ..inputs import Transcript
from ..packs import Packs
from ..training_set import TrainingSet


def learn_stream(
    into: Path, stream: str, front_end: FrontEndSettings, alignment: Path | None, **side: Any
) -> None:
    """The LDA's classes are the states of the alignment, or without one, even shares of each word."""
    settings, data = front_end.all_streams()[stream], TrainingSet(front_end=front_end, **side)
    learned = data.unreduced(stream)
    unreduced = FrontEnd(front_end, {stream: learned})
    aligned = Packs([alignment]) if alignment else None

    def labelled(transcript: Transcript) -> Labelled:
        states = aligned.read(transcript.id)["states"] if aligned else data.even_states(transcript)
        return Labelled(data.folds[transcript.id], data.features(transcript, unreduced, stream), states)

    columns = data.features(data.transcripts[0], unreduced, stream).shape[1]
    if settings.wants_lda(columns):
        validation = CrossValidation(map(labelled, data.shuffled()), sum(data.design.states.values()))
        projection, information = validation.lda(
            None if isinstance(settings.lda, str) else settings.lda,
            None if isinstance(settings.shrinkage, str) else settings.shrinkage,
        )
        learned["projection"] = learned["projection"] @ projection if "projection" in learned else projection
        learned["information"] = np.array(information)
    if learned:
        np.savez(into / learned_file(front_end, stream), allow_pickle=False, **learned)
