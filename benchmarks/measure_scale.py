"""A whole recipe on the corpus, and on ten distinct copies of it."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from stopwatch import AVFUSE, heading, process, slower
from workload import Workload

# Every stage of the grid recipe, with two of its conditions.
SETTINGS = "--set 'conditions=[clean, {noise: babble, snr: 0}]' --set splits.by=utterance"


def measure(work: Workload, corpus: Path) -> None:
    usages = []
    for copies in (1, 10):
        with TemporaryDirectory(dir=work.folder) as name:
            for number in range(1, copies + 1):
                folder = shutil.copytree(corpus / "alignments/s1", Path(name, f"grid/s{number}"))
                for video in (corpus / "s1").glob("*.mp4"):
                    # A box that players skip, so that no two copies have the same bytes.
                    (folder / video.name).write_bytes(video.read_bytes() + b"\0\0\0\x10free%8d" % number)
            usages.append(process(f"{AVFUSE} run grid --corpus grid -j 2 {SETTINGS}", Path(name)))
    heading("Ten times the corpus, against once")
    slower("wall seconds on two cores", usages[1].wall, usages[0].wall, 11)
    slower("peak MB of the largest process", usages[1].megabytes, usages[0].megabytes, 2)
