"""The top of OUT is one experiment, `check` trusts no other, and nothing is lost."""

import errno
import fcntl
import os
import shutil
from pathlib import Path

import pytest
from toy_corpus import published, read_rows, write_clip, write_rows

from avfuse.pipeline.batch import Batch
from avfuse.pipeline.out.outputs import Outputs

OUT = Path("out/toy")
CHECK = "check out/toy --against base.csv --tolerance 100"
NEW = "toy.yaml --set decode.penalty=-3"
PROVENANCE = {"resolved-recipe.yaml", "versions.json", "utterances.csv"}


@pytest.fixture
def before(toy, avfuse):
    """What stands in OUT, which passes its check."""
    avfuse("prepare toy.yaml")
    shutil.copy(OUT / "results.csv", "base.csv")
    avfuse(CHECK)
    return published(OUT)


def top():
    return {name: content for name, content in published(OUT).items() if not name.startswith("earlier/")}


def cached():
    return set((OUT / ".avfuse/cache").iterdir())


@pytest.mark.parametrize("command", ["prepare", "features", "train", "decode --split 2"])
def test_new_settings_move_the_old_results_aside(before, avfuse, command):
    assert "out/toy/earlier/1" in avfuse(f"{command} {NEW}").stderr
    assert published(OUT / "earlier/1") == before
    avfuse(f"{command} {NEW} --out fresh")
    assert top() == published(Path("fresh"))
    avfuse(CHECK, status=1)


def test_a_changed_recording_is_another_experiment(before, avfuse):
    write_clip(Path("anna0.mkv"), read_rows("list.csv")[0]["text"].split())
    avfuse("prepare toy.yaml")
    assert top().keys() == PROVENANCE and published(OUT / "earlier/1") == before


def test_scoring_other_cached_settings_brings_their_recipe_and_models(before, avfuse):
    avfuse(f"decode {NEW}")
    avfuse("score toy.yaml")
    of_report = ("report", "figures", "tables", "inspect")
    assert top() == {n: c for n, c in before.items() if not n.startswith(of_report)}
    avfuse(CHECK)


def test_the_same_settings_move_nothing(before, avfuse):
    for command in ("features", "train --split 1", "decode", "run --split 3", "score", "report", "clean"):
        avfuse(f"{command} toy.yaml")
    avfuse(f"status {NEW}")
    assert published(OUT) == before
    avfuse(CHECK)


def test_one_split_does_not_replace_the_results_of_all(before, avfuse):
    shutil.rmtree(OUT / ".avfuse/cache")
    avfuse("run toy.yaml --split 1")
    assert published(OUT) == before


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("run toy.yaml --set model.sates=4", 2),
        ("run toy.yaml --set model.states=100", 1),
        ("run toy.yaml --corpus absent.csv", 2),
        ("run toy.yaml --cluster absent", 2),
        ("run toy.yaml --split 9", 2),
        (f"score {NEW}", 1),
        ("run absent.yaml --out out/toy", 2),
        ("run named.yaml", 2),
        ("run toy.yaml --sett model.states=4", 2),
        ("decode toy.yaml -j 0", 2),
        ("run --out out/toy", 2),
        ("run absent.yaml --set name=toy", 2),
        (f"run {NEW} --cluster slurm-array", 0),
    ],
)
def test_check_fails_after_a_command_that_made_no_results(before, avfuse, line, status):
    Path("named.yaml").write_text("name: toy\nmodel: {states: [\n")
    avfuse(line, status=status)
    assert {n: c for n, c in published(OUT).items() if not n.startswith("slurm/")} == before
    assert "the last command" in avfuse(CHECK, status=1).stderr
    avfuse("score toy.yaml")
    avfuse(CHECK)


@pytest.mark.parametrize("moves", [0, 1, 30])
@pytest.mark.parametrize("then", [NEW, "toy.yaml"])
def test_a_move_that_is_cut_short_is_finished(before, avfuse, monkeypatch, moves, then):
    left, move = iter(range(moves)), shutil.move

    def interrupted(*paths):
        if next(left, None) is None:
            raise KeyboardInterrupt
        move(*paths)

    with monkeypatch.context() as patch:
        patch.setattr(shutil, "move", interrupted)
        avfuse(f"prepare {NEW}", status=130)
    assert top().items() <= before.items() and top().keys() >= PROVENANCE
    avfuse(CHECK, status=1)
    avfuse(f"prepare {then}")
    assert published(OUT / "earlier/1") == before and top().keys() == PROVENANCE


def test_a_run_that_is_overtaken_publishes_nothing(before, avfuse, monkeypatch):
    reach = Batch._reach

    def overtaken(batch, stage):
        reach(batch, stage)
        if stage == "train":
            Outputs(batch.store).claim("another", {}, {}, (), print)

    monkeypatch.setattr(Batch, "_reach", overtaken)
    assert "taken it over" in avfuse(f"train {NEW}", status=1).stderr
    assert not (OUT / "models").exists()


def test_an_out_with_no_record_of_its_experiment_is_checked_and_moved_whole(before, avfuse):
    (OUT / ".avfuse/experiment.json").unlink()
    avfuse(CHECK)
    avfuse("prepare toy.yaml")
    assert published(OUT / "earlier/1") == before


def test_export_after_an_upgrade_takes_the_published_model(toy, avfuse, monkeypatch):
    avfuse("prepare toy.yaml")
    avfuse("export out/toy --split 2 --to before")
    for module in ("tasks", "worker", "runner"):
        monkeypatch.setattr(f"avfuse.pipeline.engine.{module}.step_code", lambda *_, **__: "newer")
    monkeypatch.setattr("avfuse.pipeline.engine.backends.usable_cores", lambda: 1)
    avfuse("export out/toy --split 2 --to after")
    assert published(toy / "after") == published(toy / "before")
    write_rows("list.csv", [row for row in read_rows("list.csv") if row["id"] != "ben0"])
    assert "has changed" in avfuse("export out/toy --split 2 --to other", status=1).stderr


def test_a_final_model_stays_until_another_needs_its_place(toy, avfuse):
    avfuse("train toy.yaml --set splits=all")
    final, recipe = published(OUT / "models/all"), (OUT / "resolved-recipe.yaml").read_bytes()
    Path("sweep.yaml").write_text("include: toy.yaml\nsplits: all\nsweep: {model.states: [3, 4]}")
    for line in ("sweep.yaml --out out/toy", "toy.yaml", "toy.yaml --set splits=all --set methods=audio"):
        avfuse(f"train {line}")
        assert published(OUT / "models/all") == final
        assert len(list(OUT.glob("models/sweep*/all/model.json"))) == 2
    avfuse("train toy.yaml --set splits=all --set model.states=4")
    assert published(OUT / "models/all") != final == published(OUT / "earlier/2/models/all")
    assert (OUT / "earlier/2/resolved-recipe.yaml").read_bytes() == recipe


@pytest.mark.parametrize(
    "mishap",
    [
        lambda: Path("ben0.mkv").unlink(),
        lambda: Path("ben0.lab").unlink(),
        lambda: Path("ben0.mkv").write_bytes(b""),
        lambda: write_rows("list.csv", read_rows("list.csv")[:-1]),
    ],
)
def test_clean_frees_nothing_while_the_corpus_is_not_whole(toy, avfuse, mishap):
    results = cached()
    mishap()
    avfuse("clean toy.yaml", status=1)
    assert cached() == results


@pytest.mark.parametrize("line", ["demo --out out/toy", "toy.yaml --set model.states=100"])
def test_clean_frees_nothing_for_a_recipe_that_has_not_run(toy, avfuse, line):
    results = cached()
    assert "nothing is freed" in avfuse(f"clean {line}", status=1).stderr and cached() == results


@pytest.mark.parametrize("number", [errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP])
def test_a_file_system_without_locks_is_an_error(toy, avfuse, monkeypatch, number):
    def flock(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(fcntl, "flock", flock)
    assert "gives no locks" in avfuse("run toy.yaml --out new", status=1).stderr


@pytest.mark.parametrize("named", ["out/toy/models/1", "link"])
def test_a_trained_model_in_out_stays_while_it_is_read(before, avfuse, scored, named):
    Path("link").symlink_to("out/toy/models/1")
    model = published(OUT / "models/1")
    for more in ("", "--set methods=audio"):
        scored(f"--set trained={named} {more}")
        assert published(OUT / "models/1") == model and not (OUT / "models/2").exists()
    assert {row["split"] for row in read_rows(OUT / "results.csv")} == {"test", "mean"}
    avfuse(f"prepare {NEW}")
    assert published(OUT / "earlier/1") == before and not (OUT / "models").exists()


def test_a_trained_model_in_the_very_folder_of_the_new_one_is_left_as_it_is(before, avfuse, scored):
    scored("--set trained=out/toy/models/1")
    (OUT / "models/test/notes.txt").write_text("mine")
    model, results = published(OUT / "models/test"), read_rows(OUT / "results.csv")
    scored("--set trained=out/toy/models/test --set methods=audio")
    assert published(OUT / "models/test") == model
    assert read_rows(OUT / "results.csv") == [row for row in results if row["method"] == "audio"]
    avfuse("inspect out/toy anna0")


@pytest.mark.parametrize(
    "setting",
    ["corpus.labels=out/toy/hypotheses/1/references.mlf", "decode.network=out/toy/models/1/network.slf"],
)
def test_a_run_that_would_replace_its_own_input_is_refused_before_anything_moves(before, avfuse, setting):
    write_rows("list.csv", read_rows("list.csv")[:8], without=["labels"])
    refused = avfuse(f"run toy.yaml --set splits=utterance --set {setting}", status=2)
    assert "the recipe reads this" in refused.stderr
    assert published(OUT) == before
