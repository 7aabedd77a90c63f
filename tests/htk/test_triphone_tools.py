"""Tying by HHEd, and HVite's contexts and alternatives, on models where the right answer is plain."""

from itertools import product
from pathlib import Path

import numpy as np
import pytest
from htk_toy import LEVELS, SENTENCES, chain, every_path, state, toy_models, write_frames, write_task

from avfuse.hmm.model.parameters import ModelSet
from avfuse.htk.formats.labels import alternatives, read_labels
from avfuse.htk.formats.model_lists import read_model_list
from avfuse.htk.formats.models import read_mmf, write_mmf

# What stands before "a" decides its state.
LEVELS_OF_A = {"m-a+t": 0.0, "n-a+t": 0.2, "m-a+k": 0.1, "t-a+k": 9.0, "k-a+m": 9.3}


def write_triphones(levels):
    hmms = {name: chain(name, [state(level, (3,))]) for name, level in levels.items()}
    for hmm in hmms.values():
        hmm.transitions = next(iter(hmms.values())).transitions
    write_mmf(Path("models.mmf"), ModelSet((3,), hmms))
    Path("list").write_text("".join(f"{name}\n" for name in hmms))
    Path("stats").write_text("".join(f'{at} "{name}" 10 100.0\n' for at, name in enumerate(hmms, start=1)))


def edit(run, script, models="models.mmf", listed="list"):
    Path("script").write_text(script)
    run(f"HHEd -H {models} -w edited.mmf script {listed}")
    return read_mmf(Path("edited.mmf")).models


def test_a_tree_pools_its_leaves_and_serves_unseen_contexts(run):
    write_triphones(LEVELS_OF_A)
    Path("full").write_text("\n".join([*LEVELS_OF_A, "n-a+m", ""]))
    script = 'RO 50 stats\nQS "nasal" {m-*,n-*}\nQS "k" {*+k}\nTB 50 a_ {*-a+*.state[2]}\n'
    script += "AU full\nCO tied\nST trees\n"
    models, tied = edit(run, script), read_model_list(Path("tied"))
    assert len(models) == 2 and tied["n-a+m"] == tied["m-a+k"] != tied["t-a+k"]
    nasal = models[tied["m-a+t"]].states[0].mixtures[0].gaussians[0]
    assert nasal.mean.values == pytest.approx(0.1, abs=1e-5)
    assert nasal.variance.values == pytest.approx(4 + np.var([0, 0.1, 0.2]), abs=1e-4)

    Path("more").write_text("t-a+t\n")
    later = edit(run, "LT trees\nAU more\n", "edited.mmf", "tied")
    assert later["t-a+t"].states[0].name == models[tied["t-a+k"]].states[0].name


@pytest.mark.parametrize(
    ("command", "count"), [("NC 2", 2), ("TC 1.0", 2), ("TC 0.12", 3), ("RO 250 stats\nNC 2", 1)]
)
def test_clustering_joins_the_nearest(command, count, run):
    write_triphones(LEVELS_OF_A)
    models = edit(run, command + " a_ {*.state[2]}\n")
    assert len({hmm.states[0] for hmm in models.values()}) == count
    assert models["m-a+t"].states[0] is models["n-a+t"].states[0]


def test_merging_components_undoes_a_split_but_for_its_spread(run):
    write_triphones({"a": 1.0})
    (gaussian,) = (
        edit(run, "MU 2 {a.state[2].mix}\nMD 1 {a.state[2].mix}\n")["a"].states[0].mixtures[0].gaussians
    )
    assert (gaussian.mean.values[0], gaussian.variance.values[0]) == pytest.approx((1, 4 * (1 + 0.2**2)))


def test_splitting_streams_keeps_the_densities(run):
    write_triphones({"a": 1.0})
    mixtures = edit(run, "SU 2 2 1\n")["a"].states[0].mixtures
    assert [mixture.gaussians[0].mean.values.tolist() for mixture in mixtures] == [[1, 1], [1]]


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ("", "sil a b b sil"),
        ("FORCECXTEXP=T", "sil a+b a-b b sil"),
        ("FORCECXTEXP=T\nALLOWXWRDEXP=T", "sil sil-a+b a-b+b b-b+sil sil"),
    ],
)
def test_contexts_within_and_across_words(config, expected, run):
    contexts = ("", "a", "b", "sil")
    names = [f"{x}-{c}+{y}".strip("-+") for x, c, y in product(contexts, "ab", contexts)]
    write_triphones(dict.fromkeys(["sil", *names], 0.0))
    write_frames("u.htk", np.zeros((9, 3)))
    Path("dict").write_text("AB a b\nB b\nSIL sil\n")
    Path("u.lab").write_text("AB\nB\n")
    Path("config").write_text(config + "\n")
    run("HVite -C config -a -m -b SIL -H models.mmf dict list u.htk")
    assert " ".join(label.name for label in read_labels(Path("u.rec"))) == expected


@pytest.fixture
def utterances(run):
    utterances = write_task()
    run("HParse loop.gram net")
    return utterances


def test_n_best_lists_against_every_sentence(utterances, run):
    models, scores = toy_models().models, {}
    for words in (words for length in (1, 2, 3) for words in product(LEVELS, repeat=length)):
        scores[words] = np.log(max(p for _, p in every_path([models[word] for word in words], utterances[5])))
    run("HVite -n 8 3 -w net -H models.mmf dict list u5.htk")
    lists = alternatives(read_labels(Path("u5.rec")))
    best = sorted(scores, key=scores.get, reverse=True)[:3]
    assert [tuple(label.name for label in labels) for labels in lists] == best
    assert [sum(label.score for label in labels) for labels in lists] == pytest.approx(
        [scores[words] for words in best], abs=1e-3
    )


def test_a_lattice_gives_the_same_result_again(utterances, run):
    run("HVite -n 2 -z lat -p -3 -w net -H models.mmf dict list u2.htk")
    first = Path("u2.rec").read_text()
    assert "wdpenalty=-3.00" in Path("u2.lat").read_text()
    run("HVite -p -3 -w -X lat -H models.mmf dict list u2.htk")
    assert Path("u2.rec").read_text() == first
    assert "".join(label.name for label in read_labels(Path("u2.rec"))) == SENTENCES[2]


def test_forceout_gives_the_words_that_ended(utterances, run):
    Path("long.gram").write_text("( a b " + "a " * 8 + ")\n")
    Path("config").write_text("FORCEOUT = T\n")
    run("HParse long.gram long")
    run("HVite -C config -w long -H models.mmf dict list u0.htk")
    assert [label[:3] for label in read_labels(Path("u0.rec"))] == [("a", 0, 600_000)]
