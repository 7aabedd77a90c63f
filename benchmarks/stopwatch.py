"""CPU time of calls and of processes, and the table that compares them."""

import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar

Result = TypeVar("Result")

TRIES = 3
AVFUSE = f"{shlex.quote(sys.executable)} -m avfuse.cli"
HAS_HTK = all(map(shutil.which, ("HERest", "HVite")))
# A process inherits its parent's peak memory, so a small one stands between.
_MEASURE = """
import os, subprocess, sys, time
start = time.monotonic()
_, status, used = os.wait4(subprocess.Popen(sys.argv[1:], stdout=sys.stderr).pid, 0)
print(used.ru_utime + used.ru_stime, time.monotonic() - start, used.ru_maxrss)
sys.exit(status != 0)
"""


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
        command = [sys.executable, "-c", _MEASURE, *shlex.split(line)]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
        if done.returncode:
            sys.exit(f"error: {line}\n{done.stderr[-2000:]}")
        cpu, wall, peak = map(float, done.stdout.split())
        usages.append(Usage(cpu, wall, peak / (2**20 if sys.platform == "darwin" else 2**10)))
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
