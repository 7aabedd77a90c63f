"""Putting the report's parts together."""

from pathlib import Path
from typing import Any

from ...report.page import Chapter, write_page


def page(into: Path, title: str, chapters: list[dict[str, Any]]) -> None:
    write_page(into, title, [Chapter(**chapter) for chapter in chapters])
