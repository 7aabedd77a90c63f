"""Work that conditions and splits share."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from toy_corpus import published, read_rows, write_rows

from avfuse.corpus.splits import held_out, in_pairs, make_splits
from avfuse.corpus.utterances import Utterance
from avfuse.pipeline.data import archives
from avfuse.pipeline.engine import runner
from avfuse.recogniser.decoder import Decoder

CONDITIONS = "--split 1 --set 'conditions=[{noise: white, snr: [5, -5]}, {video: [freeze, occlude]}]'"
FAILING = """
from avfuse.api import degradation

@degradation("failing", strikes="audio")
def failing(sound):
    raise ValueError("on purpose")
"""


def test_conditions_together_score_each_signal_once_and_give_the_same_bytes(toy, avfuse, monkeypatch):
    scored, score = Counter(), Decoder.scores_of
    monkeypatch.setattr(
        Decoder, "scores_of", lambda self, made, *rest: scored.update([*made]) or score(self, made, *rest)
    )
    avfuse(f"decode toy.yaml {CONDITIONS}")
    together, files = dict(scored), published(Path("out/toy"))
    for result in Path("out/toy/.avfuse/cache").glob("decode_methods-*"):
        result.rename(result.name)
    scored.clear()
    monkeypatch.setattr(runner, "LARGEST_GROUP", 1)
    avfuse(f"decode toy.yaml {CONDITIONS}")
    assert published(Path("out/toy")) == files
    assert together == {stream: count * 3 / 4 for stream, count in scored.items()} != {}


def test_corpora_with_the_same_ids_share_nothing(toy, avfuse):
    rows = read_rows("list.csv")[:8]
    write_rows("one.csv", rows)
    write_rows("other.csv", [row | {"id": other["id"]} for row, other in zip(rows, rows[::-1], strict=True)])
    Path("both.yaml").write_text(
        "include: custom\ntrained: out/toy/models/1\nsweep: {corpus.path: [one.csv, other.csv]}"
    )
    avfuse("run both.yaml --out both")
    assert {row["accuracy"] for row in read_rows("both/results.csv") if row["method"] == "audio"} == {
        "100.00"
    }


def test_a_condition_that_fails_stops_no_other(toy, avfuse):
    Path("failing.py").write_text(FAILING)
    line = "decode toy.yaml --split 1 --plugin failing.py --set 'conditions=[{{noise: white, snr: 3}}{}]'"
    assert "split 1, failing" in avfuse(line.format(", failing"), status=1).stderr
    assert "decode:" not in avfuse(line.format("")).stderr


@pytest.mark.parametrize("turns", [1, 2, 3, 5])
def test_splits_hold_out_parts_in_pairs(turns):
    utterances = [Utterance(f"{n:02}", f"speaker {n % 12:02}", {}, (), "") for n in range(36)]
    splits = make_splits(utterances, "speaker", 6)
    chosen = [in_pairs(held_out(split.train, 5), own)[:turns] for own, split in enumerate(splits)]
    needed = Counter(tuple(u.id for u in part.train) for parts in chosen for part in parts)
    assert list(needed.values()) == [2] * 3 * turns


def test_what_memory_does_not_hold_comes_back_from_the_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "HELD_IN_MEMORY", 100)
    given = {name: np.random.default_rng(0).random((at + 3, 2)) for at, name in enumerate("dcbae")}
    read = archives.Scratch(tmp_path)(given.items())
    assert list(archives.Archive(tmp_path.iterdir())) == list("bae")
    np.testing.assert_equal({name: read(name) for name in given}, given)
