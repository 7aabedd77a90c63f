"""Running one task, in whatever process or machine it lands."""

import os
import pickle
import signal
import threading
import time
import traceback
import uuid
from pathlib import Path
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from ...base.arrays import keep_freed_memory
from ...base.errors import AvfuseError
from ...base.plugins import PlugIns
from ...base.threads import use_one_thread
from .store import Store
from .tasks import Step, step_code

# A Dask worker may have several threads, but BLAS, matplotlib and Python's parser belong to the process.
_ONE_AT_A_TIME = threading.Lock()


class Job(NamedTuple):
    """A task as a worker gets it. code: its digest. driver: the process that sent it.

    step: pickled, since the plug-ins must be there before it is unpickled.
    """

    key: str
    label: str
    step: bytes
    code: str
    plug_ins: PlugIns
    driver: str
    out: Path


# The last driver whose plug-ins this process has.
_installed = {"driver": ""}


def new_driver() -> str:
    """Names a run. Its own process has its plug-ins, and any other loads them with its first job."""
    _installed["driver"] = uuid.uuid4().hex
    return _installed["driver"]


def execute(job: Job) -> tuple[str, str | None]:
    """The job's key, and the error to show if it failed."""
    store = Store(job.out)
    try:
        if not store.home.is_dir():
            return job.key, f"{job.out}: a worker cannot see it.\nChoose an --out on a shared file system."
        with _ONE_AT_A_TIME:
            if _installed["driver"] != job.driver:
                job.plug_ins.install()
                _installed["driver"] = job.driver
            step: Step = pickle.loads(job.step)
            if step_code(step, of_files_only=True) != job.code:
                cause = "a worker has another version of avfuse, its libraries or a plug-in"
                return job.key, f"{cause}.\nInstall the same everywhere, and run the same command again."
            # The limit holds only for libraries that are loaded, so those that steps load later obey this.
            use_one_thread()
            keep_freed_memory()
            with threadpool_limits(1), store.building(job.key) as folder:
                if folder:
                    started = time.process_time()
                    step.run(folder)
                    store.note_seconds(job.key, time.process_time() - started)
        return job.key, None
    except AvfuseError as error:
        message, details = str(error), traceback.format_exc() if error.__cause__ else f"{error}\n"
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


def follow_driver(driver: int) -> None:
    """In a local worker: leave Ctrl-C to the driver, and end when it ends, even if it is killed."""

    def watch() -> None:
        while os.getppid() == driver:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
