"""Learning one stream from one training side: what its front end learns, and its LDA."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...base.arrays import read_arrays, write_arrays
from ...features.cross_validation import CrossValidation, Labelled
from ...frontend.extractor import INFORMATION, PROJECTION, Extractor, StreamSetup
from ...recogniser.folder import stream_file
from ..data.archives import Archive
from ..data.training_set import TrainingSet, TrainingSide
from ..data.transcripts import Transcript
from ..engine.tasks import Result, Step


@dataclass(frozen=True)
class LearnStream(Step):
    """The LDA's classes are the states of the alignment, or without one, even shares of each word."""

    side: TrainingSide
    stream: StreamSetup
    alignment: Result | None

    def run(self, into: Path) -> None:
        settings, data = self.stream.settings, TrainingSet(self.side)
        extractor, aligned = data.before_lda(self.stream), self.alignment and Archive([self.alignment])
        learned = dict(extractor.learned)

        def labelled(transcript: Transcript) -> Labelled:
            states = aligned.read(transcript.id)["states"] if aligned else data.even_states(transcript)
            return Labelled(data.folds[transcript.id], data.features(transcript, extractor), states)

        if settings.wants_lda(data.features(data.transcripts[0], extractor).shape[1]):
            validation = CrossValidation(map(labelled, data.shuffled()), sum(data.inventory.states.values()))
            projection, information = validation.lda(
                None if isinstance(settings.lda, str) else settings.lda,
                None if isinstance(settings.shrinkage, str) else settings.shrinkage,
            )
            learned[PROJECTION] = learned[PROJECTION] @ projection if PROJECTION in learned else projection
            learned[INFORMATION] = np.array(information)
        if learned or settings.choice.part.learns:
            write_arrays(into / stream_file(self.stream.name), learned)


def load_extractor(setup: StreamSetup, learned: Result | None) -> Extractor:
    path = learned and learned.folder / stream_file(setup.name)
    return Extractor(setup, read_arrays(path) if path and path.is_file() else None)
