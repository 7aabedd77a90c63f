"""The method `joint`, from a recipe to `recognize`. It needs the extra `neural`."""

import shutil

import pytest
from toy_corpus import read_rows

pytest.importorskip("torch", reason="needs the extra neural")

from avfuse.api import Recogniser

RECIPE = """
include: [toy.yaml, joint]
fusion: {joint: {epochs: 6, width: 32}}
decode: {confidence: true}
conditions: [clean, {noise: [talker, white], snr: 0}, {noise: burst, snr: 0}, {video: freeze}]
"""
WORDS = ["three", "one", "two"]


@pytest.fixture(scope="module")
def trained(toy_source, tmp_path_factory, avfuse):
    """The toy corpus, with its first split run into out/joint."""
    folder = shutil.copytree(toy_source, tmp_path_factory.mktemp("joint") / "toy")
    (folder / "out/toy").rename(folder / "out/joint")
    (folder / "mine.yaml").write_text(RECIPE)
    avfuse(f"run {folder}/mine.yaml --out {folder}/out/joint --split 1")
    return folder


@pytest.fixture(scope="module")
def recogniser(trained):
    return Recogniser.load(trained / "out/joint/models/1")


def test_a_run_scores_it(trained):
    rows = [row for row in read_rows(trained / "out/joint/results.csv") if row["method"] == "joint"]
    assert len(rows) == 5 and all(float(row["accuracy"]) >= 80 for row in rows)
