"""CPU time of calls and of processes, and the table that compares them."""

import resource
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

TRIES = 3
AVFUSE = f"{shlex.quote(sys.executable)} -m avfuse.cli"
HAS_HTK = all(map(shutil.which, ("HERest", "HVite")))
# A process inherits its parent's peak memory, so a small one stands between.
_MEASURE = """
import os, subprocess, sys, time
start = time.monotonic()
_, status, used = os.wait4(subprocess.Popen(sys.argv[1:], stdout=sys.stderr).pid, 0)
print(used.ru_utime + used.ru_stime, time.monotonic() - start, used.ru_maxrss)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Usage(NamedTuple):
    """Seconds, and the peak resident memory of the largest process."""

    cpu: float
    wall: float
    megabytes: float


class Timed(NamedTuple):
    seconds: float
    result: Any


def in_turns(*works: Callable[[], Any], tries: int = TRIES) -> list[Timed]:
    """Each one's least CPU time, with that of the processes it runs.

    They take turns, as the speed of a shared machine drifts from minute to minute.
    """
    rounds = [[_timed(work) for work in works] for _ in range(tries)]
    return [min(own, key=lambda timed: timed.seconds) for own in zip(*rounds, strict=True)]


def _timed(work: Callable[[], Any]) -> Timed:
    def clock() -> float:
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start = clock()
    result = work()
    return Timed(clock() - start, result)


def run(line: str, folder: Path, through: Sequence[str] = (), may_fail: bool = False) -> str:
    command = [*through, *shlex.split(line)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if done.returncode and not (may_fail and "Traceback" not in done.stderr):
        sys.exit(f"error: {line}\n{done.stderr[-2000:]}")
    return done.stdout


def process(line: str, folder: Path, may_fail: bool = False) -> Usage:
    cpu, wall, peak = map(float, run(line, folder, [sys.executable, "-c", _MEASURE], may_fail).split())
    return Usage(cpu, wall, peak / (2**20 if sys.platform == "darwin" else 2**10))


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
