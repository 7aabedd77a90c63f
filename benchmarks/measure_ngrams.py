"""Decoding speechocean's test side with 20,000 words and a trigram.

The words beyond its own are made up from halves of its pronunciations. A million words of made-up sentences,
drawn by Zipf's law, give the trigram a real one's size. So the time and the memory mean something, and the
accuracy does not.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from stopwatch import AVFUSE, heading, process, run, slower
from workload import Workload

from avfuse.base.words import words_in
from avfuse.features.media.sound import read_sound
from avfuse.hmm.search.graph import Pronunciation
from avfuse.recogniser.language import Language, LanguageModel
from avfuse.recogniser.system import System

WORDS, SENTENCES, LENGTH, REPEATS = 20_000, 100_000, 10, 10
MOST_MEGABYTES = 1000


def measure(work: Workload, corpus: Path) -> None:
    corpus = corpus.with_name("speechocean")
    files = [corpus / line.split()[-1] for line in (corpus / "test/wav.scp").read_text().splitlines()]
    texts = [tuple(words_in(line)[1:]) for line in (corpus / "train/text").read_text().splitlines()]
    with TemporaryDirectory(dir=work.folder) as scratch:
        folder = Path(scratch)
        model = f"--set 'model={{dictionary: {corpus}/lexicon.txt, triphones: true}}'"
        settings = f"{model} --set decode.language_model=trigram --set splits=all"
        run(f"{AVFUSE} train custom --corpus {corpus}/train {settings} --out out", folder)
        (folder / "large").mkdir()
        enlarged(System.load(folder / "out/models/all"), texts).save(folder / "large")
        report(folder, files)


def report(folder: Path, files: list[Path]) -> None:
    heading(
        f"{WORDS:,} words and a trigram: CPU seconds against those of the sound, and MB against the limit"
    )
    usage = process(f"{AVFUSE} recognize large {' '.join(map(str, files))}", folder)
    slower("recognize", usage.cpu, sum(len(read_sound(file, 16_000)) for file in files) / 16_000, 0.2)
    slower("peak memory", usage.megabytes, MOST_MEGABYTES, 1)


def enlarged(system: System, texts: list[tuple[str, ...]]) -> System:
    random, lexicon = np.random.default_rng(0), dict(system.lexicon)
    spelled = [ways[0].models for ways in lexicon.values() if ways[0].output]
    while len(lexicon) <= WORDS:
        first, second = (spelled[at] for at in random.integers(len(spelled), size=2))
        word = f"word{len(lexicon)}"
        lexicon[word] = [Pronunciation(first[: len(first) // 2 + 1] + second[len(second) // 2 :], word)]
    words = np.array([word for word, ways in lexicon.items() if ways[0].output])
    odds = 1 / np.arange(1, len(words) + 1)
    made_up = random.choice(words, (SENTENCES, LENGTH), p=odds / odds.sum()).tolist()
    weights = LanguageModel.of(system.learned).weights
    _, arrays = Language(language_model="trigram").sentences(
        lexicon, REPEATS * texts + made_up, weights, True
    )
    return system._replace(lexicon=lexicon, learned={**system.learned, **arrays})
