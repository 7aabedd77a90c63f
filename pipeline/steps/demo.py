"""Making the synthetic corpus."""

from dataclasses import dataclass
from pathlib import Path

from ..engine.tasks import Step


@dataclass(frozen=True)
class Synthesise(Step):
    """Make the recordings of some speakers of the demo corpus."""

    speakers: tuple[int, ...]
    repetitions: int

    def run(self, into: Path) -> None:
        """Write each speaker's files."""
        from ...corpus.demo import write_speaker

        for number in self.speakers:
            write_speaker(into, number, self.repetitions)
