"""Putting results where users see them.

The top of OUT holds one experiment. Another takes its place only after moving it to OUT/earlier/N.
OUT is the user's: only avfuse's own files are ever moved or replaced.
"""

import shutil
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from ...base.errors import AvfuseError, UsageError, raise_faults
from ...base.files import file_digest, read_json, replacing, write_json
from ..engine.store import Store
from ..engine.tasks import digest
from .names import EARLIER, FOLDERS, PROVENANCE_FILES, RECIPE_FILE, TOP_FILES


class Outputs:
    """Copies results from the cache into OUT, and knows which files there are avfuse's own.

    A file's path and content are recorded before it is written, so it is known as ours even after a kill.
    key: that of the experiment for which this process has claimed OUT.
    """

    def __init__(self, store: Store) -> None:
        self.store = store
        self.out = store.out
        self.key: str | None = None
        self._record_file = store.home / "experiment.json"

    @property
    def standing(self) -> str | None:
        """The key of the experiment whose results are at the top of OUT now."""
        return self._record()["key"]

    def check(self, names: Iterable[str]) -> None:
        """Raise an error if any of these names in OUT is taken by a file that avfuse did not write."""
        raise_faults(
            [
                f"{self.out / name}: avfuse did not write this, or it was changed since.\n"
                "Move it away, or choose another --out."
                for name in names
                if ((self.out / name).exists() or (self.out / name).is_symlink()) and not self._is_ours(name)
            ]
        )

    def claim(
        self,
        key: str,
        provenance: dict[str, str],
        models: dict[str, Path],
        inputs: Collection[Path],
        note: Callable[[str], None],
    ) -> None:
        """Give the top of OUT to an experiment, after moving another's results to OUT/earlier/N.

        provenance: the texts that describe it. models: the model folders that it writes, each with its place
        in the cache. inputs: the resolved paths of the files and folders that its recipes name.
        """
        with self.store.lock("outputs"):
            record = self._record()
            if record["key"] != key:
                self._set_aside(record, models, inputs, note)
                self._save({"key": key, "moving": None, "final": record["final"]})
            self.key = key
            self._write_texts(provenance)

    def publish(self, files: dict[str, Path], replacing_all_in: Iterable[str] = ()) -> None:
        """Copy files into OUT, for the experiment that has claimed it.

        files: their sources, by their names in OUT. replacing_all_in: folders of OUT from which avfuse's
        other files are removed.
        """
        with self.store.lock("outputs"):
            if self.standing != self.key:
                raise AvfuseError(
                    f"{self.out}: a command with another recipe or corpus has taken it over.\n"
                    "Give each its own --out, or run this one again: its work is in the cache."
                )
            self._write(files)
            for name in self._files_under(replacing_all_in):
                if name not in files and self._is_ours(name):
                    (self.out / name).unlink()
                    self._prune(name)

    def publish_texts(self, texts: dict[str, str]) -> None:
        """Write texts into OUT without claiming it, as for job scripts and utterances' pages."""
        with self.store.lock("outputs"):
            self._write_texts(texts)

    def _set_aside(
        self,
        record: dict[str, Any],
        models: dict[str, Path],
        inputs: Collection[Path],
        note: Callable[[str], None],
    ) -> None:
        """Move the standing experiment's files to OUT/earlier/N, but for the models that are in use by path.

        A model trained on everything stays until another needs its path, and one that the new experiment
        reads stays until an experiment does not.
        record["final"]: for each such model, the earlier experiment that made it.
        record["moving"]: where a move that was killed goes on.
        """
        own = list(filter(self._is_ours, self._files_under(FOLDERS)))
        own += filter(self._is_ours, TOP_FILES)
        stored: dict[str, list[str]] = {}
        for name in (name for name in own if name.startswith("models/")):
            stored.setdefault(_folder(name), []).append(name)
        replaced = {f for f, names in stored.items() if f in models and not self._is_copy(names, models[f])}
        staying = self._models_read(own, inputs, stored.keys() - replaced)
        staying |= {folder for folder in stored if folder.endswith("/all")}
        makers = {folder: number for folder, number in record["final"].items() if folder in stored}
        described = [name for name in own if name in PROVENANCE_FILES]
        results = [name for name in own if name not in described and _folder(name) not in {*staying, *makers}]

        if results or staying - makers.keys() or record["moving"]:
            number = record["moving"] or self._next_number(makers.values())
            makers = dict.fromkeys(staying, number) | makers
            self._save({"key": None, "moving": number, "final": makers})
            self._move(results, number)
            # Copied, since other processes look up the corpus in it at any time.
            for name in described:
                with replacing(self._earlier(number, name)) as scratch:
                    shutil.copyfile(self.out / name, scratch)
            what = "results and recipe are" if results else "recipe is"
            note(f"{self.out} held another experiment. Its {what} now in {self.out / EARLIER / str(number)}.")

        for folder, number in sorted(makers.items()):
            earlier = self.out / EARLIER / str(number)
            if folder in replaced or folder not in staying:
                self._move(stored[folder], number)
                del makers[folder]
                why = "Another model takes the place of" if folder in replaced else "This run does not read"
                note(f"{why} {self.out / folder}, now in {earlier / folder}.")
            elif folder not in models:
                note(f"{self.out / folder} stays. It was made by {earlier / RECIPE_FILE}.")
        record["final"] = makers
        # The recipe is replaced first, so these must not outlast it.
        for name in described:
            if name != RECIPE_FILE:
                (self.out / name).unlink()

    def _models_read(self, own: Iterable[str], inputs: Collection[Path], free: Collection[str]) -> set[str]:
        """Find the model folders that hold inputs. An input that cannot stay in its place is refused.

        own: avfuse's files in OUT. free: the model folders in which the new experiment changes nothing.
        """
        out, folders = self.out.resolve(), set()
        for name in own:
            path = (out / name).resolve()
            for read in (p for p in (path, *path.parents[: name.count("/")]) if p in inputs):
                if _folder(name) not in free:
                    raise UsageError(
                        f"{read}: the recipe reads this, but it is among the results in {self.out}, which "
                        "this run would replace.\n"
                        "Choose another --out, or copy it elsewhere and name the copy."
                    )
                folders.add(_folder(name))
        return folders

    def _next_number(self, taken: Iterable[int]) -> int:
        names = (path.name for path in (self.out / EARLIER).glob("*"))
        return 1 + max([0, *taken, *(int(name) for name in names if name.isdecimal())])

    def _earlier(self, number: int, name: str) -> Path:
        path = self.out / EARLIER / str(number) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def _move(self, names: Iterable[str], number: int) -> None:
        for name in names:
            shutil.move(self.out / name, self._earlier(number, name))
            self._prune(name)

    def _prune(self, name: str) -> None:
        """Remove the folders that a file has left empty."""
        with suppress(OSError):
            for folder in list(Path(name).parents)[:-1]:
                (self.out / folder).rmdir()

    def _record(self) -> dict[str, Any]:
        if not self._record_file.is_file():
            return {"key": None, "moving": None, "final": {}}
        return read_json(self._record_file)

    def _save(self, record: dict[str, Any]) -> None:
        write_json(self._record_file, record)

    def _write(self, files: dict[str, Path]) -> None:
        contents = {name: file_digest(source) for name, source in files.items()}
        changed = [name for name, content in contents.items() if not self._holds(name, content)]
        self.check(changed)
        marks = self.store.folder("written")
        for name, content in contents.items():
            (marks / digest([name, content])).touch()
        for name in changed:
            (self.out / name).parent.mkdir(parents=True, exist_ok=True)
            with replacing(self.out / name) as scratch:
                shutil.copyfile(files[name], scratch)

    def _write_texts(self, texts: dict[str, str]) -> None:
        with TemporaryDirectory(dir=self.store.folder("scratch")) as scratch:
            files = {name: Path(scratch) / str(number) for number, name in enumerate(texts)}
            for name, path in files.items():
                path.write_bytes(texts[name].encode())
            self._write(files)

    def _files_under(self, folders: Iterable[str]) -> list[str]:
        return [name for folder in folders for name in files_in(self.out / folder, f"{folder}/")]

    def _is_copy(self, names: Collection[str], folder: Path) -> bool:
        sources = {name: folder / PurePosixPath(name).name for name in names}
        return all(path.is_file() and self._holds(name, file_digest(path)) for name, path in sources.items())

    def _holds(self, name: str, content: str) -> bool:
        return (self.out / name).is_file() and file_digest(self.out / name) == content

    def _is_ours(self, name: str) -> bool:
        path = self.out / name
        if path.is_symlink() or not path.is_file():
            return False
        return (self.store.home / "written" / digest([name, file_digest(path)])).exists()


def files_in(folder: Path, prefix: str = "") -> dict[str, Path]:
    """List all files under a folder, each by its relative path with `prefix` in front."""
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {prefix + path.relative_to(folder).as_posix(): path for path in paths}


def _folder(name: str) -> str:
    return name.rpartition("/")[0]
