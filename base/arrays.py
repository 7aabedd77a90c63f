"""The array type of annotations, and files of arrays. Docstrings give each array's shape."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import AvfuseError

Array = NDArray[Any]


def keep_freed_memory() -> None:
    """After freeing one large block, glibc keeps such memory, so later arrays cost no page faults."""
    np.empty(30_000_000, np.uint8)


class _FileArrays(dict[str, Array]):
    path: Path

    def __missing__(self, name: str) -> Array:
        raise AvfuseError(f'{self.path}: the array "{name}" is missing.\nCopy or make the file again.')


def read_arrays(path: Path) -> dict[str, Array]:
    from zipfile import BadZipFile

    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
            found = _FileArrays(arrays)
        found.path = path
        return found
    except (BadZipFile, ValueError, EOFError):
        raise AvfuseError(f"{path}: the file is damaged.\nCopy or make it again.") from None


def write_arrays(path: Path, arrays: Mapping[str, Array]) -> None:
    """As numpy.savez, which cannot take every name."""
    from zipfile import ZipFile, ZipInfo

    with ZipFile(path, "w") as archive:
        for name, values in arrays.items():
            with archive.open(ZipInfo(f"{name}.npy"), "w", force_zip64=True) as file:
                np.lib.format.write_array(file, values, allow_pickle=False)
