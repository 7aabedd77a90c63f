"""Sheets of named mouth crops, the doubtful ones first, on which a bad crop is seen at once."""

from collections.abc import Callable, Sequence
from functools import cache

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..base.arrays import Array
from .section import ReportSection

IN_A_ROW = 6
# In pixels.
TILE, GAP, LINE = 132, 4, 26
# A crop is doubtful where it is this much further from the speaker's mean mouth than their usual worst one,
# and further than a mouth that is only wide open.
DOUBTFUL, LEAST_DOUBTFUL = 2.5, 0.3


def add_mouth_sheet(
    section: ReportSection, speaker: str, ids: Sequence[str], crops_of: Callable[[str], Array], rows: int
) -> list[str]:
    """Add a sheet of one speaker's utterances, each at its least typical picture.

    crops_of: gives an utterance's (pictures, rows, columns). Returns the doubtful ids that it names.
    """
    pictures, distances = _least_typical([crops_of(name)[:, ::4, ::4].copy() for name in ids])
    order = np.argsort(-distances, kind="stable")
    doubtful = order[distances[order] > max(DOUBTFUL * np.median(distances), LEAST_DOUBTFUL)]
    # Doubtful crops add rows, and the last row is always left to ordinary ones, to compare with.
    count = min(len(ids), IN_A_ROW * max(rows, min(1 + -(-len(doubtful) // IN_A_ROW), 8)))
    worst = order[: min(len(doubtful), count - IN_A_ROW) if count > IN_A_ROW else len(doubtful)]
    rest = order[len(worst) :]
    chosen = [*worst, *rest[np.linspace(0, len(rest) - 1, count - len(worst)).round().astype(int)]]
    tiles = [(ids[at], crops_of(ids[at])[pictures[at]], at in doubtful) for at in chosen]
    caption = (
        f"{speaker}: {count} of {len(ids)} utterances, each at its least typical picture, the worst first."
    )
    if len(doubtful):
        more = f" and {len(doubtful) - len(worst)} more" * (len(doubtful) > len(worst))
        caption += f" Doubtful, and framed: {', '.join(ids[at] for at in worst)}{more}."
    section.picture(f"mouths-{speaker}", caption, _sheet(tiles, section.marks))
    return [ids[at] for at in worst]


def _least_typical(utterances: Sequence[Array]) -> tuple[list[int], Array]:
    """For each: the picture that correlates least with the mean of all, and one less that correlation."""

    def normalised(images: Array) -> Array:
        flat = images.reshape(len(images), -1).astype(np.float32)
        flat -= flat.mean(axis=1, keepdims=True)
        return flat / (np.linalg.norm(flat, axis=1, keepdims=True) + 1e-6)

    mean = normalised(np.mean([normalised(images).mean(axis=0) for images in utterances], axis=0)[None])[0]
    distances = [1 - normalised(images) @ mean for images in utterances]
    return [int(each.argmax()) for each in distances], np.array([each.max() for each in distances])


def _sheet(tiles: Sequence[tuple[str, Array, bool]], marks: Sequence[str]) -> Image.Image:
    """tiles: a name, a crop, and whether it is doubtful."""
    rows, columns = tiles[0][1].shape
    height, top = max(1, round(TILE * rows / columns)), LINE * len(marks)
    size = IN_A_ROW * (TILE + GAP), top + -(-len(tiles) // IN_A_ROW) * (height + LINE)
    sheet = Image.new("L", size, "white")
    pen = ImageDraw.Draw(sheet)
    for line, mark in enumerate(marks):
        pen.text((size[0] - GAP, LINE * line), mark, "black", _font(), "ra")
    for at, (name, crop, is_doubtful) in enumerate(tiles):
        x, y = at % IN_A_ROW * (TILE + GAP), top + at // IN_A_ROW * (height + LINE)
        sheet.paste(Image.fromarray(crop).resize((TILE, height), Image.Resampling.NEAREST), (x, y))
        if is_doubtful:
            pen.rectangle((x, y, x + TILE - 1, y + height - 1), outline="black", width=5)
        # Ids tend to differ at their ends.
        while _font().getlength(name) > TILE:
            name = "…" + name[max(2, len(name) - 30) :]
        pen.text((x + TILE / 2, y + height), name, "black", _font(), "ma")
    return sheet


@cache
def _font() -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(f"{matplotlib.get_data_path()}/fonts/ttf/DejaVuSans.ttf", 17)
