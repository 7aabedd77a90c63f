"""A stream's features for training, where its front end learns nothing, so that all splits share them."""

from dataclasses import dataclass
from pathlib import Path

from ...base.arrays import Array
from ...frontend.conditions import Condition
from ...frontend.degrading import one_for_each
from ...frontend.extractor import Extractor, StreamSetup
from ..data.archives import Archive, write_archive
from ..engine.tasks import Result, Step


@dataclass(frozen=True)
class ExtractFeatures(Step):
    media: Result
    stream: StreamSetup
    conditions: tuple[Condition, ...]
    seed: int

    def run(self, into: Path) -> None:
        recordings, extractor = Archive([self.media]), Extractor(self.stream)
        degrade = one_for_each(self.conditions, self.seed)

        def features(utterance: str) -> dict[str, Array]:
            recording = degrade(utterance, recordings.recording(utterance, [self.stream.track]))
            return {self.stream.name: extractor.unreduced(recording)}

        write_archive(into, ((utterance, features(utterance)) for utterance in recordings))
