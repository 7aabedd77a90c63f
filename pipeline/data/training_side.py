"""A split's training side as the cache holds it, and its loading for `recogniser.training`."""

from dataclasses import dataclass

from ...base.files import read_json
from ...base.words import Word
from ...frontend.recording import Frames
from ...recogniser.training.training_set import DataSettings, TrainingSet
from ...recogniser.training.transcripts import Transcript
from ..engine.tasks import Bundle, Result
from .archives import Archive
from .dictionary import Dictionary, lexicon_of

TIMES_FILE = "times.json"


@dataclass(frozen=True)
class TrainingSide:
    """All that a step may know of a training side.

    extracted: by stream, its front end's output for the utterances, and then for each copy.
    times: the result that holds the word times, where they had to be found.
    """

    transcripts: Bundle[Transcript]
    media: list[Result]
    extracted: dict[str, list[list[Result]]]
    times: Result | None
    dictionary: Dictionary | None
    settings: DataSettings

    def load(self) -> TrainingSet:
        """Give the training set. It reads each utterance from the cache when that is needed."""
        extracted = {stream: list(map(Archive, results)) for stream, results in self.extracted.items()}
        found = read_json(self.times.folder / TIMES_FILE) if self.times else {}

        def frames(stream: str, utterance: str, copy: int) -> Frames | None:
            return Frames(**extracted[stream][copy].read(utterance)) if stream in extracted else None

        return TrainingSet(
            self.transcripts.items,
            Archive(self.media).recording,
            self.settings,
            lexicon_of(self.dictionary),
            {name: tuple(Word(*word) for word in words) for name, words in found.items()},
            frames,
        )
