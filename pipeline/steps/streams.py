"""Learning one stream from one training side: what its front end learns, and its LDA."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...base.arrays import Array, read_arrays, write_arrays
from ...base.files import write_json
from ...features.transforms.cross_validation import CrossValidation, Labelled
from ...features.transforms.mllt import fit_mllt
from ...frontend.extractor import INFORMATION, PROJECTION, StreamSetup
from ...frontend.settings import AUTO
from ...recogniser.folder import AUTO_FILE, stream_file
from ..data.archives import Archive, write_archive
from ..data.training_set import TrainingSet, TrainingSide, TrainingStream
from ..engine.tasks import Result, Step

# In seconds: a state with so much data has half its covariance from all the others.
MLLT_PRIOR = 1.0
# Spliced frames overlap, so where they are wider than this, every second one is enough for the LDA.
MOST_COLUMNS_IN_FULL = 500


@dataclass(frozen=True)
class LearnStream(Step):
    """The LDA's classes are the states of the alignment, or without one, even shares of each word.

    finds_delay: a stream that is out of step with the words' times is shifted, so that all streams meet.
    """

    side: TrainingSide
    stream: StreamSetup
    alignment: Result | None
    finds_delay: bool

    def run(self, into: Path) -> None:
        settings, data = self.stream.settings, TrainingSet(self.side)
        (learned, speakers), aligned = (
            data.before_lda(self.stream, self.finds_delay),
            self.alignment and Archive([self.alignment]),
        )
        classes = sum(data.inventory.states.values())

        def labelled() -> Iterator[Labelled]:
            """With all that is learned so far."""
            stream = TrainingStream.of(self.stream, learned, speakers)
            for transcript in data.shuffled():
                states = aligned.read(transcript.id)["states"] if aligned else data.even_states(transcript)
                frames = data.features(transcript, stream)
                step = 2 if settings.splice and frames.shape[1] > MOST_COLUMNS_IN_FULL else 1
                yield Labelled(data.folds[transcript.id], frames[::step], states[::step])

        def follow_with(matrix: Array) -> None:
            learned[PROJECTION] = learned[PROJECTION] @ matrix if PROJECTION in learned else matrix

        became: dict[str, float | str] = {"lda": "none"}
        if settings.wants_lda(next(labelled()).frames.shape[1]):
            validation = CrossValidation(labelled(), classes, data.versions)
            projection, information = validation.lda(
                None if isinstance(settings.lda, str) else settings.lda,
                None if isinstance(settings.shrinkage, str) else settings.shrinkage,
            )
            follow_with(projection)
            learned[INFORMATION] = np.array(information)
            became = {"lda": projection.shape[1], "shrinkage": validation.usual_shrinkage}
        automatic = (key for key in became if getattr(settings, key) == AUTO)
        write_json(into / AUTO_FILE, {f"{self.stream.section}.{key}": became[key] for key in automatic})
        if settings.mllt:
            width, utterances = next(labelled()).frames.shape[1], (each[1:] for each in labelled())
            follow_with(fit_mllt(utterances, classes, width, MLLT_PRIOR * data.frame_rate))
        if learned or settings.choice.part.learns:
            write_arrays(into / stream_file(self.stream.name), learned)
        write_archive(into, ((speaker, dict(arrays)) for speaker, arrays in speakers.items()))


def load_stream(setup: StreamSetup, learned: Result | None) -> TrainingStream:
    if not learned or not (path := learned.folder / stream_file(setup.name)).is_file():
        return TrainingStream.of(setup, {}, {})
    speakers = Archive([learned])
    return TrainingStream.of(setup, read_arrays(path), {name: speakers.read(name) for name in speakers})
