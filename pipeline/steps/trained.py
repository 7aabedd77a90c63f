"""Taking in a model that another run has trained."""

from dataclasses import dataclass
from pathlib import Path

from ..engine.tasks import Step


@dataclass(frozen=True)
class CopyModel(Step):
    """Take a model folder of any format into the cache."""

    folder: Path

    def run(self, into: Path) -> None:
        """Write the model in today's format."""
        from ...recogniser.system import System

        System.load(self.folder).save(into)
