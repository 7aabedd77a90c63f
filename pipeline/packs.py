"""Many utterances' arrays in one file, read one at a time so that memory stays flat."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..base.arrays import Array
from ..base.files import read_json, write_json


def write_pack(folder: Path, items: Iterable[tuple[str, dict[str, Array]]]) -> None:
    """items: each utterance's id, with its arrays by name."""
    index: dict[str, dict[str, Any]] = {}
    with (folder / "arrays.bin").open("wb") as file:
        for utterance, arrays in items:
            index[utterance] = {}
            for name, array in arrays.items():
                index[utterance][name] = (file.tell(), array.dtype.str, array.shape)
                file.write(array.tobytes())
    write_json(folder / "arrays.json", index, indent=None)


class Packs:
    def __init__(self, folders: Iterable[Path]) -> None:
        self._places = {
            utterance: (folder / "arrays.bin", arrays)
            for folder in folders
            for utterance, arrays in read_json(folder / "arrays.json").items()
        }

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def read(self, utterance: str, names: Iterable[str] | None = None) -> dict[str, Array]:
        path, places = self._places[utterance]
        arrays = {}
        with path.open("rb", buffering=0) as file:
            for name in places if names is None else names:
                offset, dtype, shape = places[name]
                arrays[name] = np.empty(shape, dtype)
                file.seek(offset)
                if file.readinto(arrays[name].reshape(-1).view(np.uint8).data) != arrays[name].nbytes:
                    raise OSError(
                        0, "the cache is damaged; remove the folder that holds this file", str(path)
                    )
        return arrays
