"""Learning one stream from one training side: what its front end learns, and its LDA."""

from dataclasses import dataclass
from pathlib import Path

from ...base.arrays import read_arrays, write_arrays
from ...base.files import write_json
from ...frontend.extractor import StreamSetup
from ...frontend.settings import Projection
from ...recogniser.folder import AUTO_FILE, stream_file
from ...recogniser.training.streams import learn_stream
from ...recogniser.training.training_set import TrainingStream
from ..data.archives import Archive, write_archive
from ..data.training_side import TrainingSide
from ..engine.tasks import Result, Step


@dataclass(frozen=True)
class LearnStream(Step):
    """Run `learn_stream`, and store the stream's arrays and those of each training speaker."""

    side: TrainingSide
    stream: StreamSetup
    projection: Projection
    alignment: Result | None
    finds_delay: bool

    def run(self, into: Path) -> None:
        """Write the stream's arrays, an archive of the speakers', and what each `auto` became."""
        aligned = self.alignment and Archive([self.alignment])
        alignment = (lambda transcript: aligned.read(transcript.id)["states"]) if aligned else None
        stream, became = learn_stream(
            self.side.load(), self.stream, self.projection, self.finds_delay, alignment
        )
        write_json(into / AUTO_FILE, {f"{self.stream.section}.{key}": became[key] for key in became})
        if stream.learned or self.stream.choice.part.learns:
            write_arrays(into / stream_file(self.stream.name), stream.learned)
        write_archive(into, ((speaker, dict(arrays)) for speaker, arrays in stream.speakers.items()))


def load_stream(setup: StreamSetup, learned: Result | None) -> TrainingStream:
    """Read what `LearnStream` has stored. learned: None for a stream that learns nothing."""
    if not learned or not (path := learned.folder / stream_file(setup.name)).is_file():
        return TrainingStream(setup, {}, {})
    speakers = Archive([learned])
    return TrainingStream(setup, read_arrays(path), {name: speakers.read(name) for name in speakers})
