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
SAME_FILES = ("dict", "phones0.mlf", "aligned.mlf", "wintri.mlf", "trees", "tiedlist", "classes/rtree.base")
GRID_WORDS, LEXICON_WORDS = 51, 100_000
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


def measure(work: Workload, corpus: Path) -> None:
    folder = work.folder.parent / "tutorial"
    shutil.rmtree(folder, ignore_errors=True)
    write_data(corpus, folder / "data")
    run(f"{AVFUSE} htk --link bin", folder)
    ours = "env " + shlex.quote(f"PATH={folder / 'bin'}:{os.environ['PATH']}")

    def tutorial(side: str, tools: str) -> None:
        shutil.rmtree(folder / side, ignore_errors=True)
        (folder / side).mkdir()
        run(f"{tools} sh {shlex.quote(str(SCRIPTS / 'run.sh'))} ../data", folder / side)

    def compare(what: str, line: str, least: float | None = None, tries: int = 3) -> None:
        lines = [f"{ours} {line.replace('@', '../ours')}", *[line.replace("@", "../htk")] * HAS_HTK]
        mine, *theirs = in_turns(*(partial(run, each, folder / "ours") for each in lines), tries=tries)
        faster(what, mine.seconds, theirs[0].seconds if theirs else None, least)

    heading("The HTK Book's tutorial, CPU seconds")
    mine, theirs = in_turns(
        partial(tutorial, "ours", ours), lambda: HAS_HTK and tutorial("htk", "env"), tries=2
    )
    faster("from the grammar to adaptation", mine.seconds, theirs.seconds if HAS_HTK else None, 1.5)
    if HAS_HTK:
        differ = [
            (folder / "ours" / name).read_bytes() != (folder / "htk" / name).read_bytes()
            for name in SAME_FILES
        ]
        same("labels, lists and trees that differ", sum(differ), tolerance=0)
    compare("HCopy on 850 files", "HCopy -C config.wav -S code.scp", 1.5)
    line = "HVite -a -m -b silence -C config -t 250 -H hmm7/macros -H hmm7/hmmdefs -I ../data/words.mlf"
    compare("HVite: aligning the training side", f"{line} -S train.scp -i @/rec.mlf dict monophones1")
    if HAS_HTK:
        same_sentences(recognised(folder / "ours"), recognised(folder / "htk"))
    (folder / "lexicon").write_text(_lexicon(_made_up(folder, LEXICON_WORDS, random.Random(0))))
    compare(f"HDMan on {LEXICON_WORDS:,} words", "HDMan -b sp -g tri.ded -n @/all-needed @/all ../lexicon")
    if HAS_HTK:
        same(
            "dictionaries that differ",
            len({(folder / s / "all").read_bytes() for s in ("ours", "htk")}) - 1,
            tolerance=0,
        )

    used = {}
    for words in (100, 1000):
        _write_vocabulary(folder, folder / "ours" / str(words), words)
        run(f"{ours} sh {shlex.quote(str(SCRIPTS / 'vocabulary.sh'))} {words}", folder / "ours")
        line = f"HVite -C config -t 250 -s 10 -H {words}/models -w {words}/net -S test.scp -i @/rec.mlf"
        line += f" {words}/dict {words}/list"
        compare(f"HVite: {words:,} words, tied triphones, a bigram", line, tries=1)
        if HAS_HTK:
            same_sentences(recognised(folder / "ours"), recognised(folder / "htk"))
        used[words] = process(f"{ours} {line.replace('@', '.')}", folder / "ours")
    slower("CPU time at ten times the words", used[1000].cpu, used[100].cpu, 10)
    slower("megabytes at ten times the words", used[1000].megabytes, used[100].megabytes, 10)

    (folder / "ours/ten.scp").write_text((folder / "ours/train.scp").read_text() * 10)
    line = f"{ours} HERest -C config -I wintri.mlf -t 250 150 1000 -H 1000/models -M hmm0 -S {{}} 1000/list"
    one, ten = (process(line.format(script), folder / "ours") for script in ("train.scp", "ten.scp"))
    slower("HERest's CPU time at ten times the corpus", ten.cpu, one.cpu, 10)
    slower("HERest's megabytes at ten times the corpus", ten.megabytes, one.megabytes, 10)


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
