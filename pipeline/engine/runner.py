"""Running what is missing behind some tasks. A failure stops only the tasks that need it."""

import math
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from functools import cached_property, partial
from itertools import chain
from typing import Protocol

from ...base.plugins import PlugIns
from .backends import Backend, WorkerLost
from .store import Store
from .tasks import JointStep, Task, digest, finished, step_code
from .worker import Job, execute, new_driver

LARGEST_GROUP, ROUNDS = 16, 3
# Those that take long to compile.
KERNELS = "avfuse.hmm.kernels"


class Messages(Protocol):
    """Where a run tells its user what is going on."""

    def note(self, text: str) -> None:
        """Show the user a line of text."""

    def progress(
        self, title: str, total: int, running: Callable[[], list[str]]
    ) -> AbstractContextManager[Callable[[], None]]:
        """Show the progress of `total` tasks. The context gives a function to call after each of them.

        running: describes the tasks that are being worked on. Any thread may call it.
        """


def behind(tasks: Iterable[Task], stop_at: Callable[[Task], bool] = lambda _: False) -> list[Task]:
    """List the tasks and all that they need, each result once, in an order in which they can run.

    A task for which `stop_at` holds is left out, with what only it needs.
    """
    found: dict[str, Task] = {}
    pending = list(tasks)[::-1]
    while pending:
        task = pending.pop()
        if task.fingerprint not in found and not stop_at(task):
            found[task.fingerprint] = task
            pending.extend(reversed(task.needs))
    return sorted(found.values(), key=lambda task: task.depth)


def _levels(missing: list[Task]) -> list[list[Task]]:
    """Sort the missing tasks into levels that run in turn. A task waits only for others that are missing."""
    levels: dict[int, list[Task]] = {}
    level_of: dict[str, int] = {}
    for task in missing:
        level = 1 + max((level_of.get(need.fingerprint, 0) for need in task.needs), default=0)
        level_of[task.fingerprint] = level
        levels.setdefault(level, []).append(task)
    return list(levels.values())


def _groups(tasks: list[Task], workers: int) -> list[list[Task]]:
    """Group the joint steps that share work, in groups small enough to keep all the workers busy."""
    alike: dict[str, list[Task]] = {}
    for task in tasks:
        step = task.step
        key = digest([type(step).__name__, step.shared]) if isinstance(step, JointStep) else task.fingerprint
        alike.setdefault(key, []).append(task)
    # With so many rounds, a last one that leaves workers idle costs little.
    rounds = 1 if len(alike) % workers == 0 else ROUNDS
    groups = []
    for own in alike.values():
        count = max(
            math.ceil(len(own) / LARGEST_GROUP), min(len(own), math.ceil(rounds * workers / len(alike)))
        )
        groups += [own[at * len(own) // count : (at + 1) * len(own) // count] for at in range(count)]
    return groups


class Runner:
    """Runs the tasks whose results the store lacks, and keeps the errors of those that fail.

    compile_kernels: is run before the first task that uses the KERNELS, so that not every worker compiles
    them.
    """

    def __init__(
        self,
        store: Store,
        backend: Backend,
        messages: Messages,
        compile_kernels: Callable[[], Iterable[tuple[str, None]]],
    ) -> None:
        self.store, self.backend, self.messages = store, backend, messages
        self._compile_kernels, self._driver = compile_kernels, new_driver()
        self.tasks_run = 0
        self._failures: dict[str, str] = {}
        self._compiled = False

    def missing(self, tasks: Iterable[Task]) -> list[Task]:
        """List what must run to give these tasks their results, in an order in which it can run."""
        return behind(tasks, self.store.has)

    def errors(self, tasks: Iterable[Task]) -> list[str]:
        """List the errors of the failed tasks that keep these tasks from having results."""
        return [self._failures[t.fingerprint] for t in self.missing(tasks) if t.fingerprint in self._failures]

    def run(self, tasks: Iterable[Task]) -> None:
        """Run all that these tasks still lack. Failures are not raised, but kept for `errors`."""
        missing = self.missing(tasks)
        uses_kernels = any(KERNELS in task.code.sources for task in missing)
        for level in _levels(missing):
            ready = [
                t for t in level if t.fingerprint not in self._failures and all(map(self.store.has, t.needs))
            ]
            if ready:
                title = " and ".join(dict.fromkeys(task.stage for task in ready))
                with self.messages.progress(title, len(ready), partial(self._running, ready)) as advance:
                    self._run_level(ready, advance, uses_kernels and not self._compiled)

    def _running(self, tasks: list[Task]) -> list[str]:
        """Describe those of the tasks that a worker has in hand, as in "grid: train split 1 (pass 3)"."""
        told = self.store.running()
        in_hand = ((task.label, told[task.fingerprint]) for task in tasks if task.fingerprint in told)
        return [f"{label} ({text})" if text else label for label, text in in_hand]

    def _run_level(self, tasks: list[Task], advance: Callable[[], None], compile_first: bool) -> None:
        if compile_first and any(KERNELS in task.code.sources for task in tasks):
            self._attempt([], advance, True)
        pending = self._attempt(tasks, advance, compile_first and not self._compiled)
        while pending:
            # Any of the tasks in hand may have killed the worker. Alone, the guilty one does it again.
            suspects = [task for task in pending if self.store.was_begun(task)] or pending[:1]
            for task in suspects:
                if self._attempt([task], advance, False):
                    self._failures[task.fingerprint] = (
                        f"{task.label}: its worker died twice, most likely for lack of memory.\n"
                        "Give it more memory, or use fewer jobs."
                    )
            pending = self._attempt([task for task in pending if task not in suspects], advance, False)

    def _attempt(self, tasks: list[Task], advance: Callable[[], None], compile_too: bool) -> list[Task]:
        """Send tasks to the workers once, and give back those that a lost worker left undone."""
        from joblib import delayed

        self.store.folder("cache")
        pending = {task.fingerprint: task for task in tasks}
        calls = [delayed(self._compile_kernels)()] if compile_too else []
        groups = _groups(tasks, self.backend.workers)
        calls += [delayed(execute)([self._job(task) for task in group]) for group in groups]
        self._compiled |= compile_too
        try:
            for key, error in chain.from_iterable(self.backend.run(calls) if calls else ()):
                if task := pending.pop(key, None):
                    if error := error or self.store.wait_for(task):
                        self._failures[key] = error
                    else:
                        self.store.remember(task)
                    self.tasks_run += 1
                    advance()
        except WorkerLost:
            self.messages.note("A worker died; its tasks are run again.")
        return list(pending.values())

    def _job(self, task: Task) -> Job:
        from cloudpickle import dumps  # A setting may be of a type that a notebook defines.

        step, code = dumps(finished(task.step, self.store.path)), step_code(task.step, of_files_only=True)
        return Job(
            task.fingerprint, task.label, step, code, self._plug_ins, self._driver, self.store.out.absolute()
        )

    @cached_property
    def _plug_ins(self) -> PlugIns:
        return PlugIns.loaded()
