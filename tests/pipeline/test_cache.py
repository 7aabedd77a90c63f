"""Nothing is computed twice, nothing stale is used, and OUT stays the user's."""

import os
import re
import shutil
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import pytest
from toy_corpus import means, published, read_rows, write_clip


def due(printed):
    """The stages that `status` would run."""
    return re.findall(r"^(\w+) .*would run", printed, re.MULTILINE)


def test_moving_the_corpus_or_touching_it_redoes_nothing(toy, avfuse):
    Path("anna0.mkv").touch()
    assert not due(avfuse("status toy.yaml").stdout)
    assert "Everything is up to date" in avfuse("run toy.yaml").stderr


@pytest.mark.parametrize(
    ("setting", "stages", "reason"),
    [
        ("methods=[audio,msp,agreement]", ["decode", "score", "report"], "methods changed"),
        ("train.passes=3", ["train", "decode", "score", "report"], "train.passes changed"),
        ("video.lda=5", ["features", "train", "decode", "score", "report"], "projection.lda changed"),
    ],
)
def test_status_says_what_would_run_and_why(toy, avfuse, setting, stages, reason):
    printed = avfuse(f"status toy.yaml --set {setting}").stdout
    assert due(printed) == stages and reason in printed


def test_status_of_a_new_run_makes_nothing(toy, avfuse):
    assert "not run yet" in avfuse("status toy.yaml --out new").stdout and not Path("new").exists()


def new_results(avfuse, options=""):
    before = set(Path("out/toy/.avfuse/cache").iterdir())
    avfuse(f"decode toy.yaml {options}")
    return [path.name.split("-")[0] for path in set(Path("out/toy/.avfuse/cache").iterdir()) - before]


def test_a_decoding_setting_retrains_nothing(toy, avfuse):
    assert set(new_results(avfuse, "--set decode.penalty=-3")) == {
        "package_model",
        "calibrate",
        "decode_methods",
    }


def test_one_label_file_redoes_only_the_splits_that_train_on_it(toy, avfuse):
    Path("anna0.lab").write_text(Path("anna0.lab").read_text().replace("1600000 ", "1900000 "))
    made = new_results(avfuse)
    assert made.count("decode_methods") == 2 and not {"decode_media", "extract_features"} & set(made)


def test_a_changed_file_is_seen_though_its_time_is_the_same(toy, scored):
    before = Path("anna0.mkv").stat()
    write_clip(toy / "anna0.mkv", read_rows("list.csv")[0]["text"].split()[::-1])
    os.utime("anna0.mkv", ns=(before.st_atime_ns, before.st_mtime_ns))
    scored()
    assert means()["audio"] < 100


def test_changed_code_redoes_only_what_it_made(toy):
    for folder in Path(files("avfuse.cli")).parent.iterdir():
        if (folder / "__init__.py").exists():
            shutil.copytree(folder, toy / "copy/avfuse" / folder.name)
    with (toy / "copy/avfuse/report/tables.py").open("a") as file:
        file.write("# changed\n")
    command = [sys.executable, "-m", "avfuse.cli", "status", "toy.yaml"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": "copy"}, text=True)
    assert due(printed) == ["report"] and "code changed" in printed


@pytest.mark.parametrize("name", ["results.csv", "models/1/hmms.mmf", "figures/training.png"])
def test_a_file_that_the_user_changed_is_not_overwritten(toy, avfuse, name):
    assert Path("out/toy", name).exists()
    Path("out/toy", name).write_text("mine")
    assert f"{name}: avfuse did not write this" in avfuse("run toy.yaml", status=1).stderr
    assert Path("out/toy", name).read_text() == "mine"


def test_clean_frees_only_what_is_not_needed(toy, avfuse, scored):
    Path("out/toy/models/1/notes.txt").write_text("mine")
    scored("--set train.passes=1")
    avfuse("run toy.yaml")
    before = published(toy / "out/toy")
    assert not avfuse("clean toy.yaml").stdout.startswith("Removed 0 ")
    assert published(toy / "out/toy") == before and before["models/1/notes.txt"] == b"mine"
    assert not due(avfuse("status toy.yaml").stdout)
    assert "train" in due(avfuse("status toy.yaml --set train.passes=1").stdout)


def test_there_is_no_mean_over_missing_splits(toy, avfuse):
    options = "toy.yaml --set decode.penalty=-1"
    assert "mean" not in avfuse(f"run {options} --split 2").stdout
    assert "splits 1, 3 are not decoded" in avfuse(f"score {options}", status=1).stderr
    assert {row["split"] for row in read_rows("out/toy/results.csv")} == {"2"}


def test_a_sweep_shares_stages_and_outlives_a_variant_that_fails(toy, avfuse):
    Path("sweep.yaml").write_text("include: toy.yaml\nsweep: {model.states: [3, 4, 100]}")
    result = avfuse("run sweep.yaml --out out/toy", status=1)
    assert "prepare:" not in result.stderr and "the variant sweep;model.states=100 failed" in result.stderr
    assert {row["variant"] for row in read_rows("out/toy/results.csv")} == {
        "sweep;model.states=3",
        "sweep;model.states=4",
    }
    assert "side by side" in Path("out/toy/report.html").read_text()
