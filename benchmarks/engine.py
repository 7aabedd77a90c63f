"""Training and decoding as a run does them, and as whole commands, against HTK and hmmlearn."""

import copy
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice, product
from pathlib import Path

import numpy as np
from hmmlearn_peer import Chain
from stopwatch import AVFUSE, HAS_HTK, faster, heading, in_turns, run, same, slower
from workload import Workload

from avfuse.fusion.methods.fixed import fixed
from avfuse.hmm.model.parameters import ModelSet
from avfuse.hmm.model.state_table import StateTable
from avfuse.hmm.search.graph import whole_words
from avfuse.hmm.search.network import compile_network
from avfuse.hmm.search.viterbi import best_path, best_words
from avfuse.hmm.training.baum_welch import Schedule, TrainingUtterance, Transcripts, baum_welch
from avfuse.htk.formats.dictionary import read_dictionary
from avfuse.htk.formats.labels import read_mlf
from avfuse.htk.formats.models import read_mmf
from avfuse.htk.formats.slf import read_slf
from avfuse.recipe.schema import Train

Sentences = dict[str, tuple[str, ...]]

SURFACE = list(product(np.linspace(0, 1, 21).tolist(), repeat=2))
# hmmlearn would take many minutes over all sentences, so it gets every so many, and is scaled by frames.
HMMLEARN_STRIDES = {1: 4, 4: 64}
# HTK's beams lose a best path now and then, which moves a few frames or changes or drops a sentence.
MEAN_TOLERANCE, SENTENCE_TOLERANCE = 0.001, 0.03


def herest(components: int, script: str, out: str) -> str:
    return f"HERest -t 250 150 1000 -H {components}.mmf -I train/words.mlf -S {script} -M {out} list"


def hvite(components: int, script: str, out: str) -> str:
    return f"HVite -t 250 -H {components}.mmf -S {script} -w loop.slf -i {out}/rec.mlf dict list"


def training(work: Workload, components: int) -> None:
    start, side = read_mmf(work.folder / f"{components}.mmf"), work.side("train")
    transcripts = Transcripts(whole_words(start.models), None)

    def one_pass(models: ModelSet, examples: Iterable[TrainingUtterance]) -> tuple[ModelSet, float]:
        (step,) = baum_welch(models, lambda: examples, transcripts, (1, 1), Schedule(1), Train().beam)
        return models, step.log_likelihood

    # As in a run, later passes find their networks compiled.
    later = copy.deepcopy(start)
    trained = copy.deepcopy(one_pass(later, side)[0])
    some = list(islice(side, 0, None, HMMLEARN_STRIDES[components]))
    chains = [(Chain([start.models[w] for w in e.words]), np.hstack(e.streams, dtype=float)) for e in some]
    (ours, _), (htk, _), (theirs, total) = in_turns(
        lambda: one_pass(later, side),
        _htk(work, herest(components, "train.scp", "htk")),
        lambda: sum(chain.accumulate(frames) for chain, frames in chains),
    )
    transcripts = Transcripts(whole_words(start.models), None)
    faster("one Baum-Welch pass, against HERest", ours, _if_run(htk), 6)
    if HAS_HTK:
        _same_means(trained, read_mmf(work.folder / "htk" / f"{components}.mmf"))

    frames, all_frames = (sum(len(example.streams[0]) for example in part) for part in (some, side))
    faster(f"the same, against hmmlearn (from {len(some)} sentences)", ours, theirs * all_frames / frames, 50)
    same(
        "log likelihood per frame differs by", abs(one_pass(start, some)[1] - total / frames), tolerance=1e-3
    )


def decoding(work: Workload, components: int) -> None:
    table, side = StateTable(read_mmf(work.folder / f"{components}.mmf")), work.side("test")
    graph = read_slf(work.folder / "loop.slf").simplified()
    network = compile_network(graph, read_dictionary(work.folder / "dict"), table)

    def words(example: TrainingUtterance) -> tuple[str, ...]:
        path = best_path(network, table, fixed(table.stream_scores(example.streams)).scores)
        return tuple(span.output for span in path.words() if span.output) if path else ()

    grid = np.array(SURFACE)
    (ours, heard), (htk, _), (all_points, surface) = in_turns(
        lambda: {example.name: words(example) for example in side},
        _htk(work, hvite(components, "test.scp", "htk")),
        lambda: [best_words(network, table, table.stream_scores(e.streams), grid) for e in side],
    )
    theirs = _if_run(htk)
    faster("decoding the word loop, against HVite", ours, theirs, 15)
    if HAS_HTK:
        same_sentences(heard, recognised(work.folder / "htk"))

    faster("each point of a 21 x 21 surface, against one HVite run", all_points / len(grid), theirs, 60)
    same_sentences(
        {name: found[SURFACE.index((0.5, 0.5))] for name, found in zip(heard, surface, strict=True)}, heard
    )


def fusion(work: Workload, components: int) -> None:
    recogniser, side = work.recogniser(components), work.side("test")

    def decode(method: str) -> None:
        for example in side:
            recogniser.words(
                recogniser.fuse(
                    recogniser.scores_of(dict(zip(recogniser.streams, example.streams, strict=True))), method
                )
            )

    agreement, equal = in_turns(lambda: decode("agreement"), lambda: decode("fixed"))
    slower("decoding by agreement, against fixed", agreement.seconds, equal.seconds, 4)


def commands(work: Workload, components: int) -> None:
    folder = work.folder
    # HERest gets the training side, and HVite every other sentence of the corpus.
    train, test = (
        (folder / f"{side}.scp").read_text().splitlines(keepends=True) for side in ("train", "test")
    )
    for times, targets in ((1, (2, 4)), (10, (5, 10))):
        jobs = ("HERest", herest, train, targets[0]), ("HVite", hvite, (train + test)[::2], targets[1])
        for tool, line, files, least in jobs:
            (folder / "repeated.scp").write_text("".join(files) * times)
            (ours, _), (htk, _) = in_turns(
                partial(run, f"{AVFUSE} htk {line(components, 'repeated.scp', 'ours')}", folder),
                _htk(work, line(components, "repeated.scp", "htk")),
            )
            faster(f"avfuse htk {tool} as a process, {times}x the work", ours, _if_run(htk), least)
        if HAS_HTK:
            _same_means(*(read_mmf(folder / side / f"{components}.mmf") for side in ("ours", "htk")))
            same_sentences(recognised(folder / "ours"), recognised(folder / "htk"))


def measure(work: Workload, components: int, parts: Iterable[str]) -> None:
    heading(f"{components} component{'s' * (components > 1)}, CPU seconds")
    for part in parts:
        PARTS[part](work, components)


def recognised(folder: Path) -> Sentences:
    entries = read_mlf(folder / "rec.mlf").entries
    return {Path(name).stem: tuple(label.name for label in labels) for name, labels in entries}


def same_sentences(ours: Sentences, theirs: Sentences) -> None:
    differing = np.mean([ours.get(name) != theirs.get(name) for name in {*ours, *theirs}])
    same("share of sentences that differ", differing, tolerance=SENTENCE_TOLERANCE)


def _htk(work: Workload, line: str) -> Callable[[], object]:
    return lambda: HAS_HTK and run(line, work.folder)


def _if_run(seconds: float) -> float | None:
    return seconds if HAS_HTK else None


def _same_means(ours: ModelSet, theirs: ModelSet) -> None:
    shifts = [
        np.abs(mine.mean.values - other.mean.values) / np.sqrt(mine.variance.values)
        for name, hmm in ours.models.items()
        for states in zip(hmm.states, theirs.models[name].states, strict=True)
        for mixtures in zip(*(state.mixtures for state in states), strict=True)
        for mine, other in zip(*(mixture.gaussians for mixture in mixtures), strict=True)
    ]
    same(
        "median difference of the means, in deviations",
        np.median(np.concatenate(shifts)),
        tolerance=MEAN_TOLERANCE,
    )


PARTS = {"training": training, "decoding": decoding, "fusion": fusion, "commands": commands}
