"""Where tasks run: joblib's processes on this machine, unless a cluster is given."""

import os
import warnings
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from .worker import follow_driver

# The cores that Slurm, PBS, SGE and LSF give a job.
SCHEDULER_CORES = (
    "SLURM_CPUS_PER_TASK",
    "SLURM_CPUS_ON_NODE",
    "NCPUS",
    "PBS_NUM_PPN",
    "NSLOTS",
    "LSB_DJOB_NUMPROC",
)


class WorkerLost(Exception):
    """A worker died, and took the tasks in hand with it."""


class Backend(Protocol):
    """A place where tasks run: this machine, or a cluster."""

    @property
    def workers(self) -> int:
        """How many tasks may run at a time."""

    def run(self, calls: Sequence[Any]) -> Iterator[Any]:
        """Run joblib's delayed calls, and give their results as they come, or raise `WorkerLost`."""


class Local:
    """Runs tasks in processes on this machine. jobs: how many, or None for one on each usable core."""

    def __init__(self, jobs: int | None = None) -> None:
        self.jobs = jobs

    @property
    def workers(self) -> int:
        """How many tasks may run at a time."""
        return self.jobs or usable_cores()

    def run(self, calls: Sequence[Any]) -> Iterator[Any]:
        """Run joblib's delayed calls, each on one thread, and give their results as they come."""
        from joblib import Parallel, parallel_config
        from joblib.externals.loky import BrokenProcessPool

        options = {"initializer": follow_driver, "initargs": (os.getpid(),), "inner_max_num_threads": 1}
        # loky replaces a worker that has grown, and warns of it. No task is lost.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        try:
            with parallel_config("loky", **options):
                parallel = Parallel(
                    self.workers, return_as="generator_unordered", batch_size=1, max_nbytes=None
                )
                yield from parallel(calls)
        except BrokenProcessPool:
            raise WorkerLost from None


def usable_cores() -> int:
    """Count the cores that this process may use, by its affinity, its cgroup and its scheduler's grant."""
    from joblib import cpu_count

    granted = (os.environ.get(name, "") for name in SCHEDULER_CORES)
    return max(1, min([cpu_count(), *(int(count) for count in granted if count.isdecimal())]))
