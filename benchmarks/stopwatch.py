"""CPU time of calls and of processes, and the table that compares them."""

import os
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple, TypeVar

Result = TypeVar("Result")

TRIES = 3
AVFUSE = f"{shlex.quote(sys.executable)} -m avfuse.cli"
HAS_HTK = all(map(shutil.which, ("HERest", "HVite")))


class Usage(NamedTuple):
    """Seconds, and the peak resident memory of the largest process."""

    cpu: float
    wall: float
    megabytes: float


def timed(work: Callable[[], Result]) -> tuple[float, Result]:
    """The least CPU time of a few tries, so that loading the kernels does not count."""
    seconds = []
    for _ in range(TRIES):
        start = time.process_time()
        result = work()
        seconds.append(time.process_time() - start)
    return min(seconds), result


def process(line: str, folder: Path, tries: int = TRIES) -> Usage:
    """The try with the least CPU time."""
    usages = []
    for _ in range(tries):
        with TemporaryFile() as printed:
            start = time.monotonic()
            child = subprocess.Popen(shlex.split(line), cwd=folder, stdout=printed, stderr=printed)
            _, status, used = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
            if child.returncode:
                printed.seek(0)
                sys.exit(f"error: {line}\n{printed.read()[-2000:].decode(errors='replace')}")
        per_megabyte = 2**20 if sys.platform == "darwin" else 2**10
        usages.append(
            Usage(used.ru_utime + used.ru_stime, time.monotonic() - start, used.ru_maxrss / per_megabyte)
        )
    return min(usages)


def heading(text: str) -> None:
    print(f"\n{text}\n{'':58}{'avfuse':>10}{'other':>10}{'ratio':>8}  target", flush=True)


def faster(work: str, ours: float, theirs: float | None, least: float | None = None) -> None:
    """theirs: None where the peer is not installed."""
    ratio = theirs and theirs / ours
    _row(
        work,
        ours,
        theirs,
        ratio,
        f"at least {least:g}x" if least else "",
        bool(ratio and least and ratio < least),
    )


def slower(work: str, ours: float, other: float, most: float | None = None) -> None:
    ratio = ours / other
    _row(work, ours, other, ratio, f"at most {most:g}x" if most else "", bool(most and ratio > most))


def same(what: str, difference: float, *, tolerance: float) -> None:
    """A ratio means nothing unless both sides did the same work."""
    print(f"    {what}: {difference:.2g}", flush=True)
    if not difference <= tolerance:
        sys.exit(f"error: the answers differ by more than {tolerance:g}.")


def _row(work: str, ours: float, other: float | None, ratio: float | None, target: str, missed: bool) -> None:
    compared = f"{other:10.4g}{ratio:7.{1 + (ratio < 10)}f}x  {target}" if other and ratio else f"{'-':>10}"
    print(f"{work:58}{ours:10.4g}{compared}{', MISSED' * missed}", flush=True)
