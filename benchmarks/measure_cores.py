"""The whole grid recipe from nothing, on one core and on two."""

import shlex
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from stopwatch import AVFUSE, faster, heading, process
from workload import Workload


def measure(work: Workload, corpus: Path) -> None:
    heading("The grid recipe, wall seconds")
    with TemporaryDirectory(dir=work.folder) as name:
        line = f"{AVFUSE} run grid --corpus {shlex.quote(str(corpus))}"
        two, one = (process(f"{line} -j {jobs} --out {jobs}", Path(name)).wall for jobs in (2, 1))
        faster("two cores, against one", two, one, 1.7)
        if len({Path(name, jobs, "results.csv").read_bytes() for jobs in "12"}) > 1:
            sys.exit("error: the results differ.")
