"""The HTK Book's tutorial on GRID, with avfuse's commands and with HTK's, and then at a larger size."""

import os
import random
import shlex
import shutil
import wave
from functools import partial
from pathlib import Path

from engine import recognised, same_sentences
from stopwatch import AVFUSE, HAS_HTK, faster, heading, in_turns, process, run, same, slower
from workload import Workload

from avfuse.features.media.sound import read_sound
from avfuse.htk.formats.labels import Label, format_mlf, read_mlf

SCRIPTS = Path(__file__).absolute().with_name("tutorial")
SAME_FILES = ("dict", "phones0.mlf", "aligned.mlf", "wintri.mlf")
GRID_WORDS, LEXICON_WORDS, ALIGNERS_WORDS = 51, 100_000, 126_000
ALIGN = "HVite -a -m -b silence -C config -t 250 -I ../data/words.mlf -i @/rec.mlf"
# The tutorial's models, and the same with as many Gaussians in a state as the Penn aligner has.
MONOPHONES = {"-H hmm7/macros -H hmm7/hmmdefs": "1 Gaussian", "-H mixtures": "32 Gaussians"}
RATE = 16_000


def write_data(corpus: Path, folder: Path) -> None:
    """Every other sentence is for training."""
    (folder / "wav").mkdir(parents=True)
    entries = []
    for video in sorted(corpus.glob("s1/*.mp4")):
        with wave.open(str(folder / "wav" / f"s1_{video.stem}.wav"), "wb") as sound:
            sound.setparams((1, 2, RATE, 0, "NONE", ""))
            sound.writeframes((read_sound(video, RATE).clip(-2, 2) * 16383).astype("<i2").tobytes())
        words = (corpus / "alignments/s1" / f"{video.stem}.align").read_text().split()[2::3]
        entries.append(
            (f"*/s1_{video.stem}.lab", [Label(word) for word in words if word not in ("sil", "sp")])
        )
    (folder / "words.mlf").write_text(format_mlf(entries))
    for side, some in {"train": entries[::2], "test": entries[1::2]}.items():
        (folder / f"{side}.txt").write_text("".join(f"{Path(name).stem}\n" for name, _ in some))


class Sides:
    """Runs lines with avfuse's tools and with HTK's, in the folder of avfuse's tutorial.

    In a line, @ stands for the side's own folder.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self.here = folder, folder / "ours"
        run(f"{AVFUSE} htk --link bin", folder)
        self.ours = "env " + shlex.quote(f"PATH={folder / 'bin'}:{os.environ['PATH']}")

    def compare(self, what: str, line: str, least: float | None = None, tries: int = 3) -> None:
        lines = [f"{self.ours} {line.replace('@', '../ours')}", *[line.replace("@", "../htk")] * HAS_HTK]
        mine, *theirs = in_turns(*(partial(run, each, self.here) for each in lines), tries=tries)
        faster(what, mine.seconds, theirs[0].seconds if theirs else None, least)

    def same_files(self, what: str, *names: str) -> None:
        if HAS_HTK:
            differ = [
                (self.here / name).read_bytes() != (self.folder / "htk" / name).read_bytes() for name in names
            ]
            same(f"{what} that differ", sum(differ), tolerance=0)

    def same_sentences(self) -> None:
        if HAS_HTK:
            same_sentences(recognised(self.here), recognised(self.folder / "htk"))

    def growth(self, what: str, small: str, large: str) -> None:
        one, ten = (process(f"{self.ours} {line.replace('@', '.')}", self.here) for line in (small, large))
        slower(f"CPU time at ten times {what}", ten.cpu, one.cpu, 10)
        slower(f"megabytes at ten times {what}", ten.megabytes, one.megabytes, 10)


def measure(work: Workload, corpus: Path) -> None:
    folder = work.folder.parent / "tutorial"
    shutil.rmtree(folder, ignore_errors=True)
    write_data(corpus, folder / "data")
    sides = Sides(folder)
    heading("The HTK Book's tutorial, CPU seconds")
    for part in (_tutorial, _aligning, _one_file, _dictionary, _bigram):
        part(sides)


def _tutorial(sides: Sides) -> None:
    def tutorial(side: str, tools: str) -> None:
        shutil.rmtree(sides.folder / side, ignore_errors=True)
        (sides.folder / side).mkdir()
        run(f"{tools} sh {shlex.quote(str(SCRIPTS / 'run.sh'))} ../data", sides.folder / side)

    mine, theirs = in_turns(
        partial(tutorial, "ours", sides.ours), lambda: HAS_HTK and tutorial("htk", "env"), tries=2
    )
    faster("from the grammar to adaptation", mine.seconds, theirs.seconds if HAS_HTK else None, 2)
    sides.same_files("dictionaries and labels", *SAME_FILES)
    if HAS_HTK:
        _same_trees(sides)
    sides.compare("HCopy on 850 files", "HCopy -C config.wav -S code.scp", 1.5)
    files = (sides.here / "train.scp").read_text()
    (sides.here / "ten.scp").write_text(files * 10)
    (sides.here / "one.scp").write_text(files.split()[0])


def _same_trees(sides: Sides) -> None:
    """Grow the trees again from HTK's own models. Ten passes' rounding can tip a split that is close."""
    theirs = sides.folder / "htk"
    again = shutil.copytree(theirs, sides.folder / "again")
    for line in (
        "-H hmm12/macros -H hmm12/hmmdefs -M hmm13 tree.hed triphones1",
        "-H hmm15/macros -H hmm15/hmmdefs -M classes regtree.hed tiedlist",
    ):
        run(f"{sides.ours} HHEd {line}", again)
    names = "trees", "tiedlist", "classes/rtree.base"
    same(
        "trees that differ",
        sum((again / n).read_bytes() != (theirs / n).read_bytes() for n in names),
        tolerance=0,
    )


def _aligning(sides: Sides) -> None:
    (sides.here / "mix.hed").write_text("MU 32 {*.state[2-4].mix}\n")
    run(f"{sides.ours} HHEd -H hmm7/macros -H hmm7/hmmdefs -w mixtures mix.hed monophones1", sides.here)
    for models, what in MONOPHONES.items():
        line = f"{ALIGN} {models} -S train.scp dict monophones1"
        sides.compare(f"HVite: aligning the training side, {what}", line, 2)
        sides.same_sentences()


def _one_file(sides: Sides) -> None:
    """As the public aligners call HVite: once for each file, with their whole dictionary."""
    for words in (ALIGNERS_WORDS, 10 * ALIGNERS_WORDS):
        made = _lexicon(_made_up(sides.folder, words - GRID_WORDS, random.Random(0)))
        (sides.here / f"{words}.dict").write_text((sides.here / "dict").read_text() + made)
    for models, what in MONOPHONES.items():
        line = f"{ALIGN} {models} -S one.scp {{}}.dict monophones1"
        sides.compare(f"HVite: one file, {ALIGNERS_WORDS:,} words, {what}", line.format(ALIGNERS_WORDS), 1, 5)
        sides.same_sentences()
    sides.growth("its dictionary", line.format(ALIGNERS_WORDS), line.format(10 * ALIGNERS_WORDS))


def _dictionary(sides: Sides) -> None:
    for words in (LEXICON_WORDS, 10 * LEXICON_WORDS):
        (sides.here / f"{words}.lex").write_text(_lexicon(_made_up(sides.folder, words, random.Random(0))))
    line = "HDMan -b sp -g tri.ded -n @/all-needed @/all {}.lex"
    sides.compare(f"HDMan on {LEXICON_WORDS:,} words", line.format(LEXICON_WORDS), 0.7, 5)
    sides.same_files("dictionaries and lists", "all", "all-needed")
    sides.growth("its words", line.format(LEXICON_WORDS), line.format(10 * LEXICON_WORDS))


def _bigram(sides: Sides) -> None:
    line = "HVite -C config -t 250 -s 10 -H {0}/models -w {0}/net -S test.scp -i @/rec.mlf {0}/dict {0}/list"
    for words in (100, 1000):
        _write_vocabulary(sides.folder, sides.here / str(words), words)
        run(f"{sides.ours} sh {shlex.quote(str(SCRIPTS / 'vocabulary.sh'))} {words}", sides.here)
        sides.compare(f"HVite: {words:,} words, tied triphones, a bigram", line.format(words), 5, tries=1)
        sides.same_sentences()
    sides.growth("its words", line.format(100), line.format(1000))
    line = "HERest -C config -I wintri.mlf -t 250 150 1000 -H 1000/models -M hmm0 -S {} 1000/list"
    sides.growth("HERest's corpus", line.format("train.scp"), line.format("ten.scp"))


def _made_up(folder: Path, words: int, choose: random.Random) -> dict[str, list[str]]:
    phones = (folder / "ours/phones").read_text().split()
    return {f"word{n}": choose.choices(phones, k=choose.randint(3, 8)) for n in range(words)}


def _lexicon(words: dict[str, list[str]]) -> str:
    return "".join(f"{word} {' '.join(words[word])}\n" for word in sorted(words))


def _write_vocabulary(folder: Path, to: Path, words: int) -> None:
    """Beside GRID's words and sentences, random strings of its phones, each in twenty random pairs."""
    to.mkdir()
    made = _made_up(folder, words - GRID_WORDS, choose := random.Random(0))
    (to / "lexicon").write_text(_lexicon(made))
    sentences = [(f"*/{n}.lab", list(map(Label, choose.choices(list(made), k=10)))) for n in range(2 * words)]
    (to / "words.mlf").write_text(format_mlf([*read_mlf(folder / "data/words.mlf").entries, *sentences]))
