"""The method `joint`, from a recipe to `recognize`. It needs the extra `neural`."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from toy_corpus import RATE, read_rows, utter, word_times, write_clip, write_rows

pytest.importorskip("torch", reason="needs the extra neural")

from avfuse.api import Recogniser
from avfuse.base.arrays import read_arrays, write_arrays

RECIPE = """
include: [toy.yaml, joint]
fusion: {joint: {epochs: 7, width: 32}}
decode: {confidence: true}
conditions: [clean, {noise: [talker, white, burst], snr: 0}, {video: freeze}]
"""
WORDS = ["three", "one", "two"]
SOUND, PICTURES = utter(WORDS, 99)


@pytest.fixture(scope="module")
def trained(toy_source, tmp_path_factory, avfuse):
    """The toy corpus, with one of its speakers tested in out/joint."""
    folder = shutil.copytree(toy_source, tmp_path_factory.mktemp("joint") / "toy")
    (folder / "out/toy").rename(folder / "out/joint")
    for side, speakers in {"train": ["anna"], "dev": ["ben"], "test": ["cleo"]}.items():
        (folder / side).write_text("\n".join(f"{each}{n}" for each in speakers for n in range(8)))
    (folder / "mine.yaml").write_text(RECIPE + "splits: {train: train, dev: dev, test: test}")
    avfuse(f"run {folder}/mine.yaml --out {folder}/out/joint")
    return folder


@pytest.fixture
def model(trained, tmp_path, monkeypatch):
    """A copy of its model, in the working folder, beside a new clip."""
    monkeypatch.chdir(tmp_path)
    write_clip(tmp_path / "a.mkv", WORDS)
    (folder,) = (trained / "out/joint/models").iterdir()
    return shutil.copytree(folder, tmp_path / "model")


def accuracies(out):
    rows = read_rows(out / "results.csv")
    return [float(row["accuracy"]) for row in rows if (row["method"], row["split"]) == ("joint", "mean")]


def test_a_run_scores_it_and_the_report_tells_what_it_has_met(trained):
    out = trained / "out/joint"
    assert len(accuracies(out)) == 5 and min(accuracies(out)) >= 80
    page = (out / "report.html").read_text()
    assert "was trained with competing talkers" in page and "scale of the posteriors" in page
    kinds = {row["kind"]: row["conditions"] for row in read_rows(out / "tables/unseen-noise.csv")}
    assert kinds["unseen"] == "burst 0 dB" and "talker" in kinds["seen"] and "white" in kinds["seen"]
    counted = read_rows(out / "tables/competing-talker.csv")
    assert [row["method"] for row in counted] == ["audio", "video", "agreement", "joint"]


def test_the_network_alone_has_learned_the_words_from_either_stream(model):
    write_arrays(model / "fusion-joint.npz", {"scales": np.array([4.0, -4, 0, 0])})
    recogniser = Recogniser.load(model)
    for tracks in {"sound": (SOUND, RATE)}, {"pictures": (np.array(PICTURES), 25)}:
        heard = recogniser.recognize(recogniser.recording(**tracks))
        assert heard.method == "joint" and [each.word for each in heard.words] == WORDS


def test_it_is_the_usual_method_for_files_alignments_and_live_input(avfuse, model):
    heard = json.loads(avfuse("recognize model a.mkv --json --nbest 2").stdout)
    assert (heard["method"], heard["text"]) == ("joint", " ".join(WORDS))
    assert all(word["confidence"] > 0.5 for word in heard["words"])
    aligned = json.loads(avfuse(f"recognize model a.mkv --json --align '{' '.join(WORDS)}'").stdout)
    times = [(word["start"], word["end"]) for word in aligned["words"]]
    np.testing.assert_allclose(times, [each[1:] for each in word_times(WORDS)], atol=0.06)
    assert [line.split()[2] for line in avfuse("recognize model --live a.mkv").stdout.splitlines()] == WORDS


def test_inspect_shows_it(avfuse, trained, tmp_path):
    avfuse(f"inspect {trained}/out/joint cleo0 --to {tmp_path}")
    assert "joint" in next(tmp_path.glob("*.html")).read_text()


def test_a_damaged_network_is_refused(avfuse, model):
    arrays = read_arrays(model / "joint-network.npz")
    write_arrays(model / "joint-network.npz", arrays | {"output.bias": arrays["output.bias"][1:]})
    assert "joint-network.npz does not fit" in avfuse("recognize model a.mkv", status=1).stderr


def test_without_pytorch_it_is_refused_and_the_other_methods_work(avfuse, model, trained, monkeypatch):
    program = (
        "import sys; from avfuse.api import Recogniser\n"
        "print(Recogniser.load('model').recognize('a.mkv', 'agreement').text, 'torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == [*WORDS, "False"]
    monkeypatch.setitem(sys.modules, "torch", None)
    assert (
        "pip install '.[neural]'. Or give --method agreement"
        in avfuse("recognize model a.mkv", status=1).stderr
    )
    assert "needs PyTorch" in avfuse(f"run {trained}/mine.yaml", status=2).stderr


def test_ready_features_alone_with_phones_and_a_language_model(trained, scored, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows, random = read_rows(trained / "list.csv"), np.random.default_rng(0)
    for row in rows:
        letters = [ord(letter) - ord("a") for letter in "a".join(["", *row["text"].split(), ""])]
        np.save(
            f"{row['id']}.npy",
            np.eye(26)[letters].repeat(9, 0) + random.normal(0, 0.2, (9 * len(letters), 26)),
        )
        row["audio"] = f"{row['id']}.npy"
    write_rows("list.csv", rows, without=("video", "labels"))
    (tmp_path / "toy.yaml").write_text(
        "{corpus: list.csv, audio: {front_end: ready, frame_rate: 100}, video: null, methods: [joint],"
        " model: {dictionary: letters}, decode: {language_model: bigram, confidence: false},"
        " fusion: {joint: {epochs: 4, width: 16}},"
        f" splits: {{train: {trained}/train, dev: {trained}/dev, test: {trained}/test}}}}"
    )
    scored()
    assert accuracies(tmp_path / "out/toy") == [100]
