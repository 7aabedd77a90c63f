"""`avfuse align`: beside the Montreal Forced Aligner, in noise, with wrong texts, and on an hour's take."""

import shlex
import shutil
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from media_files import write_media
from stopwatch import AVFUSE, faster, heading, process, slower
from takes import RATE, SECONDS, Sentence, Timed, joined_words, rows_of, sentences_of, text_of, write_list

from avfuse.api import Recogniser
from avfuse.features.media.sound import read_sound
from avfuse.scoring.alignment import align

TOLERANCES = 0.02, 0.05
SENTENCES = 100


def measure(data: Path, work: Path) -> None:
    sentences = sentences_of(data / "grid")
    for part in (_timit, _in_noise, _wrong_texts, _long, _commands):
        with TemporaryDirectory(dir=work) as scratch:
            part(data, sentences, Path(scratch))


def _timit(data: Path, _: Sequence[Sentence], folder: Path) -> None:
    truth = {}
    for path in sorted((data / "timit").glob("*/*.wrd")):
        lines = map(str.split, path.read_text().splitlines())
        truth[f"{path.parent.name}_{path.stem}"] = [(w, int(a) / RATE, int(b) / RATE) for a, b, w in lines]
    shutil.copytree(
        data / "timit", folder / "timit", ignore=shutil.ignore_patterns("*.wrd", "*.phn", "*.txt")
    )
    lexicon = shlex.quote(str(data / "timit/lexicon.txt"))
    heading(f"TIMIT's {len(truth)} clips, trained on themselves; CPU seconds")
    ours, theirs = process(f"{AVFUSE} align timit --dictionary {lexicon} --to ours", folder).cpu, None
    found = {"avfuse": _found(folder / "ours")}
    if shutil.which("mfa"):
        options = "--output_directory mfa --output_format csv --temporary_directory scratch -j 1"
        theirs = process(f"mfa train timit {lexicon} model.zip {options}", folder).cpu
        found["MFA"] = {
            f"{path.parent.name}_{path.stem}": _timed(
                (row for row in rows_of(path) if row["Type"] == "words"), "Label", "Begin", "End"
            )
            for path in folder.glob("mfa/*/*.csv")
        }
    faster("from the files to the times", ours, theirs, 5)
    for name, words in found.items():
        print(f"    {name}: {_within(truth, words)}")


def _in_noise(data: Path, sentences: Sequence[Sentence], folder: Path) -> None:
    print(f"\n{SENTENCES} sentences of GRID, trained on themselves, against GRID's own automatic alignments")
    chosen, random = sentences[:SENTENCES], np.random.default_rng(0)
    cafeteria = read_sound(data / "noise/cafeteria.wav", RATE)
    noises = {"clean": None, "white 0 dB": random.normal(size=len(cafeteria)), "cafeteria 0 dB": cafeteria}
    for name, noise in noises.items():
        rows = []
        for each in chosen:
            sound = each.sound
            if noise is not None:
                part = noise[random.integers(len(noise) - len(sound)) :][: len(sound)]
                sound = (sound + part * sound.std() / part.std()) / 2
            rows.append(
                (each.path.stem, write_media(folder / f"{each.path.stem}.wav", sound=sound), *each.row[2:])
            )
        write_list(folder / "list.csv", rows)
        for streams, option in ("sound alone", "--set video=null"), ("sound and lips", ""):
            process(f"{AVFUSE} align list.csv --to out --overwrite {option}", folder, may_fail=True)
            truth = {each.path.stem: each.words for each in chosen}
            print(f"    {name}, {streams}: {_within(truth, _found(folder / 'out'))}", flush=True)


def _wrong_texts(_: Path, sentences: Sequence[Sentence], folder: Path) -> None:
    print(f"\nWrong texts among {SENTENCES} right ones, with the largest error of a word's middle")
    good, rest = sentences[:SENTENCES], sentences[SENTENCES:]
    pause = np.resize(rest[20].sound[: RATE // 4], 40 * RATE)
    late = [(word, start + 40 + SECONDS, end + 40 + SECONDS) for word, start, end in rest[21].words]
    cases = {
        "6 s of 57": (np.concatenate([s.sound for s in rest[:19]]), joined_words(rest[:19])[48:60]),
        "a pause of 40 s": (np.concatenate([rest[20].sound, pause, rest[21].sound]), rest[20].words + late),
        "a sentence not said": (rest[22].sound, rest[22].words, text_of(rest[22].words + rest[23].words)),
        "another text": (rest[24].sound, [], text_of(rest[25].words)),
    }
    rows = [each.row for each in good]
    for number, (sound, words, *text) in enumerate(cases.values()):
        rows.append(
            (number, write_media(folder / f"{number}.wav", sound=sound), "", *(text or [text_of(words)]))
        )
    write_list(folder / "list.csv", rows)
    process(f"{AVFUSE} align list.csv --to out --set video=null", folder, may_fail=True)
    found, reasons = (
        _found(folder / "out"),
        {r["id"]: r["reasons"] for r in rows_of(folder / "out/utterances.csv")},
    )
    for number, (name, (_, words, *_)) in enumerate(cases.items()):
        own = found.get(str(number), [])
        errors = [abs(sum(a[1:]) - sum(b[1:])) / 2 for a, b in zip(words, own, strict=False)]
        worst = max(errors, default=0)
        print(f"    {name}: {len(own)} words for {len(words)}, {worst:.2f} s; {reasons[str(number)]}")
    print(f"    doubted among the right ones: {sum(bool(reasons[each.path.stem]) for each in good)}")


def _long(_: Path, sentences: Sequence[Sentence], folder: Path) -> None:
    heading("One take of sound, trained on itself: an hour against six minutes")
    sounds, usages = [each.sound for each in sentences], []
    for count in (1200, 120):
        chosen = [at % len(sentences) for at in range(count)]
        words = joined_words([sentences[at] for at in chosen])
        path = write_media(folder / f"{count}.wav", sound=np.concatenate([sounds[at] for at in chosen]))
        write_list(folder / "list.csv", [("take", path, "", text_of(words))])
        usages.append(process(f"{AVFUSE} align list.csv --to {count} --set video=null", folder))
        print(f"    {count} sentences: {_within({'take': words}, _found(folder / str(count)))}")
    slower("CPU seconds", usages[0].cpu, usages[1].cpu, 10)
    slower("peak MB", usages[0].megabytes, usages[1].megabytes, 2)


def _commands(data: Path, _: Sequence[Sentence], folder: Path) -> None:
    print("\nA loop of FSDD's ten digits, under --reject 0.5")
    train = f"train fsdd --corpus {shlex.quote(str(data / 'fsdd'))} --split 1 --set decode.network=loop"
    process(f"{AVFUSE} {train} -j 1", folder)
    model = Recogniser.load(folder / "out/fsdd/models/1")
    for name, pattern in (
        ("a new speaker's digits", "fsdd/*/*_george_*"),
        ("TIMIT's sentences", "timit/*/*.flac"),
    ):
        words = [word for path in data.glob(pattern) for word in model.recognize(path).words]
        print(
            f"    {name}: {sum(word.confidence >= 0.5 for word in words)} of {len(words)} words are accepted"
        )


def _timed(rows: Iterable[Mapping[str, str]], word: str, start: str, end: str) -> list[Timed]:
    return [(row[word], float(row[start]), float(row[end])) for row in rows]


def _found(folder: Path) -> dict[str, list[Timed]]:
    found = defaultdict(list)
    for row in rows_of(folder / "words.csv"):
        found[row["id"]] += _timed([row], "word", "start", "end")
    return found


def _within(truth: Mapping[str, list[Timed]], found: Mapping[str, list[Timed]]) -> str:
    """Each word's start and end count. Those of a word that was not found are misses."""
    errors = []
    for name, words in truth.items():
        true, own = iter(words), iter(found.get(name, []))
        for said, heard in align(*([word for word, _, _ in each] for each in (words, found.get(name, [])))):
            first, second = said and next(true), heard and next(own)
            if said:
                errors += [*np.subtract(second[1:], first[1:])] if heard else [np.inf] * 2
    shares = (
        f"{100 * np.mean(np.abs(errors) <= most):.1f}% within {1000 * most:.0f} ms" for most in TOLERANCES
    )
    return f"{', '.join(shares)}; median error {1000 * np.median(errors):+.0f} ms"
