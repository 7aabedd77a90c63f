"""Running a front end that learns nothing, once for all splits, conditions and later steps."""

from dataclasses import dataclass
from pathlib import Path

from ...base.arrays import Array
from ...frontend.conditions import Condition
from ...frontend.degrading import Copy, training_degrader
from ...frontend.extractor import FrontEnd, FrontEndSetup
from ..data.archives import Archive, write_archive
from ..engine.tasks import Result, Step


@dataclass(frozen=True)
class ExtractFeatures(Step):
    """Run a front end on a group of recordings, after the training conditions or a copy's have degraded
    them.
    """

    media: Result
    stream: FrontEndSetup
    conditions: tuple[Condition, ...]
    copy: Copy | None
    seed: int

    def run(self, into: Path) -> None:
        """Write an archive of each utterance's frames."""
        recordings, extractor = Archive([self.media]), FrontEnd(self.stream)
        degrade = training_degrader(self.conditions, self.copy, self.seed)

        def arrays(utterance: str) -> dict[str, Array]:
            frames = extractor.frames(
                degrade(utterance, recordings.recording(utterance, [self.stream.track]))
            )
            return {name: values for name, values in frames._asdict().items() if values is not None}

        write_archive(into, ((utterance, arrays(utterance)) for utterance in recordings))
