"""Many utterances' arrays in one file, read one at a time so that memory stays flat."""

from collections.abc import Callable, Collection, Iterable, Iterator
from io import FileIO
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import numpy as np

from ...base.arrays import Array
from ...base.files import read_json, write_json
from ...frontend.recording import Recording
from ..engine.tasks import Result

# In bytes.
HELD_IN_MEMORY = 150_000_000
# In bytes: a larger array is mapped, so that a piece of a long take is read without the rest.
LARGEST_READ = 4_000_000


def write_archive(folder: Path, items: Iterable[tuple[str, dict[str, Array]]]) -> None:
    """Write an archive into a folder. items: each utterance's id, with its arrays by name."""
    index: dict[str, dict[str, Any]] = {}
    with (folder / "arrays.bin").open("wb") as file:
        for utterance, arrays in items:
            index[utterance] = {}
            for name, array in arrays.items():
                index[utterance][name] = (file.tell(), array.dtype.str, array.shape)
                file.write(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    write_json(folder / "arrays.json", index, indent=None)


class Archive:
    """Reads the utterances' arrays that `write_archive` has put into some folders."""

    def __init__(self, folders: Iterable[Path | Result]) -> None:
        self._places = {
            utterance: (folder / "arrays.bin", arrays)
            for folder in (each if isinstance(each, Path) else each.folder for each in folders)
            for utterance, arrays in read_json(folder / "arrays.json").items()
        }

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def file_of(self, utterance: str) -> Path:
        """Give the path of the file that holds an utterance's arrays."""
        return self._places[utterance][0]

    def recording(self, utterance: str, tracks: Collection[str] | None = None) -> Recording:
        """Read an utterance's recording, with all its tracks or only with these."""
        names = self._places[utterance][1]
        wanted = (n for n in names if tracks is None or n == "duration" or n.partition(".")[0] in tracks)
        return Recording.from_arrays(self.read(utterance, wanted))

    def read(self, utterance: str, names: Iterable[str] | None = None) -> dict[str, Array]:
        """Read an utterance's arrays by name: all, or only these."""
        path, places = self._places[utterance]
        arrays = {}
        with FileIO(path) as file:
            for name in places if names is None else names:
                offset, dtype, shape = places[name]
                arrays[name] = np.empty(shape, dtype)
                if LARGEST_READ < arrays[name].nbytes <= path.stat().st_size - offset:
                    arrays[name] = np.asarray(np.memmap(path, dtype, "c", offset, tuple(shape)))
                    continue
                file.seek(offset)
                if file.readinto(arrays[name].reshape(-1).view(np.uint8).data) != arrays[name].nbytes:
                    raise OSError(
                        0, "the cache is damaged; remove the folder that holds this file", str(path)
                    )
        return arrays


class Scratch:
    """A `Store` for a step's features: in memory while they are few, and then in files under a folder."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._room = folder, HELD_IN_MEMORY

    def __call__(self, features: Iterable[tuple[str, Array]]) -> Callable[[str], Array]:
        held, features = {}, iter(features)
        for utterance, array in features:
            held[utterance] = np.array(array, order="C")
            self._room -= array.nbytes
            if self._room < 0:
                break
        folder = Path(mkdtemp(dir=self._folder))
        write_archive(folder, ((utterance, {"": array}) for utterance, array in features))
        rest = Archive([folder])
        return lambda utterance: held[utterance] if utterance in held else rest.read(utterance)[""]
