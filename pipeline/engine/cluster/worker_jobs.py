"""Keeping a number of worker jobs in a scheduler's queue, and giving up on those that keep dying."""

import itertools
import shlex
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from distributed import SchedulerPlugin

from ....base.errors import AvfuseError
from .schedulers import Scheduler, SchedulerFault

MOST_FALSE_STARTS = 3
# A task that kills its job does so four times before it is named.
MOST_LOSSES_WITHOUT_PROGRESS = 6
# A new job may show in the queue late.
QUERIES_UNLISTED = 3
LOG_LINES_SHOWN = 15
SECONDS_BETWEEN_LOOKS = 0.2
SECONDS_AFTER_REFUSAL = 20
# Within a job, Dask restarts a worker that has died.
SECONDS_TO_RESTART = 20
# The queue is asked ever more seldom, as sites request.
SECONDS_BETWEEN_QUERIES = (1.0, 30.0)


@dataclass
class _Job:
    """A job that was submitted.

    last_seen: when it last had a worker. unlisted: how often in a row the queue has not shown it.
    """

    name: str
    id: str
    last_seen: float | None = None
    unlisted: int = 0


@dataclass
class _Place:
    """One of the profile's workers, filled by one job after another."""

    job: _Job | None = None
    false_starts: int = 0
    losses: int = 0
    not_before: float = 0.0

    @property
    def is_given_up(self) -> bool:
        return self.false_starts >= MOST_FALSE_STARTS or self.losses >= MOST_LOSSES_WITHOUT_PROGRESS


class Connections(SchedulerPlugin):
    """Keeps track of which jobs have workers that are connected to Dask's scheduler.

    now: the job of each worker, by the worker's address. ever: the jobs that have had a worker.
    """

    def __init__(self) -> None:
        self.now: dict[str, str] = {}
        self.ever: set[str] = set()

    @property
    def jobs(self) -> set[str]:
        """The names of the jobs that have a worker now. Dask's thread changes them, so a copy is read."""
        return set(self.now.copy().values())

    def add_worker(self, scheduler: Any, worker: str) -> None:
        """Note the job of a worker that has connected. Dask calls this."""
        # Dask numbers the workers of one job after a hyphen.
        self.now[worker] = str(scheduler.workers[worker].name).partition("-")[0]
        self.ever.add(self.now[worker])

    def remove_worker(self, scheduler: Any, worker: str, **_: Any) -> None:
        """Forget a worker that has gone. Dask calls this."""
        self.now.pop(worker, None)


class WorkerJobs:
    """Keeps the profile's number of worker jobs in the queue, and replaces those that end.

    script: writes a job's script, from its name and its first lines. folder: this run's own, which the
    jobs can see. failure: gets the error when no job is left.
    """

    def __init__(
        self,
        scheduler: Scheduler,
        script: Callable[[str, Sequence[str]], str],
        folder: Path,
        logs: Path,
        note: Callable[[str], None],
    ) -> None:
        self.scheduler, self.script, self.folder, self.logs, self.note = scheduler, script, folder, logs, note
        self.connections = Connections()
        self.failure: Future[Exception] = Future()
        self._places = [_Place() for _ in range(scheduler.profile.workers)]
        self._numbers = itertools.count(1)
        self._last_fault = ""
        self._pause, self._next_query = SECONDS_BETWEEN_QUERIES[0], 0.0
        self._stopped = threading.Event()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Keep the jobs going while the block runs, and cancel them at its end.

        They are submitted in a thread, where no interrupt can lose a job's id.
        """
        thread = threading.Thread(target=self._supervise)
        thread.start()
        try:
            yield
        finally:
            self._stopped.set()
            thread.join()

    def progressed(self) -> None:
        """Note that the run has moved on, so that the jobs lost so far no longer count towards giving up."""
        for place in self._places:
            place.losses = 0

    def _supervise(self) -> None:
        try:
            self._fill()
            if not (queued := sum(place.job is not None for place in self._places)):
                raise AvfuseError(f"--cluster: no job was accepted. {self._last_fault}")
            self.note(f"{queued} worker jobs are queued; logs: {self.logs}.")
            while not self._stopped.wait(SECONDS_BETWEEN_LOOKS):
                self._query()
                self._drop_ended()
                if all(place.is_given_up for place in self._places):
                    raise AvfuseError(
                        f"--cluster: every worker job failed again and again. {self._last_fault}"
                    )
                self._fill()
        except Exception as error:
            self.failure.set_result(error)
        finally:
            for place in self._places:
                if place.job:
                    self.scheduler.cancel(place.job.id)

    def _fill(self) -> None:
        for place in self._places:
            if (
                place.job
                or place.is_given_up
                or time.monotonic() < place.not_before
                or self._stopped.is_set()
            ):
                continue
            name = f"job{next(self._numbers)}"
            script, mark = self.folder / f"{name}.sh", self.folder / f"{name}.alive"
            # A job tells of its end by removing a file: a new one could appear while the folder is deleted.
            mark.touch()
            at_exit = f"rm -f {shlex.quote(str(mark))}"
            first = [f"exec >>{shlex.quote(str(self._log(name)))} 2>&1", f"trap {shlex.quote(at_exit)} EXIT"]
            script.write_text(self.script(name, first), encoding="utf-8")
            try:
                place.job = _Job(name, self.scheduler.submit(script))
            except SchedulerFault as fault:
                self._last_fault = f"The last was refused: {fault}\nCheck the profile."
                place.false_starts += 1
                place.not_before = time.monotonic() + SECONDS_AFTER_REFUSAL
            else:
                self._pause = SECONDS_BETWEEN_QUERIES[0]
                self._next_query = time.monotonic() + self._pause

    def _query(self) -> None:
        """Ask the queue about jobs without a worker, since a killed job cannot report its own end."""
        connected = self.connections.jobs
        waiting = [place.job for place in self._places if place.job and place.job.name not in connected]
        if not waiting or time.monotonic() < self._next_query:
            return
        with suppress(SchedulerFault):  # No answer says nothing about the jobs.
            alive = self.scheduler.alive()
            for job in waiting:
                job.unlisted = 0 if job.id in alive else job.unlisted + 1
        self._pause = min(1.5 * self._pause, SECONDS_BETWEEN_QUERIES[1])
        self._next_query = time.monotonic() + self._pause

    def _drop_ended(self) -> None:
        # A listing shows changes on a network file system sooner than a look-up does.
        marked = {path.stem for path in self.folder.glob("*.alive")}
        connected, now = self.connections.jobs, time.monotonic()
        for place in self._places:
            if not (job := place.job):
                continue
            if job.name in connected or (job.name in self.connections.ever and job.last_seen is None):
                job.last_seen, job.unlisted, place.false_starts = now, 0, 0
            is_silent = job.last_seen is not None and now - job.last_seen > SECONDS_TO_RESTART
            if job.name not in marked or job.unlisted >= QUERIES_UNLISTED or is_silent:
                self.scheduler.cancel(job.id)
                place.job = None
                self._count_end(place, job)

    def _count_end(self, place: _Place, job: _Job) -> None:
        if job.last_seen is None:
            place.false_starts += 1
            cause, way_out = "ended before it connected", "Check the profile's setup, memory and host."
        else:
            place.losses += 1
            cause, way_out = "was lost", "Give the jobs more walltime or memory."
        log = self._log(job.name)
        if log.is_file():
            lines = log.read_text(encoding="utf-8", errors="replace").splitlines()[-LOG_LINES_SHOWN:]
            told = "\n  ".join([f"Its log is {log}:", *(lines or ["(empty)"])])
        else:
            told = f"It wrote no {log}: it never started, or cannot see that folder."
        self._last_fault = f"Job {job.id} {cause}.\n{told}\n{way_out}"
        self.note(f"Job {job.id} {cause}, and is {'not ' * place.is_given_up}replaced.")

    def _log(self, name: str) -> Path:
        return self.logs / f"worker-{self.folder.name.partition('-')[2]}-{name}.log"
