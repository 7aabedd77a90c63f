"""One section of the report, as a folder: its blocks in order, its figures and its tables.

Sections are made side by side, and `page` puts them together.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.image import imsave

from ..base.arrays import Array
from ..base.files import write_json, write_whole
from .style import WIDTH, drawing
from .tables import Table


class ReportSection:
    """marks: what a reader must know. They go on every figure and table, as those leave the report."""

    def __init__(self, folder: Path, marks: Sequence[str] = ()) -> None:
        self.folder, self.mark = folder, "; ".join(marks)
        self._blocks: list[dict[str, Any]] = []

    def __enter__(self) -> "ReportSection":
        return self

    def __exit__(self, *_: object) -> None:
        write_json(self.folder / "blocks.json", self._blocks, indent=None)

    def heading(self, text: str) -> None:
        self._blocks.append({"kind": "heading", "text": text})

    def text(self, text: str, kind: str = "text") -> None:
        """kind: text, warning or code."""
        self._blocks.append({"kind": kind, "text": text})

    @contextmanager
    def folded(self, title: str) -> Iterator[None]:
        """What is added inside stays hidden until the reader opens it."""
        outer, self._blocks = self._blocks, []
        yield
        self._blocks = [*outer, {"kind": "fold", "text": title, "blocks": self._blocks}]

    def table(self, table: Table, name: str | None = None) -> None:
        """With a name, it is also saved in tables/."""
        self._blocks.append(
            {
                "kind": "table",
                "text": table.caption,
                "header": table.header,
                "rows": table.cells,
                "labels": table.labels,
            }
        )
        if name:
            self.save(table, name)

    def save(self, table: Table, name: str) -> None:
        caption = f"{table.caption} {self.mark}." if self.mark else table.caption
        marked = Table(caption, table.header, table.rows, table.labels, table.data)
        write_whole(self._path("tables", f"{name}.csv"), marked.csv())
        if table.rows:
            write_whole(self._path("tables", f"{name}.tex"), marked.latex())

    @contextmanager
    def figure(self, name: str, caption: str, height: float, width: float = WIDTH) -> Iterator[Figure]:
        with drawing(self._path("figures", name), height, width) as figure:
            yield figure
            if self.mark:
                figure.suptitle(self.mark.replace("; ", "\n"), x=0.995, ha="right", color="#a33", fontsize=8)
        self._blocks.append({"kind": "figure", "text": caption, "name": name, "share": width / WIDTH})

    def picture(self, name: str, caption: str, grey: Array) -> None:
        imsave(self._path("figures", f"{name}.png"), grey, cmap="gray", vmin=0, vmax=255)
        self._blocks.append({"kind": "figure", "text": caption, "name": name, "share": 1})

    def _path(self, kind: str, name: str) -> Path:
        (self.folder / kind).mkdir(exist_ok=True)
        return self.folder / kind / name
