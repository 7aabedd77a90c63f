"""Whole recipes from cold, and the commands around them, against the first release on the other core."""

import shlex
import subprocess
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from stopwatch import AVFUSE, faster, heading, in_turns, process, run, slower
from workload import Workload

FIRST_RELEASE = "74756a7"
CLIPS = 100


def measure(work: Workload, corpus: Path) -> None:
    with TemporaryDirectory(dir=work.folder.absolute()) as name:
        folder = Path(name)
        first = f"env PYTHONPATH={shlex.quote(str(_first_release(folder)))} {AVFUSE}"
        (folder / "grid").symlink_to(corpus)
        (folder / "robust.yaml").write_text("include: [grid, robust]\n", encoding="utf-8")
        cold = "--corpus grid -j 1 --out"
        clips = [f"grid/s1/{path.name}" for path in sorted((corpus / "s1").glob("*.mp4"))[:CLIPS]]
        # So that the kernels are compiled.
        (folder / "warm.yaml").write_text("include: [demo, robust]\n", encoding="utf-8")
        run(f"{AVFUSE} run warm.yaml --split 1 --out warm", folder)
        run(f"{AVFUSE} recognize {shlex.quote(str(work.folder / 'model1'))} {clips[0]}", folder)
        run(f"{first} run demo --split 1 --out first-warm", folder)

        # The machine's speed drifts, so the first release runs all the while.
        with ThreadPoolExecutor() as beside:
            theirs = beside.submit(process, f"{first} run grid {cold} first", folder)
            grid = process(f"{AVFUSE} run grid {cold} ours", folder)
            robust = process(f"{AVFUSE} run robust.yaml {cold} robust", folder)
        heading(f"Against commit {FIRST_RELEASE}, CPU seconds")
        faster("the grid recipe, cold", grid.cpu, theirs.result().cpu, 2.5)
        slower("[grid, robust], against its grid", robust.cpu, theirs.result().cpu, 1)

        for what, line in {
            "grid again, with nothing to do": f"run grid {cold} OUT",
            "recognize, one clip": f"recognize OUT/models/1 {clips[0]}",
            f"recognize, {len(clips)} clips": f"recognize OUT/models/1 {' '.join(clips)}",
        }.items():
            ours, its = in_turns(
                partial(run, f"{AVFUSE} {line.replace('OUT', 'ours')}", folder),
                partial(run, f"{first} {line.replace('OUT', 'first')}", folder),
            )
            faster(what, ours.seconds, its.seconds)


def _first_release(folder: Path) -> Path:
    """The folder from which it is imported."""
    archive = subprocess.check_output(["git", "archive", FIRST_RELEASE], cwd=Path(__file__).parents[1])
    with tarfile.open(fileobj=BytesIO(archive)) as files:
        files.extractall(folder / "release/avfuse", filter="data")
    # That release opens files with an option that PyAV 19 has dropped.
    run(f"{shlex.quote(sys.executable)} -m pip install --target release 'av<19'", folder)
    return folder / "release"
