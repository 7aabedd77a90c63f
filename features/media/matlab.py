"""Mouth pictures in MATLAB files, as AVLetters has them."""

import zlib
from pathlib import Path

from ...base.arrays import Array
from ...base.errors import AvfuseError

PICTURES_PER_SECOND = 25
ROWS, COLUMNS = 60, 80


def read_lips(path: Path) -> list[tuple[float, Array]]:
    """Read the mouth pictures of a .mat file, as pairs of seconds and a (ROWS, COLUMNS) uint8 picture."""
    from scipy.io.matlab import MatReadError, loadmat  # Slow to import.

    try:
        pictures = loadmat(path, variable_names=["vid"])["vid"].reshape(ROWS, COLUMNS, -1, order="F")
    except (KeyError, ValueError, TypeError, OSError, IndexError, MatReadError, zlib.error):
        raise AvfuseError(
            f'{path}: it holds no variable "vid" of {ROWS * COLUMNS} rows.\nCopy it again.'
        ) from None
    stacked = pictures.transpose(2, 0, 1).astype("uint8", order="C")
    return [(index / PICTURES_PER_SECOND, picture) for index, picture in enumerate(stacked)]
