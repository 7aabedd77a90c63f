"""Sheets of mouth crops, on which a bad crop is seen at once."""

from collections.abc import Mapping

import numpy as np

from ..base.arrays import Array
from .section import ReportSection

IN_A_ROW = 14
GAP = 2


def add_mouth_sheet(
    section: ReportSection, name: str, speaker: str, crops: Mapping[str, Array], rows: int
) -> None:
    """crops: one for each utterance. The sheet spreads over them, and ends with the least typical."""
    ids, images = list(crops), np.array(list(crops.values()))
    unusual = _least_typical(images)[: min(2 + 2 * rows, len(ids) // 4)]
    others = np.setdiff1d(np.arange(len(ids)), unusual)
    count = min(len(others), rows * IN_A_ROW - len(unusual))
    chosen = images[[*others[np.linspace(0, len(others) - 1, count).round().astype(int)], *unusual]]
    padding = ((0, -len(chosen) % IN_A_ROW), (0, GAP), (0, GAP))
    tiles = np.pad(chosen, padding, constant_values=255)
    sheet = np.vstack([np.hstack(list(row)) for row in tiles.reshape(-1, IN_A_ROW, *tiles.shape[1:])])
    last = f" The last are the least typical: {', '.join(ids[at] for at in unusual)}." if len(unusual) else ""
    section.picture(name, f"{speaker}: {len(chosen)} of {len(ids)} utterances.{last}", sheet)


def _least_typical(images: Array) -> Array:
    """Indices, by rising correlation with the mean crop."""
    flat = images.reshape(len(images), -1).astype(np.float32)
    flat -= flat.mean(axis=1, keepdims=True)
    flat /= np.linalg.norm(flat, axis=1, keepdims=True) + 1e-6
    return np.argsort(flat @ flat.mean(axis=0), kind="stable")
