"""What earlier releases stored opens whole, and gives what it gave then."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from stored import SAID, summary, write_clips
from toy_corpus import read_rows, write_rows

from avfuse.api import Results
from avfuse.scoring.alignment import count_errors

STORED = Path(__file__).parents[1] / "stored"
# Their calibration is migrated to today's method, which must do no worse.
WITH_ANOTHER_AGREEMENT = ("format-1", "format-2")


@pytest.mark.parametrize(
    "model", sorted(STORED.glob("*/*/model.json")), ids=lambda path: "/".join(path.parts[-3:-1])
)
def test_a_model_gives_the_words_times_and_weights_of_its_release(avfuse, tmp_path, monkeypatch, model):
    monkeypatch.chdir(tmp_path)
    clips = " ".join(f"{name}.mkv" for name in write_clips(tmp_path))
    probe = "--stream 'probe={stem}.npy'" * ("probe" in model.read_text())
    expected = json.loads(model.parent.with_suffix(".expected.json").read_text())
    for method in expected:
        lines = avfuse(
            f"recognize {model.parent} {clips} {probe} --json --method {method}"
        ).stdout.splitlines()
        for (text, numbers), then in zip(map(summary, map(json.loads, lines)), expected[method], strict=True):
            if method.startswith("agreement") and model.parts[-3] in WITH_ANOTHER_AGREEMENT:
                assert (
                    count_errors(SAID, tuple(text.split())).errors
                    <= count_errors(SAID, tuple(then[0].split())).errors
                )
            else:
                assert text == then[0]
                # Earlier releases gave no confidences.
                np.testing.assert_allclose(numbers[: len(then[1])], then[1], atol=0.011)


def test_results_of_format_1_are_read_and_gate(avfuse, tmp_path):
    stored = STORED / "format-1/results.csv"
    shutil.copy(stored, tmp_path)
    rows = Results.load(tmp_path).rows
    assert len(rows) == 16 and (rows[3].method, rows[3].split, rows[3].N) == ("audio", "mean", 60)
    write_rows(tmp_path / "results.csv", [row | {"accuracy": 50} for row in read_rows(stored)])
    assert "audio, clean" in avfuse(f"check {tmp_path} --against {stored}", status=1).stdout


def test_a_resolved_recipe_of_format_1_is_still_a_recipe(toy, scored):
    shutil.copy(STORED / "format-1/resolved-recipe.yaml", toy)
    scored("--out again --split 1", "resolved-recipe.yaml")
    assert {row["noise"] for row in read_rows("again/results.csv")} == {"clean", "babble"}
