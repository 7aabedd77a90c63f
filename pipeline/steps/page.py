"""Putting the report's sections together."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..engine.tasks import Result, Step

# A section that a step has made, or one block of text.
Piece = Result | dict[str, Any]


@dataclass(frozen=True)
class PlannedChapter:
    """A `Chapter` of the report whose sections may not be made yet. pieces: sections and blocks, in order."""

    title: str
    subfolder: str
    pieces: list[Piece]


@dataclass(frozen=True)
class WritePage(Step):
    """Writes report.html from the sections, and gathers their figures, tables and pages."""

    title: str
    chapters: list[PlannedChapter]

    def run(self, into: Path) -> None:
        """Put the finished sections together, chapter by chapter."""
        from ...report.page import Chapter, write_page

        chapters = [
            Chapter(each.title, each.subfolder, [p if isinstance(p, dict) else p.folder for p in each.pieces])
            for each in self.chapters
        ]
        write_page(into, self.title, chapters)
