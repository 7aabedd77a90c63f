"""The sections as one HTML page that needs no other file, with their figures and tables beside it."""

import base64
import shutil
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, StrictUndefined

from ..base.files import read_json, write_whole


class Chapter(NamedTuple):
    """One variant's part of the report. It has no title where it is the only one.

    subfolder: where its files go in figures/, tables/ and inspect/.
    sections: the folders that `ReportSection` has filled, and single blocks between them.
    """

    title: str
    subfolder: str
    sections: Sequence[Path | dict[str, Any]]


def write_page(into: Path, title: str, chapters: Sequence[Chapter]) -> None:
    """Write report.html into a folder, and gather the sections' figures, tables and pages beside it."""
    shown = []
    for chapter in chapters:
        blocks = []
        for section in chapter.sections:
            if isinstance(section, dict):
                blocks.append(section)
                continue
            blocks += _with_images(read_json(section / "blocks.json"), section)
            for kind in ("figures", "tables", "inspect"):
                if (section / kind).is_dir():
                    shutil.copytree(section / kind, into / kind / chapter.subfolder, dirs_exist_ok=True)
        shown.append({"title": chapter.title, "subfolder": chapter.subfolder, "blocks": blocks})
    write_whole(into / "report.html", rendered(template_text("page.html.jinja"), title=title, chapters=shown))


def template_text(name: str) -> str:
    """Read one of this package's templates, style sheets or scripts."""
    return files("avfuse.report").joinpath(name).read_text(encoding="utf-8")


def rendered(template: str, **values: Any) -> str:
    """Fill in a Jinja template of a page. All values are escaped, so users' text stays text."""
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.from_string(template).render(style=template_text("page.css"), **values)


def _with_images(blocks: list[dict[str, Any]], section: Path) -> list[dict[str, Any]]:
    for block in blocks:
        if block["kind"] == "figure":
            block["png"] = base64.b64encode((section / "figures" / block["names"][0]).read_bytes()).decode()
        _with_images(block.get("blocks", []), section)
    return blocks
