"""Giving word times to a training side that lacks them."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from ...base.files import write_json
from ...frontend.extractor import StreamSetup
from ...recogniser.training.settings import PassLimits
from ..data.archives import Scratch
from ..data.training_side import TIMES_FILE, TrainingSide
from ..engine.tasks import Step


@dataclass(frozen=True)
class FindWordTimes(Step):
    """Run `find_word_times`, and store the timed words of each utterance."""

    side: TrainingSide
    streams: list[StreamSetup]
    train: PassLimits

    def run(self, into: Path) -> None:
        """Write the timed words by the utterances' ids."""
        from ...recogniser.training.word_times import find_word_times

        with TemporaryDirectory(dir=into) as scratch:
            found = find_word_times(self.side.load(), self.streams, self.train, Scratch(Path(scratch)))
        write_json(into / TIMES_FILE, found, None)
