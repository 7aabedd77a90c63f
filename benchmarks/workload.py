"""One split of GRID as HTK's files, so that every side reads the same numbers."""

import copy
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from avfuse.cli.messages import Terminal
from avfuse.hmm.search.graph import Link, Pronunciation, WordGraph, whole_words
from avfuse.hmm.training.baum_welch import TrainingUtterance
from avfuse.htk.formats.dictionary import format_dictionary
from avfuse.htk.formats.labels import Label, format_mlf, read_mlf
from avfuse.htk.formats.models import write_mmf
from avfuse.htk.formats.slf import format_slf
from avfuse.pipeline.batch import Batch
from avfuse.pipeline.data.archives import Archive, write_archive
from avfuse.pipeline.engine.backends import Local
from avfuse.pipeline.engine.runner import Runner
from avfuse.pipeline.engine.store import Store
from avfuse.pipeline.export import write_streams
from avfuse.pipeline.steps.kernels import compile_kernels
from avfuse.recipe.variants import load_variants
from avfuse.recogniser.recogniser import Recogniser

COMPONENTS = (1, 4)
# HERest miscounts a model that an utterance repeats.
OPENING, CLOSING = "sil1", "sil2"
PENALTY = -10.0


@dataclass(frozen=True)
class Workload:
    folder: Path

    def recogniser(self, components: int) -> Recogniser:
        """The recipe's own, with one silence model and its calibration."""
        return Recogniser(self.folder / f"model{components}")

    def side(self, name: str) -> "Side":
        return Side(self.folder / name)


class Side:
    """The training or test utterances, read from disk one at a time as in a run."""

    def __init__(self, folder: Path) -> None:
        self.features = Archive([folder])
        entries = read_mlf(folder / "words.mlf").entries
        self.words = {Path(name).stem: tuple(label.name for label in labels) for name, labels in entries}

    def __iter__(self) -> Iterator[TrainingUtterance]:
        for name, words in self.words.items():
            yield TrainingUtterance(name, words, list(self.features.read(name).values()))


def prepared(corpus: Path, work: Path) -> Workload:
    """Made once: it is the input of the measurements. Remove the folder to make it again."""
    folder = work / "split"
    if not folder.is_dir():
        shutil.rmtree(scratch := work / "split.part", ignore_errors=True)
        scratch.mkdir(parents=True)
        _write(corpus, work / "run", scratch)
        scratch.rename(folder)
    return Workload(folder.absolute())


def write_loop(folder: Path, words: list[str]) -> None:
    silences = {name: [Pronunciation((name,), "")] for name in (OPENING, CLOSING)}
    links = (Link(0, 1, OPENING), *(Link(1, 1, word, PENALTY) for word in words), Link(1, 2, CLOSING))
    (folder / "loop.slf").write_text(format_slf(WordGraph(links, 0, 2)))
    (folder / "dict").write_text(format_dictionary(whole_words(words) | silences))
    (folder / "list").write_text("".join(f"{name}\n" for name in [*words, *silences]))


def _write(corpus: Path, out: Path, folder: Path) -> None:
    store = Store(out)
    for components in COMPONENTS:
        variants = load_variants("grid", [f"model.mixtures={components}"], corpus)
        batch = Batch(variants, Runner(store, Local(1), Terminal(), compile_kernels), "1")
        batch.run("train")
        batch.raise_errors()
        (split,) = batch.chosen(batch.plans[0])
        recogniser = Recogniser(shutil.copytree(store.path(split.model), folder / f"model{components}"))
        models = recogniser.table.models
        silence = models.models.pop("sil")
        write_loop(folder, list(models.models))
        models.models |= {name: copy.deepcopy(silence) for name in (OPENING, CLOSING)}
        write_mmf(folder / f"{components}.mmf", models)

    media = Archive(map(store.path, split.plan.media))
    for side, utterances in {"train": split.split.train, "test": split.split.test}.items():
        (folder / side).mkdir()

        def coded(name: str, side: str = side) -> tuple[str, dict]:
            streams = list(recogniser.features(media.recording(name)).values())
            write_streams(folder / side / f"{name}.htk", streams, recogniser.frame_rate)
            return name, dict(zip(recogniser.streams, streams, strict=True))

        write_archive(folder / side, (coded(utterance.id) for utterance in utterances))
        entries = (
            (f"*/{u.id}.lab", [Label(word) for word in (OPENING, *u.text, CLOSING)]) for u in utterances
        )
        (folder / side / "words.mlf").write_text(format_mlf(entries))
        (folder / f"{side}.scp").write_text("".join(f"{side}/{u.id}.htk\n" for u in utterances))
