"""The array type of annotations, and files of arrays. Docstrings give each array's shape."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import AvfuseError

Array = NDArray[Any]


def keep_freed_memory() -> None:
    """Make glibc keep freed memory for later arrays, which it does once a large block has been freed."""
    np.empty(30_000_000, np.uint8)


class _FileArrays(dict[str, Array]):
    path: Path

    def __missing__(self, name: str) -> Array:
        raise AvfuseError(f'{self.path}: the array "{name}" is missing.\nCopy or make the file again.')


def read_arrays(path: Path) -> dict[str, Array]:
    """Read the named arrays of a .npz file. Asking for one that it lacks is an error naming the file."""
    from zipfile import BadZipFile

    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
            found = _FileArrays(arrays)
        found.path = path
        return found
    except (BadZipFile, ValueError, EOFError):
        raise AvfuseError(f"{path}: the file is damaged.\nCopy or make it again.") from None


def write_arrays(path: Path, arrays: Mapping[str, Array]) -> None:
    """Write named arrays to a .npz file. Unlike numpy.savez, this takes any name, even "file"."""
    from zipfile import ZipFile, ZipInfo

    with ZipFile(path, "w") as archive:
        for name, values in arrays.items():
            with archive.open(ZipInfo(f"{name}.npy"), "w", force_zip64=True) as file:
                np.lib.format.write_array(file, values, allow_pickle=False)
