"""The cache of task results, in OUT/.avfuse. A result's folder appears whole or not at all."""

import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ...base.errors import AvfuseError
from ...base.files import read_json, write_json
from . import HOME
from .tasks import Task, digest

LONGEST_DELAY = 90.0
SECONDS_BETWEEN_NOTES = 0.25


class Store:
    """The results of the tasks of one OUT folder, each in a folder that is named by its task's key."""

    def __init__(self, out: Path) -> None:
        self.out = out
        self.home = out.absolute() / HOME

    def path(self, task: Task) -> Path:
        """Give the folder of a task's result, whether or not it exists yet."""
        return self.home / "cache" / task.fingerprint

    def has(self, task: Task) -> bool:
        """Tell whether a task's result is there."""
        return self.path(task).is_dir()

    def wait_for(self, task: Task) -> str | None:
        """Wait for a result, which a network file system shows late. Give an error if it never comes."""
        deadline = time.monotonic() + LONGEST_DELAY
        while not self.has(task):
            if time.monotonic() > deadline:
                return f"{self.path(task)}: a worker made it elsewhere.\nChoose a shared --out."
            time.sleep(0.5)
        return None

    def was_begun(self, task: Task) -> bool:
        """Tell whether a worker has started on a task, and has left its scratch folder."""
        return self.path(task).with_suffix(".part").is_dir()

    def folder(self, name: str) -> Path:
        """Give the store's folder of this name, such as "logs", and make it if need be."""
        (self.home / name).mkdir(parents=True, exist_ok=True)
        return self.home / name

    def lock(self, name: str) -> FileLock:
        """Give the lock of this name, which all processes that use this OUT share."""
        self.require_locks()
        return FileLock(self.home / "locks" / name)

    def require_locks(self) -> None:
        """Refuse a file system that has no locks.

        There filelock would wait for ever, or use marker files that a kill leaves locked.
        """
        if sys.platform == "win32":
            return
        import fcntl

        with (self.folder("locks") / "trial").open("a+") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except OSError as error:
                raise AvfuseError(
                    f"{self.out}: its file system gives no locks ({error.strerror}).\n"
                    "Choose an --out on one that does, or have it mounted with them."
                ) from None

    @contextmanager
    def building(self, key: str) -> Iterator[Path | None]:
        """Give an empty folder that becomes this key's result if the block ends without an error.

        Gives None if another process has made the result meanwhile.
        """
        result = self.folder("cache") / key
        scratch = result.with_suffix(".part")
        with self.lock(key):
            if result.is_dir():
                yield None
                return
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir()
            try:
                yield scratch
                scratch.rename(result)
            finally:
                shutil.rmtree(scratch, ignore_errors=True)

    @contextmanager
    def working_on(self, key: str) -> Iterator[Callable[[str], None]]:
        """Show other processes that a task is running. Gives a function that notes how far it has come."""
        record, last = self.folder("running") / key, time.monotonic()

        def note(text: str) -> None:
            nonlocal last
            if time.monotonic() - last > SECONDS_BETWEEN_NOTES:
                last = time.monotonic()
                record.write_text(text, encoding="utf-8")

        record.write_bytes(b"")
        try:
            yield note
        finally:
            record.unlink(missing_ok=True)

    def running(self) -> dict[str, str]:
        """Give how far each task that is running has come, by its key. The text may be empty."""
        found = {}
        for record in sorted((self.home / "running").glob("*")):
            # It may have finished since the folder was listed.
            with suppress(OSError):
                found[record.name] = record.read_text(encoding="utf-8", errors="replace")
        return found

    def note_seconds(self, key: str, seconds: float) -> None:
        """Record a result's processor time. It is kept apart, since it is never the same twice."""
        write_json(self.folder("seconds") / key, seconds)

    def seconds(self, task: Task) -> float | None:
        """Give the processor time that a task's result took, if that is known."""
        record = self.home / "seconds" / task.fingerprint
        return read_json(record) if record.is_file() else None

    def remember(self, task: Task) -> None:
        """Record a task's inputs under its label, so that a later run can say which of them changed."""
        write_json(self.folder("last") / digest(task.label), task.inputs)

    def changes(self, task: Task) -> list[str] | None:
        """List the inputs in which a task differs from the last one under its label, or None if none ran."""
        record = self.home / "last" / digest(task.label)
        if not record.is_file():
            return None
        before = read_json(record)
        return [name for name in {**task.inputs, **before} if before.get(name) != task.inputs.get(name)]

    def why(self, task: Task) -> str:
        """Say in a few words why a task has no result."""
        if (changed := self.changes(task)) is None:
            return "not run yet"
        return f"{', '.join(changed)} changed" if changed else "its result was removed"

    def free(self, keeping: Iterable[Task]) -> tuple[int, int]:
        """Remove all results but those to keep and those being made. Returns their number and their bytes."""
        kept = {task.fingerprint for task in keeping}
        count = size = 0
        for result in sorted(self.folder("cache").iterdir()):
            if result.name not in kept:
                try:
                    with self.lock(result.stem).acquire(timeout=0):
                        size += sum(path.stat().st_size for path in result.rglob("*") if path.is_file())
                        # Renamed first, so that a kill cannot leave half a result under its key.
                        doomed = result.rename(result.with_suffix(".part"))
                        shutil.rmtree(doomed)
                        count += 1
                except (Timeout, FileNotFoundError):
                    continue
        return count, size
