"""`avfuse align`, and training from long takes."""

import re
import shutil
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from media_files import write_media
from toy_corpus import RATE, WORDS, means, read_rows, utter, word_times, write_clip, write_rows

from avfuse import api
from avfuse.cli.main import main
from avfuse.corpus.textgrids import read_textgrid
from avfuse.features.media.sound import read_sound

SPELLED = "one a b\ntwo c d\nthree e f\n"


def prompts(count, seed=0):
    return np.random.default_rng(seed).choice(list(WORDS), count).tolist()


def timed(folder):
    found = defaultdict(list)
    for row in read_rows(f"{folder}/words.csv"):
        found[row["id"]].append((row["word"], float(row["start"]), float(row["end"])))
    return found


def assert_near(found, truth, seconds):
    assert [word for word, *_ in found] == [word for word, *_ in truth]
    np.testing.assert_allclose([each[1:] for each in found], [each[1:] for each in truth], atol=seconds)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A folder of two speakers' sounds with their texts, and a dictionary. Gives the texts by their ids."""
    monkeypatch.chdir(tmp_path)
    Path("toy.dic").write_text(SPELLED)
    said = {}
    for number in range(24):
        path, words = Path(f"corpus/{('anna', 'ben')[number % 2]}/n{number}.wav"), prompts(4, number)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_media(path, sound=utter(words, number)[0])
        path.with_suffix(".lab").write_text(" ".join(words))
        said[f"{path.parent.name}_{path.stem}"] = words
    return said


def test_a_folder_gets_textgrids_without_bias_and_keeps_them(folder, avfuse):
    line = "align corpus --dictionary toy.dic --to out"
    assert "96 words in 24 of 24" in avfuse(line).stdout
    found = timed("out")
    errors = [
        np.subtract(a[1:], b[1:])
        for n in folder
        for a, b in zip(found[n], word_times(folder[n]), strict=True)
    ]
    assert np.abs(errors).max() < 0.04 and abs(np.mean(errors)) < 0.005
    intervals = read_textgrid(Path("out/ben/n1.TextGrid"), "words", lambda: 2.0)
    assert_near(intervals[1::2], found["ben_n1"], 0.001)
    assert 'name = "phones"' in Path("out/ben/n1.TextGrid").read_text()
    assert [len(Path(f"out/{tier}.ctm").read_text().splitlines()) for tier in ("words", "phones")] == [
        96,
        192,
    ]
    assert Path("out/words.mlf").read_text().count(".lab") == 24
    assert "--overwrite" in avfuse(line, status=2).stderr


def test_what_differs_from_the_text_is_marked_and_listed_first(folder, avfuse):
    said = ["one", "two", "three", "two"]
    sound = utter(said, 0)[0]
    cases = {
        "unknown": (sound, "one 2 three two"),
        "more": (sound, " ".join(said + prompts(6))),
        "pause": (np.concatenate([sound, np.resize(sound[:2000], 40 * RATE), sound]), " ".join(said * 2)),
        "foreign": (utter(["three"] * 4, 0)[0], "one two one two"),
    }
    for name, (samples, text) in cases.items():
        write_media(f"corpus/anna/{name}.wav", sound=samples)
        Path(f"corpus/anna/{name}.lab").write_text(text)
    assert "foreign.wav" in avfuse("align corpus --dictionary toy.dic --to out", status=1).stderr
    reasons = {row["id"].removeprefix("anna_"): row["reasons"] for row in read_rows("out/utterances.csv")}
    assert list(reasons.items())[:4] == [
        ("foreign", "the text does not belong"),
        ("more", "not said"),
        ("unknown", "unknown word"),
        ("pause", "long pause"),
    ]
    found, truth = timed("out"), word_times(said)
    assert_near(found["anna_more"], truth, 0.05)
    assert_near(found["anna_unknown"][2:], truth[2:], 0.05)
    late = 40 + len(sound) / RATE
    assert_near(found["anna_pause"], truth + [(w, a + late, b + late) for w, a, b in truth], 0.05)
    assert not Path("out/anna/foreign.TextGrid").exists()


def test_a_broken_file_is_named_after_the_others_are_written(folder):
    Path("corpus/anna/n0.wav").write_bytes(b"no sound")
    with pytest.raises(api.AvfuseError, match=r"n0\.wav"):
        api.align("corpus", "out", dictionary="letters")
    assert len(timed("out")) == 23


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--dictionary none.dic", "there is no file"),
        ("--dictionary other.dic", "none of the corpus's words"),
        ("--set model.states=3", "aligning does not use it"),
        ("--model corpus", "not a model folder"),
    ],
)
def test_a_mistake_is_named(folder, options, message):
    Path("other.dic").write_text("eins a i n s\n")
    result = CliRunner().invoke(main, f"align corpus --to out {options}", catch_exceptions=False)
    assert result.exit_code and message in result.stderr and not Path("out").exists()


def test_a_given_model_aligns_by_the_lips_where_the_sound_is_lost(toy):
    said, pictures = ["two", "one", "three"], utter(["two", "one", "three"], 5)[1]
    Path("new").mkdir()
    write_media("new/a.mkv", sound=np.zeros(len(pictures) * RATE // 25), pictures=pictures)
    Path("new/a.txt").write_text("Two, one; three.")
    (found,) = api.align("new", "aligned", model="out/toy/models/1").values()
    assert_near([word[:3] for word in found.words], word_times(said), 0.08)


def test_a_text_is_found_in_a_long_recording_that_says_much_else(toy):
    said = ["three"] * 60 + ["one", "two", "two", "one"] + ["three"] * 40
    write_clip(toy / "long.mkv", said)
    found = api.Recogniser.load("out/toy/models/1").align("long.mkv", "one two two one")
    assert_near([word[:3] for word in found.words], word_times(said)[60:64], 0.05)


def test_a_take_with_only_text_trains_as_its_sentences_do(toy, scored):
    rows, words = read_rows("list.csv"), prompts(48)
    write_clip(toy / "take.mkv", words)
    take = {
        "id": "take",
        "speaker": "dora",
        "audio": "take.mkv",
        "video": "take.mkv",
        "text": " ".join(words),
    }
    write_rows("list.csv", [take, *rows], without=["labels"])
    Path("train.txt").write_text("take")
    Path("test.txt").write_text("\n".join(row["id"] for row in rows))
    scored("--set 'splits={train: train.txt, test: test.txt}' --out taken")
    accuracies = {row["method"]: float(row["accuracy"]) for row in read_rows("taken/results.csv")}
    assert accuracies["audio"] >= means()["audio"] - 4 and accuracies["agreement"] > 90


def test_the_tutorial_makes_a_lip_reader_of_one_take(tmp_path, monkeypatch, avfuse):
    monkeypatch.chdir(tmp_path)
    page, words = (Path(__file__).parents[2] / "docs/lip-reader.md").read_text(), prompts(45)
    Path("take").mkdir()
    write_clip(Path("take/me.mkv"), words)
    Path("take/me.txt").write_text("\n".join(words))
    Path("commands.txt").write_text(f"( {' | '.join(WORDS)} )")
    write_clip(Path("new.mp4"), ["three"], sound=None)
    # The toy clips are cut to the mouth.
    for line in re.findall(r"^avfuse (?!.*--live)(.*)", page, re.MULTILINE):
        printed = avfuse(line + " --set video.mouth=frame" * (not line.startswith("recognize"))).stdout
    assert printed == "new.mp4\tthree\n"
    assert " ".join(row["text"] for row in read_rows("commands.csv")) == " ".join(words)


def test_other_speech_and_other_texts_are_found_among_real_sentences(shared, tmp_path, avfuse):
    timit = shutil.copytree(shared / "data/timit", tmp_path / "timit", copy_function=shutil.copyfile)
    first, second, third = sorted(timit.glob("dr3-*/sx*.flac"))[:3]
    write_media(
        second, sound=np.concatenate([read_sound(each, RATE) for each in (first, second)]), audio_codec="flac"
    )
    shutil.copy(first.with_suffix(".lab"), third.with_suffix(".lab"))
    avfuse(f"align {timit} --dictionary {timit}/lexicon.txt --to {tmp_path}/out", status=1)
    assert [
        (Path(row["file"]), row["reasons"]) for row in read_rows(tmp_path / "out/utterances.csv")[:2]
    ] == [
        (third, "the text does not belong"),
        (second, "speech that the text lacks"),
    ]


def test_timits_word_boundaries_are_near_those_that_its_transcribers_placed(shared, tmp_path):
    timit = shared / "data/timit"
    errors = []
    for name, found in api.align(timit, tmp_path / "out", dictionary=timit / "lexicon.txt").items():
        truth = np.loadtxt(shared / f"data/timit/{name.replace('_', '/')}.wrd", usecols=(0, 1)) / RATE
        errors += np.abs([word[1:3] for word in found.words] - truth).ravel().tolist()
    assert np.mean(np.array(errors) <= 0.02) > 0.72 and np.mean(np.array(errors) <= 0.05) > 0.92
