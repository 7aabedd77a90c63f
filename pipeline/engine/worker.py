"""Running one task, in whatever process or machine it lands."""

import os
import pickle
import signal
import threading
import time
import traceback
import uuid
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from threadpoolctl import ThreadpoolController

from ...base.arrays import keep_freed_memory
from ...base.errors import AvfuseError, system_fault
from ...base.plugins import PlugIns
from ...base.progress import listening
from ...base.threads import collect_garbage_seldom, use_one_thread
from .part_code import renew_parts
from .store import Store
from .tasks import JointStep, Step, step_code

# A Dask worker may have several threads, but BLAS, matplotlib and Python's parser belong to the process.
_ONE_AT_A_TIME = threading.Lock()


class Job(NamedTuple):
    """A task in the form in which it is sent to a worker.

    step: pickled, since the plug-ins must be there before it is unpickled. code: the digest of its code.
    driver: names the run that sent it.
    """

    key: str
    label: str
    step: bytes
    code: str
    plug_ins: PlugIns
    driver: str
    out: Path


class _WrongWorker(Exception):
    """A worker cannot do this run's work, and may not be able to write a log."""


# The last driver whose plug-ins this process has.
_installed = {"driver": ""}


def new_driver() -> str:
    """Make a name for a new run, by which workers can tell that they must load its plug-ins.

    The run's own process has them already, and any other loads them with its first job.
    """
    renew_parts()
    _installed["driver"] = uuid.uuid4().hex
    return _installed["driver"]


def execute(jobs: Sequence[Job]) -> list[tuple[str, str | None]]:
    """Run one job, or the jobs of joint steps together. Returns each key, with its error or None."""
    if len(jobs) > 1:
        # After a failure they are run one by one, so that it stops only the step at fault.
        with suppress(Exception):
            _run(jobs)
            return [(job.key, None) for job in jobs]
    return [(job.key, _error_of(job)) for job in jobs]


def _run(jobs: Sequence[Job]) -> None:
    store = Store(jobs[0].out)
    if not store.home.is_dir():
        raise _WrongWorker(f"{store.out}: a worker cannot see it.\nChoose an --out on a shared file system.")
    with _ONE_AT_A_TIME, ExitStack() as stack:
        # Locks are taken in one order, so that two runs never wait for each other.
        steps = {job.key: _step_of(job) for job in sorted(jobs, key=lambda job: job.key)}
        # The limit holds only for libraries that are loaded, so those that steps load later obey this.
        use_one_thread()
        keep_freed_memory()
        stack.enter_context(_thread_pools(jobs[0].driver).limit(limits=1))
        folders = {key: folder for key in steps if (folder := stack.enter_context(store.building(key)))}
        if folders:
            stack.enter_context(listening(stack.enter_context(store.working_on(next(iter(folders))))))
        started, missing = time.process_time(), {folder: steps[key] for key, folder in folders.items()}
        if isinstance(step := steps[jobs[0].key], JointStep) and missing:
            step.run_together(missing)
        elif missing:
            step.run(*missing)
        for key in folders:
            store.note_seconds(key, (time.process_time() - started) / len(folders))


@lru_cache(1)
def _thread_pools(driver: str) -> ThreadpoolController:
    """Find the numerical libraries' thread pools. That is slow, so it is done once in a run."""
    return ThreadpoolController()


def _step_of(job: Job) -> Step:
    if _installed["driver"] != job.driver:
        # A worker outlives a run. The new parts may need what was edited, or reach further modules.
        renew_parts()
        job.plug_ins.install()
        renew_parts()
        _installed["driver"] = job.driver
    step: Step = pickle.loads(job.step)
    if step_code(step, of_files_only=True) != job.code:
        raise _WrongWorker(
            "a worker has another version of avfuse, its libraries or a plug-in.\n"
            "Install the same everywhere, and run the same command again."
        )
    return step


def _error_of(job: Job) -> str | None:
    try:
        _run([job])
        return None
    except _WrongWorker as error:
        return str(error)
    except AvfuseError as error:
        message, details = str(error), traceback.format_exc() if error.__cause__ else f"{error}\n"
    except OSError as error:
        # No log: the disk may be full.
        return f"{system_fault(error, job.out)}\nOnce that is mended, the same command goes on from here."
    except Exception as error:
        way_out = (
            "Use fewer jobs with -j."
            if isinstance(error, MemoryError)
            else "Please report this, with the log."
        )
        message, details = f"{type(error).__name__}: {error}\n{way_out}", traceback.format_exc()
    log = Store(job.out).folder("logs") / f"{job.key}.log"
    log.write_text(f"{job.label}\n{details}", encoding="utf-8")
    return f"{message}\nThis stopped {job.label}; the log is {log}."


def follow_driver(driver: int) -> None:
    """Set up a local worker to leave Ctrl-C to the driver, and to end when that ends or is killed."""

    def watch() -> None:
        while os.getppid() == driver:
            time.sleep(0.2)
        os._exit(1)

    collect_garbage_seldom()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
