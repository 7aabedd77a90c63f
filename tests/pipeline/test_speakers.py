"""Speakers that a model has not seen: adapting to them, fixed lists, and other corpora."""

import errno
import json
from pathlib import Path

import numpy as np
import pytest
from media_files import write_media
from toy_corpus import means, published, read_rows, utter, write_rows

from avfuse.api import Recogniser


@pytest.fixture
def unlike(toy):
    """Anna's pictures are negatives, which no model of the others can read."""
    for number, row in enumerate(read_rows("list.csv")[:8]):
        sound, pictures = utter(row["text"].split(), number)
        write_media(toy / row["audio"], sound=sound, pictures=[255 - picture for picture in pictures])


def first_split():
    return {
        row["method"]: float(row["accuracy"])
        for row in read_rows("out/toy/results.csv")
        if row["split"] == "1"
    }


def test_the_sound_teaches_the_lips_and_the_figures_say_so(toy, unlike, avfuse, scored):
    scored("--split 1")
    assert first_split()["video"] < 50
    printed = avfuse("run toy.yaml --set adapt=speaker --set adapt.prior=0.1").stdout
    assert first_split()["video"] > 90
    assert "adapted to each speaker" in printed and "has the others' help" in printed
    assert "has the others&#39; help" in Path("out/toy/report.html").read_text()
    assert all(
        "Adapted to each test speaker" in path.read_text() for path in Path("out/toy/tables").glob("*.tex")
    )
    assert all("Adapted to each test speaker" in row["marks"] for row in read_rows("out/toy/results.csv"))
    assert "help" not in avfuse("run toy.yaml --split 1 --set 'adapt={by: speaker, teacher: own}'").stdout


def test_adapting_uses_no_test_label(toy, scored):
    scored("--set adapt=speaker --split 1")
    before = published(toy / "out/toy/hypotheses/1/clean")
    rows = read_rows("list.csv")
    write_rows("list.csv", [row | {"text": "three", "labels": ""} for row in rows[:8]] + rows[8:])
    scored("--set adapt=speaker --split 1 --out other")
    assert published(toy / "other/hypotheses/1/clean") == before


@pytest.mark.parametrize("with_text", [True, False])
def test_adapt_makes_a_model_for_one_speaker(toy, unlike, avfuse, with_text):
    rows = read_rows("list.csv")
    write_rows("anna.csv", rows[:6], without=["labels"] if with_text else ["labels", "text"])
    before = published(toy / "out/toy/models/1")
    assert (
        f"from {6 * with_text} recordings with text"
        in avfuse("adapt out/toy/models/1 anna.csv --to anna").stdout
    )
    assert published(toy / "out/toy/models/1") == before
    general, own = Recogniser.load("out/toy/models/1"), Recogniser.load("anna")
    assert (
        own.recognize("anna7.mkv", "video").text
        == rows[7]["text"]
        != general.recognize("anna7.mkv", "video").text
    )
    assert (
        "something is there already" in avfuse("adapt out/toy/models/1 anna.csv --to anna", status=2).stderr
    )
    assert "several speakers" in avfuse("adapt out/toy/models/1 list.csv --to all", status=1).stderr


def test_adapt_refuses_a_column_that_may_hold_the_words(toy, avfuse):
    Path("anna.csv").write_text("audio,video,transcript\nanna0.mkv,anna0.mkv,one two")
    printed = avfuse("adapt out/toy/models/1 anna.csv --to mine", status=1).stderr
    assert '"transcript"' in printed and not Path("mine").exists()


def test_a_full_disk_in_adapt_is_blamed_on_the_target(toy, avfuse, monkeypatch):
    def fail(system, folder):
        raise OSError(errno.ENOSPC, "No space left on device", "out/toy/models/1/hmmlist")

    Path("anna.csv").write_text("audio,video\nanna0.mkv,anna0.mkv")
    monkeypatch.setattr("avfuse.recogniser.system.System.save", fail)
    printed = avfuse("adapt out/toy/models/1 anna.csv --to mine", status=1).stderr
    assert "--to mine: No space" in printed and "hmmlist" not in printed and not Path("mine").exists()


def test_a_model_of_format_1_can_be_adapted(toy, avfuse):
    write_rows("anna.csv", read_rows("list.csv")[:6])
    avfuse(f"adapt {Path(__file__).parents[1]}/stored/format-1/model anna.csv --to anna")
    assert Recogniser.load("anna").recognize("anna7.mkv").text == read_rows("list.csv")[7]["text"]


def test_fixed_lists_and_a_development_run(toy, avfuse, scored):
    for name in ("anna", "ben", "cleo"):
        Path(f"{name}.txt").write_text("\ufeff" + "".join(f"{name}{number} \r\n\r\n" for number in range(8)))
    lists = "--set 'splits={train: anna.txt, dev: ben.txt, test: cleo.txt}'"

    def tested():
        return {row["speaker"] for row in read_rows("out/toy/utterances.csv") if row["tested_in"]}

    scored(lists)
    assert tested() == {"cleo"} and means()["agreement"] > 90
    scored(f"{lists} --set splits.within=1")
    assert tested() == {"ben"}
    Path("cleo.txt").write_text("cleo1\nanna2\nclio3\n")
    printed = avfuse(f"prepare toy.yaml {lists}", status=1).stderr
    assert 'line 2: "anna2" is also in the train list' in printed and 'Did you mean "cleo3"' in printed


def test_a_trained_model_is_tested_on_another_corpus(toy, avfuse):
    rows = read_rows("list.csv")[:8]
    write_rows("other.csv", rows)
    line = "run custom --corpus other.csv --set trained=out/toy/models/1 --out other"
    assert "train:" not in avfuse(line).stderr
    assert (
        published(toy / "other/hypotheses/test/clean")["agreement.mlf"]
        == published(toy / "out/toy/hypotheses/1/clean")["agreement.mlf"]
    )
    write_rows("other.csv", [rows[0] | {"text": "eleven", "labels": ""}, *rows[1:]])
    assert 'cannot recognise "eleven"' in avfuse(line, status=1).stderr


def test_robust_lips_outlast_pixel_noise(toy, scored):
    Path("robust.yaml").write_text(
        "include: [toy.yaml, robust]\nvideo: {coefficients: null}\nconditions: {video: [clean, grain]}"
    )
    scored("--split 1 --out out/toy --set methods=video", "robust.yaml")
    assert min(float(row["accuracy"]) for row in read_rows("out/toy/results.csv")) > 85
    stored = json.loads(Path("out/toy/models/1/model.json").read_text())["front_end"]["video"]
    assert (
        stored["front_end"] == "motion"
        and np.load("out/toy/models/1/lips.npz")["lda.projection"].shape[0] == 630
    )


@pytest.fixture(scope="module")
def five_voices(shared, avfuse, tmp_path_factory):
    """A model of the FSDD's speakers but theo."""
    out = tmp_path_factory.mktemp("fsdd")
    avfuse(f"train fsdd --corpus {shared}/data/fsdd --split 5 --out {out}")
    return out / "models/5"


def test_a_new_voice_is_never_taken_for_noise(shared, five_voices):
    recogniser = Recogniser.load(five_voices)
    assert all(recogniser.recognize(clip).words for clip in shared.glob("data/fsdd/recordings/*_theo_*"))


def test_adapting_to_two_words_does_not_harm_the_others(shared, five_voices, avfuse, tmp_path):
    folder, words = (
        shared / "data/fsdd/recordings",
        ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"],
    )
    rows = [
        {"audio": folder / f"{d}_theo_{take}.wav", "text": words[d]} for d in (0, 1) for take in range(10)
    ]
    write_rows(tmp_path / "theo.csv", rows)
    avfuse(f"adapt {five_voices} {tmp_path}/theo.csv --to {tmp_path}/theo")
    before, after = (
        sum(
            model.recognize(folder / f"{digit}_theo_{take}.wav").text == word
            for digit, word in enumerate(words)
            for take in range(10, 20)
        )
        for model in map(Recogniser.load, (five_voices, tmp_path / "theo"))
    )
    assert after >= before - 2 > 80
