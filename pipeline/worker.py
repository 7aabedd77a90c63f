"""Running one task, in whatever process or machine it lands."""

import importlib
import os
import signal
import threading
import time
import traceback
from pathlib import Path
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits

from ..base.errors import AvfuseError
from .store import Store
from .tasks import STEPS, code_digest

# A Dask worker may have several threads, but BLAS, matplotlib and Python's parser belong to the process.
_ONE_AT_A_TIME = threading.Lock()


class Job(NamedTuple):
    """A task with paths in place of the tasks that it needs."""

    key: str
    step: str
    label: str
    arguments: dict[str, Any]
    out: Path
    code: str


def execute(job: Job) -> tuple[str, str | None]:
    """The job's key, and the error to show if it failed."""
    store = Store(job.out)
    module, _, function = job.step.partition(".")
    try:
        if not store.home.is_dir():
            return job.key, f"{job.out}: a worker cannot see it.\nChoose an --out on a shared file system."
        with _ONE_AT_A_TIME:
            if code_digest(job.step) != job.code:
                cause = "a worker has another version of avfuse or its libraries"
                return job.key, f"{cause}.\nInstall the same everywhere, and run the same command again."
            step = getattr(importlib.import_module(f"{STEPS}.{module}"), function)
            with threadpool_limits(1), store.building(job.key) as folder:
                if folder:
                    step(folder, **job.arguments)
        return job.key, None
    except AvfuseError as error:
        message, details = str(error), f"{error}\n"
    except OSError as error:
        # No log: the disk may be full.
        way_out = "Mend that, and run the same command again."
        return job.key, f"{error.filename or job.out}: {error.strerror or error}.\n{way_out}"
    except Exception as error:
        way_out = (
            "Use fewer jobs with -j."
            if isinstance(error, MemoryError)
            else "Please report this, with the log."
        )
        message, details = f"{type(error).__name__}: {error}\n{way_out}", traceback.format_exc()
    log = store.folder("logs") / f"{job.key}.log"
    log.write_text(f"{job.label}\n{details}", encoding="utf-8")
    return job.key, f"{message}\nThis stopped {job.label}; the log is {log}."


def compile_kernels() -> tuple[str, None]:
    from ..hmm.warm_up import warm_up

    warm_up()
    return "", None


def follow_driver(driver: int) -> None:
    """In a local worker: leave Ctrl-C to the driver, and end when it ends, even if it is killed."""

    def watch() -> None:
        while os.getppid() == driver:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
