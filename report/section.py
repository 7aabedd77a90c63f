"""One section of the report, as a folder: its blocks in order, its figures and its tables.

Sections are made side by side, and `page` puts them together.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from PIL.Image import Image

from ..base.files import file_name, write_json, write_whole
from ..scoring.results import unit_of
from .latex import format_latex
from .style import drawing
from .tables import Table

LONGEST_NAME = 120


class ReportSection:
    """Collects a section's text, tables and figures in a folder. Use it in a `with` statement.

    marks: what a reader must know. They go on every figure and table, as those leave the report.
    variant: starts the labels of LaTeX tables, so that a paper can take in those of several.
    """

    def __init__(self, folder: Path, marks: Sequence[str] = (), variant: str = "") -> None:
        self.folder, self.marks, self.variant = folder, marks, variant
        self._blocks: list[dict[str, Any]] = []

    @property
    def unit(self) -> str:
        """What the section's figures count: "word" or "phone"."""
        return unit_of(self.marks)

    def __enter__(self) -> "ReportSection":
        return self

    def __exit__(self, *_: object) -> None:
        write_json(self.folder / "blocks.json", self._blocks, indent=None)

    def heading(self, text: str) -> None:
        """Add a heading, which the page's list of contents links to."""
        self._blocks.append({"kind": "heading", "text": text})

    def text(self, text: str, kind: str = "text") -> None:
        """Add a paragraph. kind: "text", "warning" or "code"."""
        self._blocks.append({"kind": kind, "text": text})

    @contextmanager
    def folded(self, title: str) -> Iterator[None]:
        """Hide what is added inside the `with` statement, until the reader opens its title."""
        outer, self._blocks = self._blocks, []
        yield
        self._blocks = [*outer, {"kind": "fold", "text": title, "blocks": self._blocks}]

    def table(self, table: Table, name: str | None = None) -> None:
        """Show a table on the page. With a name, it is also saved in tables/."""
        self._blocks.append(
            {
                "kind": "table",
                "text": table.marked().caption,
                "header": table.header,
                "rows": table.cells,
                "labels": table.labels,
            }
        )
        if name:
            self.save(table, name)

    def save(self, table: Table, name: str) -> None:
        """Write a table into tables/ as CSV, and as LaTeX if it has rows to show, and link to the files."""
        texts = {"csv": table.csv(self.marks)}
        if table.rows:
            label = f"{self.variant}:{name}" if self.variant else name
            texts["tex"] = format_latex(table.marked(self.marks), label)
        for suffix, text in texts.items():
            write_whole(self._folder("tables") / f"{name}.{suffix}", text)
        self._blocks.append({"kind": "files", "folder": "tables", "names": [f"{name}.{s}" for s in texts]})

    def page(self, name: str, html: str) -> None:
        """Write an utterance's page into inspect/, for a figure to link to."""
        write_whole(self._folder("inspect") / name, html)

    @contextmanager
    def figure(self, name: str, caption: str, height: float, page: str = "") -> Iterator[Figure]:
        """Give a figure as wide as a paper's column to draw on, and then save it as PNG and PDF.

        height: in inches. page: the name of an utterance's page that the caption links to.
        """
        with drawing(self._figure_path(name, caption, ["png", "pdf"], page), height, self.marks) as figure:
            yield figure

    def picture(self, name: str, caption: str, image: Image) -> None:
        """Show a ready image on the page, and save it in figures/ as PNG."""
        image.save(f"{self._figure_path(name, caption, ['png'])}.png")

    def _figure_path(self, name: str, caption: str, suffixes: list[str], page: str = "") -> Path:
        """Without a suffix. Names hold users' text, so they are made safe, and kept apart."""
        folder, stem = self._folder("figures"), file_name(name.replace(" ", "-"))[:LONGEST_NAME]
        while (folder / f"{stem}.png").exists():
            stem += "+"
        names = [f"{stem}.{suffix}" for suffix in suffixes]
        self._blocks.append({"kind": "figure", "text": caption, "names": names, "page": page})
        return folder / stem

    def _folder(self, kind: str) -> Path:
        (self.folder / kind).mkdir(exist_ok=True)
        return self.folder / kind
