import re
import shutil
import wave
from pathlib import Path

import av
import numpy as np
import pytest
from toy_corpus import read_rows, utter, word_times, write_clip, write_rows

from avfuse.api import compare, inspect
from avfuse.htk.formats.labels import read_mlf

NOISY = "--set 'conditions=[clean, {noise: white, snr: -10}]'"


def test_the_files_hold_the_degraded_recording_and_the_words_of_the_run(toy, scored, avfuse):
    scored(NOISY)
    clean = np.load(inspect("out/toy", "ben1", to="look").with_suffix(".npz"))
    result = avfuse("inspect out/toy ben1 --condition 'white -10 dB' --to look")
    assert result.stdout == "look/ben1-white_-10.html\n" and "In the run" not in result.stderr
    arrays = np.load("look/ben1-white_-10.npz")
    noise = arrays["sound"] - clean["sound"]
    assert 10 * np.log10(np.mean(clean["sound"] ** 2) / np.mean(noise**2)) == pytest.approx(-10, abs=0.1)
    with wave.open("look/ben1-white_-10.wav") as file:
        written = np.frombuffer(file.readframes(file.getnframes()), "<i2")
    assert np.corrcoef(written, arrays["sound"])[0, 1] > 0.9999
    with av.open("look/ben1-white_-10.mp4") as container:
        pictures = np.array([frame.to_ndarray(format="rgb24")[..., 0] for frame in container.decode()], float)
    assert np.abs(pictures[:30] - arrays["mouths"][:30]).mean() < 3
    for method in ("audio", "video", "agreement"):
        labels = read_mlf(Path(f"out/toy/hypotheses/2/white_-10/{method}.mlf")).find("./ben1.rec")
        assert arrays[f"words.{method}"].tolist() == [label.name for label in labels]
    assert arrays["scores.audio"].shape == (len(arrays["times"]), len(arrays["states"]))

    Path("look/ben1-white_-10.wav").write_text("mine")
    refused = avfuse("inspect out/toy ben1 --condition white_-10 --to look", status=2)
    assert "there already" in refused.stderr and Path("look/ben1-white_-10.wav").read_text() == "mine"


def test_a_run_without_its_cache_is_inspected_without_training_and_the_page_moves_with_it(
    toy, avfuse, scored
):
    shutil.rmtree("out/toy/.avfuse/cache")
    result = avfuse("inspect out/toy anna0")
    assert "train" not in result.stderr and "In the run" not in result.stderr
    assert "anna0: clean" in Path(result.stdout.strip()).read_text()
    avfuse("prepare toy.yaml --set model.states=4")
    assert Path("out/toy/earlier/1/inspect/anna0-clean.html").exists()
    assert "is not trained" in avfuse("inspect out/toy anna0", status=1).stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("inspect out/toy ana0", 'Did you mean "anna0"'),
        ("inspect out/toy anna0 --condition white_0", "Name one of: clean"),
        ("inspect nowhere anna0", "Give the --out folder"),
        ("compare out/toy nowhere", "Give the --out folder"),
        ("compare out/toy out/toy --method plane", "Name one of: audio, video"),
    ],
)
def test_wrong_names_are_explained(toy, avfuse, line, message):
    assert message in avfuse(line, status=2).stderr and not Path("nowhere").exists()


def test_the_page_that_a_report_links_to_is_that_of_inspect(toy_source, tmp_path):
    page = inspect(toy_source / "out/toy", "anna0", to=tmp_path)
    assert page.read_text() == (toy_source / "out/toy/inspect" / page.name).read_text()


@pytest.mark.parametrize("options", ["--split 1", "--set splits=all", "--split 1 --set adapt=speaker"])
def test_an_utterance_of_a_training_side_is_inspected(toy, avfuse, options):
    talker = "--set 'conditions=[clean, {noise: talker, snr: 0}]'"
    avfuse(f"train toy.yaml --out new {options} {talker}")
    result = avfuse("inspect new ben1 --condition talker_0")
    assert "was trained on ben1" in result.stderr and "In the run" not in result.stderr
    page = Path(result.stdout.strip()).read_text()
    assert "these words are no test" in page and 'id="mouth"' in page


def test_the_report_gives_a_command_that_shows_a_doubtful_crop(toy, avfuse, monkeypatch):
    words = next(row for row in read_rows("list.csv") if row["id"] == "cleo2")["text"].split()
    pictures = utter(words, 0)[1]
    pictures[5] = 255 - pictures[5]
    write_clip(Path("cleo2.mkv"), words, pictures=pictures)
    avfuse("run toy.yaml --split 1 --out new")
    crops = Path("new/report.html").read_text().partition("Mouth crops</h2>")[2]
    (command,) = re.findall(r"These are doubtful:</p>\s*<pre>avfuse (.*)</pre>", crops)
    monkeypatch.chdir("new")
    assert avfuse(command).stdout == "inspect/cleo2-clean.html\n"


@pytest.mark.parametrize("labels", [True, False])
def test_the_references_times_are_true_where_every_method_fails(toy, avfuse, labels):
    rows = read_rows("list.csv")
    write_rows("list.csv", rows, without=[] if labels else ["labels"])
    condition = "{noise: talker, snr: -20, video: freeze, offset: 0.1, name: bad}"
    avfuse(f"train toy.yaml --split 1 --set train.passes=4 --set 'conditions=[{condition}]'")
    for row in rows[:4]:
        found = np.load(inspect("out/toy", row["id"], to="look").with_suffix(".npz"))["word_times.reference"]
        true = [times for _, *times in word_times(row["text"].split())]
        assert found == pytest.approx(np.add(true, 0.1), abs=0.08 if not labels else 1e-6)


def test_a_stream_that_fails_on_the_clean_recording_gives_no_times(toy, avfuse):
    rows = read_rows("list.csv")
    write_rows("list.csv", rows, without=["labels"])
    words = rows[1]["text"].split()
    write_clip(Path("anna1.mkv"), words, sound=utter(["one"] * 3, 0)[0])
    avfuse("train toy.yaml --split 1 --set train.passes=4")
    page = inspect("out/toy", "anna1").read_text()
    assert "on the clean recording" in page and "aligned by audio" not in page


def test_two_runs_are_compared_on_the_utterances_that_both_have_tested(toy, scored, avfuse):
    scored(NOISY)
    shutil.copytree("out/toy", "other")
    scored(f"{NOISY} --out other --split 2 --set seed=5 --set methods=video")
    choices = {"method": "audio", "method_b": "video", "condition": "white_-10"}
    found = compare("out/toy", "other", **choices)
    (row,) = found.rows
    a, b = (
        float(each["accuracy"])
        for out, method in (("out/toy", "audio"), ("other", "video"))
        for each in read_rows(f"{out}/results.csv")
        if (each["method"], each["noise"], each["split"]) == (method, "white", "2")
    )
    assert (row.a, row.b, row.difference) == pytest.approx((a, b, b - a), abs=0.01)
    assert 0 < row.low < row.difference < row.high and found.utterances == 8
    # The lips are better in each of the eight, which two of all choices of sign match.
    assert row.p == 2 / 2**8 and row.real
    printed = avfuse("compare out/toy other --to table").stdout
    assert "only A has tested them: 16 utterances" in " ".join(printed.split())
    assert "sign-flip" in Path("table/comparison.tex").read_text()


def test_runs_that_do_not_belong_together_are_not_compared(toy, scored, avfuse):
    shutil.copytree("out/toy", "other")
    Path("other/hypotheses/1/clean/audio.mlf").write_text("#!MLF!#\n")
    assert "does not give the counts" in avfuse("compare out/toy other", status=1).stderr
    rows = read_rows("list.csv")
    rows[0]["text"] = "one one"
    write_rows("list.csv", rows, without=["labels"])
    scored("--out third --split 1 --set methods=audio --set decode.confidence=false")
    assert "same transcripts" in avfuse("compare out/toy third", status=1).stderr
