"""Putting results where users see them. OUT is the user's: only avfuse's own files are ever replaced."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from ..base.errors import raise_faults
from ..base.files import file_digest, replacing
from .store import Store
from .tasks import digest

TOP_FILES = (
    "results.csv",
    "networks.csv",
    "report.html",
    "resolved-recipe.yaml",
    "versions.json",
    "utterances.csv",
)


class Outputs:
    """Each file written leaves a mark of its path and content first, so a kill cannot disown it."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.out = store.out

    def check(self, names: Iterable[str]) -> None:
        raise_faults(
            [
                f"{self.out / name}: avfuse did not write this, or it was changed since.\n"
                "Move it away, or choose another --out."
                for name in names
                if ((self.out / name).exists() or (self.out / name).is_symlink()) and not self._is_ours(name)
            ]
        )

    def publish(self, files: dict[str, Path], replacing_all_in: Iterable[str] = ()) -> None:
        """files: by their name in OUT. Own files in the given folders that are not among them go."""
        with self.store.lock("outputs"):
            contents = {name: file_digest(source) for name, source in files.items()}
            changed = [name for name, content in contents.items() if not self._holds(name, content)]
            self.check(changed)
            marks = self.store.folder("written")
            for name in changed:
                (marks / digest([name, contents[name]])).touch()
                (self.out / name).parent.mkdir(parents=True, exist_ok=True)
                with replacing(self.out / name) as scratch:
                    shutil.copyfile(files[name], scratch)
            for folder in replacing_all_in:
                for path in sorted((self.out / folder).rglob("*"), reverse=True):
                    name = path.relative_to(self.out).as_posix()
                    if name not in files and self._is_ours(name):
                        path.unlink()
                        with suppress(OSError):
                            path.parent.rmdir()

    def publish_texts(self, texts: dict[str, str]) -> None:
        with TemporaryDirectory(dir=self.store.folder("scratch")) as scratch:
            files = {name: Path(scratch) / str(number) for number, name in enumerate(texts)}
            for name, path in files.items():
                path.write_bytes(texts[name].encode())
            self.publish(files)

    def _holds(self, name: str, content: str) -> bool:
        return (self.out / name).is_file() and file_digest(self.out / name) == content

    def _is_ours(self, name: str) -> bool:
        path = self.out / name
        if path.is_symlink() or not path.is_file():
            return False
        return (self.store.home / "written" / digest([name, file_digest(path)])).exists()


def files_in(folder: Path, prefix: str = "") -> dict[str, Path]:
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {prefix + path.relative_to(folder).as_posix(): path for path in paths}
