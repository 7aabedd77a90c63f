"""The tools on a toy task, where the right answer is known."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from htk_toy import SENTENCES, chain, every_path, gaussian, state, toy_models, write_frames, write_task

from avfuse.cli.htk import TOOLS
from avfuse.hmm.model.parameters import Mixture, ModelSet, State
from avfuse.htk.formats.labels import read_labels, read_mlf
from avfuse.htk.formats.models import read_mmf, write_mmf
from avfuse.htk.formats.parameters import read_parameters

HVITE = "HVite -S all.scp -H models.mmf -l * -i out/rec.mlf"


@pytest.fixture(autouse=True)
def utterances(run):
    utterances = write_task()
    run("HParse loop.gram net")
    return utterances


def recognised():
    return ["".join(label.name for label in labels) for _, labels in read_mlf(Path("out/rec.mlf")).entries]


def edited(run, script):
    Path("script").write_text(script)
    run("HHEd -H models.mmf -M out script list")
    return read_mmf(Path("out/models.mmf")).models


@pytest.mark.parametrize("tool", TOOLS)
def test_every_tool_takes_the_standard_options(tool, run):
    assert run(tool).stdout.startswith(f"Usage: avfuse htk {tool} [flags] ")
    Path("config").write_text("numceps = 9\n")
    options = "-A -C config -D -T 1 -V -H models.mmf -M out -I words.mlf -L . -X lab"
    echo, version, *table = run(f"{tool} {options}").stdout.splitlines()
    assert (echo, version.split()[:3]) == (f"{tool} {options} ", [tool, "of", "avfuse"])
    assert ["NUMCEPS", "9"] in [line.split() for line in table]


def test_the_command_runs_as_a_process_and_writes_to_a_device():
    program = Path(sys.executable).with_name("avfuse")
    printed = subprocess.check_output([program, "htk", "HParse", "loop.gram", "/dev/stdout"], text=True)
    assert printed == Path("net").read_text()


def test_recognising_and_scoring(run):
    run(f"{HVITE} -w net dict list")
    assert recognised() == SENTENCES
    result = run("HResults -I words.mlf list out/rec.mlf")
    assert "WORD: %Corr=100.00, Acc=100.00 [H=13, D=0, S=0, I=0, N=13]" in result.stdout
    assert not result.stderr


def test_scores_at_every_level_add_up_to_the_best_path(utterances, run):
    best = np.log(max(probability for _, probability in every_path(toy_models().hmms(), utterances[0])))
    for flags, count, expected in [("", 2, best - 14), ("-m", 2, best), ("-f", 4, best)]:
        run(f"HVite -a {flags} -p -7 -I words.mlf -H models.mmf -l out dict list u0.htk")
        labels = read_labels(Path("out/u0.rec"))
        assert [label.end for label in labels] == [1_200_000 * (at + 1) // count for at in range(count)]
        assert sum(label.score for label in labels) == pytest.approx(expected, abs=1e-3)


def test_an_utterance_without_a_path_is_named(run):
    write_frames("u1.htk", np.zeros((1, 3)))
    assert "u1.htk: left out, as no path" in run(f"{HVITE} -w net dict list").stderr
    assert recognised() == SENTENCES[:1] + SENTENCES[2:]
    assert "no hypothesis: u1." in run("HResults -I words.mlf list out/rec.mlf").stderr


def test_each_utterance_may_have_its_own_network(run):
    Path("loop.gram").write_text("( b b )")
    run("HParse loop.gram htk/u0.lat")
    run("HVite -w -L htk -H models.mmf -i out/rec.mlf dict list u0.htk")
    assert recognised() == ["bb"]


def test_phones_take_their_contexts_within_a_word(run):
    Path("triphones").write_text("a+b a\na-b b\n")
    Path("dict").write_text("a a b\n")
    Path("u0.lab").write_text("a\n")
    run("HVite -a -m -H models.mmf -i out/rec.mlf dict triphones u0.htk")
    assert recognised() == ["ab"]


@pytest.mark.parametrize(("setting", "expected"), [("F", b"\\303\\251"), ("T", "é".encode())])
def test_output_symbols_are_escaped_unless_asked_not_to(setting, expected, run):
    Path("dict").write_text("a [é] a\nb [] b\n", encoding="utf-8")
    Path("config").write_text(f"NONUMESCAPES = {setting}\n")
    run("HVite -C config -w net -o ST -H models.mmf dict list u0.htk")
    assert Path("u0.rec").read_bytes() == expected + b"\n"


def test_stream_weights_decide_which_stream_is_believed(utterances, run):
    write_frames("u0.htk", np.hstack([utterances[0][:, :2], utterances[1][:, 2:]]))
    for script, expected in [("SW 2 0", "ab"), ("SW 1 0.1 SW 2 1 {*.state[2-3]}", "ba")]:
        edited(run, script)
        run("HVite -w net -H out/models.mmf -i out/rec.mlf dict list u0.htk")
        assert recognised() == [expected]


def test_ties_take_the_mean_the_largest_variance_and_the_broadest_state(run):
    models = toy_models()
    models.models["b"].states[0].mixtures[0].gaussians[0].variance.values = np.array([1.0, 9.0])
    models.models["b"].states[1].mixtures[1].gaussians[0].variance.values = np.array([5.0])
    write_mmf(Path("models.mmf"), models)
    a, b = edited(
        run, "TI u {*.state[2].mix[1].mean} TI v {*.state[2].mix[1].cov} TI s {*.state[3]}"
    ).values()
    first, second = (hmm.states[0].mixtures[0].gaussians[0] for hmm in (a, b))
    assert (first.mean, first.variance, a.states[1]) == (second.mean, second.variance, b.states[1])
    assert (first.mean.values.tolist(), first.variance.values.tolist()) == ([-2, -2], [4, 9])
    assert a.states[1].mixtures[0].gaussians[0].mean.values.tolist() == [6, 6]


def test_a_new_transition_scales_the_others(run):
    matrix = edited(run, "AT 2 4 0.2 {a.transP} RT 3 3 {a.transP}")["a"].transitions.values
    np.testing.assert_allclose(matrix[1:3], [[0, 0.4, 0.4, 0.2], [0, 0, 0, 1]])


def test_mixing_up_refills_defunct_places_and_spares_collapsed_components(run):
    parts = [gaussian(level, variance, width=3) for level, variance in [(1, 1e-9), (2, 1), (3, 1)]]
    others = chain("b", [state(0, (3,)) for _ in range(30)])
    mixture = Mixture(np.array([0.8, 0, 0.2]), parts)
    write_mmf(Path("models.mmf"), ModelSet((3,), {"a": chain("a", [State([mixture])]), "b": others}))
    (grown,) = edited(run, "MU 3 {a.state[2].mix}")["a"].states[0].mixtures
    np.testing.assert_allclose(grown.weights, [0.8, 0.1, 0.1])
    np.testing.assert_allclose([part.mean.values[0] for part in grown.gaussians], [1, 2.8, 3.2])


def test_clones_share_only_macros_and_compacting_merges_those_that_share_all(run):
    Path("triphones").write_text("a+b\nb-a\na-b\nb+a\n")
    models = edited(
        run, "TI t {*.transP} CL triphones TI x {(a+b,b-a).state[2]} TI y {(a+b,b-a).state[3]} CO tied"
    )
    assert sorted(Path("tied").read_text().splitlines()) == ["a+b", "a-b", "b+a", "b-a a+b"]
    assert sorted(models) == ["a+b", "a-b", "b+a"]
    assert models["a-b"].transitions is models["b+a"].transitions
    assert models["a-b"].states[0] is not models["b+a"].states[0]


def test_an_item_list_that_matches_nothing_is_reported(run):
    Path("script").write_text("\nMU 2 {c.state[2].mix}")
    assert (
        "script, line 2: the item list matches nothing" in run("HHEd -H models.mmf -M out script list").stderr
    )


def test_kinds_are_converted_on_loading(run):
    ramp = np.arange(12.0)[:, None] * [1, 2]
    write_frames("ramp.htk", ramp, "MFCC_E")
    Path("config").write_text("TARGETKIND = MFCC_E_D_A_N_Z\n")
    Path("pairs.scp").write_text("ramp.htk out/ramp.htk\n")
    run("HCopy -C config -S pairs.scp")
    frames, _, kind = read_parameters(Path("out/ramp.htk"))
    assert str(kind) == "MFCC_E_D_N_A_K_Z"
    np.testing.assert_allclose(frames[5], [5 - 5.5, 1, 2, 0, 0], atol=1e-6)


@pytest.mark.parametrize("method", ["audio", "video", "plane", "mwsp", "agreement --calibrate all.scp"])
def test_hvite_decodes_with_a_fusion_method(run, method):
    run(f"{HVITE} -p -1 --weighting {method} -w net dict list")
    assert [recognised()[at] for at in (0, 1, 4)] == ["ab", "ba", "aba"]


@pytest.mark.parametrize("labels", ["", "-I words.mlf"])
def test_agreement_saves_hvite_from_a_broken_stream(run, utterances, labels):
    write_frames("bad.htk", utterances[4] * [0, 0, 1] + [40, 40, 0])
    line = f"HVite -H models.mmf -l * -i out/rec.mlf {labels} -p -5 -w net"
    run(f"{line} dict list bad.htk")
    assert recognised() != ["aba"]
    run(f"{line} --weighting agreement --calibrate all.scp dict list bad.htk")
    assert recognised() == ["aba"]
    assert "--calibrate" in run(f"{line} --weighting agreement dict list bad.htk", status=2).stderr
