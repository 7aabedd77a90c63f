"""Taking in a model that another run has trained."""

from dataclasses import dataclass
from pathlib import Path

from ..engine.tasks import Step


@dataclass(frozen=True)
class CopyModel(Step):
    folder: Path

    def run(self, into: Path) -> None:
        from ...recogniser.system import System

        System.load(self.folder).save(into)
