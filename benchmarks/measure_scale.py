"""A whole recipe on the corpus, and on ten distinct copies of it."""

import shutil
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from stopwatch import AVFUSE, heading, process, slower
from workload import Workload

# Every stage of the grid recipe, with two of its conditions.
SETTINGS = "--set 'conditions=[clean, {noise: babble, snr: 0}]' --set splits.by=utterance"
SPLITS = 6


def measure(work: Workload, corpus: Path) -> None:
    usages, videos = [], sorted((corpus / "s1").glob("*.mp4"))
    # So the copies of a sentence fall into one split, and none is tested with another in training.
    videos = videos[: len(videos) // SPLITS * SPLITS]
    for copies in (1, 10):
        with TemporaryDirectory(dir=work.folder) as name:
            for number, video in product(range(1, copies + 1), videos):
                (folder := Path(name, f"grid/s{number}")).mkdir(parents=True, exist_ok=True)
                shutil.copyfile(corpus / f"alignments/s1/{video.stem}.align", folder / f"{video.stem}.align")
                # A box that players skip, so that no two copies have the same bytes.
                (folder / video.name).write_bytes(video.read_bytes() + b"\0\0\0\x10free%8d" % number)
            usages.append(process(f"{AVFUSE} run grid --corpus grid -j 1 {SETTINGS}", Path(name)))
    heading("Ten times the corpus, against once")
    slower("CPU seconds", usages[1].cpu, usages[0].cpu, 10)
    slower("peak MB", usages[1].megabytes, usages[0].megabytes, 2)
