"""Ready features in HTK's files."""

from pathlib import Path

from ..base.arrays import Array
from ..htk.formats.parameters import read_parameters

TICKS_IN_A_SECOND = 1e7


def read_htk_features(path: Path) -> tuple[Array, float]:
    """Read the frames (frames, columns) of an HTK parameter file, and their rate per second."""
    values, period, _ = read_parameters(path)
    return values, TICKS_IN_A_SECOND / period
