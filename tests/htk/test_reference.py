"""Every command line of the reference set gives what HTK 3.4.1 gave."""

import csv
import re
from pathlib import Path

import pytest
from htk_compare import (
    assert_same_features,
    assert_same_labels,
    assert_same_models,
    assert_same_stats,
    sentences,
    undated,
)

from avfuse.htk.formats.slf import read_slf

ROWS = 48
NUMBER = re.compile(r"-?\d+\.\d+(?:e[-+]\d+)?")


@pytest.fixture(scope="module")
def rows(shared):
    with (shared / "htk-reference" / "commands.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert len(rows) == ROWS
    return rows


@pytest.mark.parametrize("number", range(ROWS))
def test_row(number, rows, reference, run):
    # The jobs of a parallel pass leave only accumulators, so any of its rows runs all three.
    row = rows[number]
    together = [other for other in rows if "out/parallel" in other["command"]]
    reference(row["folder"])
    for step in together if row in together else [row]:
        line, _, printed_to = step["command"].partition(" > ")
        result = run(line)
        if printed_to:
            Path(printed_to).write_bytes(result.stdout_bytes)
    assert step["outputs"]
    for output in step["outputs"].split():
        compare(Path(output), Path("expected", *Path(output).parts[1:]), step["command"].split()[0])


def compare(ours, theirs, tool):
    if tool == "HCopy":
        assert_same_features(ours, theirs)
        assert ours.stat().st_size == theirs.stat().st_size
    elif tool == "HList":
        assert ours.read_text() == theirs.read_text()
    elif tool == "HResults":
        assert undated(ours.read_text("utf-8")) == undated(theirs.read_text("utf-8"))
    elif tool == "HParse":
        assert sentences(read_slf(ours), 4) == sentences(read_slf(theirs), 4)
    elif tool == "HVite":
        assert_same_labels(ours, theirs)
        assert NUMBER.sub("", ours.read_text()) == NUMBER.sub("", theirs.read_text())
    elif ours.name == "stats":
        assert_same_stats(ours, theirs)
    else:
        assert_same_models(ours, theirs)


@pytest.mark.parametrize(
    ("name", "line", "expected"),
    [
        ("twostream", "-I words.mlf -H flat/models.mmf", -81.6754),
        ("twostream", "-I words.mlf -H expected/pass1/models.mmf", -74.3884),
        ("twostream", "-I words.mlf -H expected/mixup/models.mmf", -69.2852),
        ("tied", "-I phones.mlf -H expected/tied.mmf", -39.0312),
    ],
)
def test_log_likelihood_per_frame(name, line, expected, reference, run):
    reference(name)
    printed = run(f"HERest -T 1 {line} -S train.scp -M out hmmlist").stdout
    assert float(re.search(r"average log prob per frame = (\S+)", printed)[1]) == pytest.approx(
        expected, abs=2e-4
    )


def test_hresults_names_the_hypotheses_that_it_drops(reference, run):
    reference("scoring")
    missing, empty = run("HResults -I ref.mlf labels hyp.mlf").stderr.splitlines()
    assert missing.endswith("no hypothesis: cat_07.")
    assert empty.endswith("empty: cat_06.rec.")
