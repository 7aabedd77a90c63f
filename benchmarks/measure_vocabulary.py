"""A 1,000-word loop against HVite, as processes. Its words are those of GRID, shifted at random."""

import copy
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from engine import recognised, same_sentences
from stopwatch import AVFUSE, HAS_HTK, faster, heading, process
from workload import CLOSING, OPENING, Workload, write_loop

from avfuse.hmm.model.mixtures import grow
from avfuse.htk.formats.models import read_mmf, write_mmf

WORDS, COMPONENTS = 1000, 8
# In standard deviations.
SHIFT = 0.7


def measure(work: Workload, _: Path) -> None:
    models, random = read_mmf(work.folder / "4.mmf"), np.random.default_rng(0)
    words = [name for name in models.models if name not in (OPENING, CLOSING)]
    for number in range(WORDS - len(words)):
        hmm = copy.deepcopy(models.models[words[number % len(words)]])
        hmm.name = f"word{number}"
        for gaussian in (g for state in hmm.states for mixture in state.mixtures for g in mixture.gaussians):
            shift = random.normal(0, SHIFT, len(gaussian.mean.values)) * np.sqrt(gaussian.variance.values)
            gaussian.mean.values = gaussian.mean.values + shift
        models.models[hmm.name] = hmm
    for mixture in (mixture for state in models.states() for mixture in state.mixtures):
        grow(mixture, COMPONENTS)

    heading(f"{WORDS:,} words, {COMPONENTS} components, CPU seconds")
    with TemporaryDirectory(dir=work.folder) as name:
        folder = Path(name)
        write_mmf(folder / "large.mmf", models)
        write_loop(folder, [word for word in models.models if word not in (OPENING, CLOSING)])
        line = f"HVite -t 250 -H {folder.name}/large.mmf -S test.scp -w {folder.name}/loop.slf"
        operands = f"{folder.name}/dict {folder.name}/list"
        ours = process(f"{AVFUSE} htk {line} -i ours/rec.mlf {operands}", work.folder).cpu
        theirs = process(f"{line} -i htk/rec.mlf {operands}", work.folder).cpu if HAS_HTK else None
    faster("avfuse htk HVite, against HVite", ours, theirs, 1)
    if HAS_HTK:
        same_sentences(recognised(work.folder / "ours"), recognised(work.folder / "htk"))
