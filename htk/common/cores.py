"""Work on many files, spread over the cores that the process may use.

The shards depend on the number of files alone, and their results come in order, so that sums and outputs
are the same on any machine. Workers are forked, as they then have the loaded models and kernels for free.
"""

import os
import pickle
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any, BinaryIO, NoReturn, TypeVar

from ...base.errors import AvfuseError
from .output import held_back, release

Item = TypeVar("Item")
Result = TypeVar("Result")

FEWEST_IN_A_SHARD, MOST_SHARDS = 16, 64
# A worker must have so many seconds of work to be worth starting.
LEAST_WORK = 0.3


def allowed_cores() -> int:
    """Count the cores to use. Only on Linux is it safe to fork with numerical libraries, so elsewhere 1."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1


def by_shards(
    work: Callable[[Sequence[Item]], Result], items: Sequence[Item], fewest: int = FEWEST_IN_A_SHARD
) -> Iterator[Result]:
    """Call `work` on consecutive shards of at least `fewest` items, and yield the results in order.

    Workers are forked only if the first shards show that the job is long enough.
    """
    size = max(fewest, -(-len(items) // MOST_SHARDS))
    shards = [items[at : at + size] for at in range(0, len(items), size)]
    # The first shard loads the kernels, and the second tells how long one takes.
    seconds = 0.0
    for shard in shards[:2]:
        start = time.process_time()
        yield work(shard)
        seconds = time.process_time() - start
    shards = shards[2:]
    count = max(1, min(allowed_cores(), len(shards), int(seconds * len(shards) / LEAST_WORK)))
    with ExitStack() as workers:
        pipes = [_start(work, shards[turn::count], workers) for turn in range(1, count)]
        for at, shard in enumerate(shards):
            yield _receive(pipes[at % count - 1]) if at % count else work(shard)


def _start(work: Callable[[Any], Any], shards: Sequence[Any], workers: ExitStack) -> BinaryIO:
    reading, writing = os.pipe()
    if (process := os.fork()) == 0:
        os.close(reading)
        _serve(work, shards, writing)
    os.close(writing)
    workers.callback(os.waitpid, process, 0)
    # A signal that Python handles could raise in a worker just after the fork, and send it on as its parent.
    workers.callback(os.kill, process, signal.SIGKILL)
    return workers.enter_context(os.fdopen(reading, "rb"))


def _serve(work: Callable[[Any], Any], shards: Sequence[Any], writing: int) -> NoReturn:
    try:
        with os.fdopen(writing, "wb") as pipe:
            for shard in shards:
                with held_back() as printed:
                    try:
                        result = work(shard)
                    except Exception as error:
                        result = error
                pickle.dump((printed, result), pipe, pickle.HIGHEST_PROTOCOL)
                pipe.flush()
    finally:
        # The parent's buffers and exit handlers are not this process's to run.
        os._exit(0)


def _receive(pipe: BinaryIO) -> Any:
    try:
        printed, result = pickle.load(pipe)
    except (EOFError, pickle.UnpicklingError):
        raise AvfuseError(
            "a worker was killed, perhaps for want of memory.\nAllow fewer cores, as with taskset."
        ) from None
    release(printed)
    if isinstance(result, Exception):
        raise result
    return result
