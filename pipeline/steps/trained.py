"""Taking in a model that another run has trained."""

from dataclasses import dataclass
from pathlib import Path

from ..engine.tasks import Step


@dataclass(frozen=True)
class CopyModel(Step):
    folder: Path

    def run(self, into: Path) -> None:
        from ...recogniser.decoder import Decoder
        from ...recogniser.saving import save_model

        save_model(Decoder(self.folder), into)
