"""HCompV, HInit, HRest and HERest against what they are defined to compute, by sums over every path."""

import re
from pathlib import Path

import numpy as np
import pytest
from htk_toy import (
    chain,
    component_densities,
    every_path,
    gaussian,
    occupancies,
    state,
    toy_models,
    write_frames,
    write_task,
)

from avfuse.hmm.model.parameters import Mixture, ModelSet, Parameter, State
from avfuse.htk.formats.models import read_mmf

HEREST = "HERest -T 1 -I words.mlf -S all.scp -H models.mmf -M out"


def joined(one, part):
    return np.concatenate([getattr(mixture.gaussians[0], part).values for mixture in one.mixtures])


def assert_fits(one, frames, weights=None):
    mean = np.average(frames, axis=0, weights=weights)
    np.testing.assert_allclose(joined(one, "mean"), mean, atol=1e-4)
    variance = np.average((frames - mean) ** 2, axis=0, weights=weights)
    np.testing.assert_allclose(joined(one, "variance"), variance, rtol=1e-3)


def expected_posteriors(models, sentences, utterances):
    found = [
        occupancies([models.models[word] for word in words], frames)
        for words, frames in zip(sentences, utterances, strict=True)
    ]
    return {
        one: np.concatenate(
            [by.get(one, np.zeros(len(u))) for (by, _), u in zip(found, utterances, strict=True)]
        )
        for one in models.states()
    }, sum(total for _, total in found)


def printed_likelihood(result):
    return float(re.search(r"average log prob per frame = (\S+)", result.stdout)[1])


def assert_herest_is_exact(run, models, sentences):
    utterances = write_task(models, sentences, frames_per_state=2)
    result = run(f"{HEREST} -m 1 list")
    posteriors, total = expected_posteriors(models, sentences, utterances)
    frames, trained = np.concatenate(utterances), read_mmf(Path("out/models.mmf"))
    assert printed_likelihood(result) == pytest.approx(total / len(frames), abs=1e-4)
    for name, hmm in models.models.items():
        for old, new in zip(hmm.states, trained.models[name].states, strict=True):
            assert_fits(new, frames, posteriors[old])
    return trained


def test_a_model_repeated_in_an_utterance_is_counted_rightly_with_two_streams(run):
    assert_herest_is_exact(run, toy_models(), ["aab", "aba", "bb"])


def test_tied_states_are_counted_rightly_with_two_streams(run):
    models = toy_models()
    models.models["b"].states[0] = models.models["a"].states[1]
    trained = assert_herest_is_exact(run, models, ["ab", "ba", "ab"])
    assert trained.models["b"].states[0] is trained.models["a"].states[1]


def test_each_user_of_a_shared_component_keeps_its_own_weight(run):
    shared = gaussian(0, 9, width=3)

    def mixed(level, weight):
        return State([Mixture(np.array([weight, 1 - weight]), [shared, gaussian(level, 4, width=3)])])

    hmm = chain("a", [mixed(-6, 0.2), mixed(-2, 0.7)])
    utterances = write_task(ModelSet((3,), {"a": hmm}), ["a"] * 3)
    result = run(f"{HEREST} list")
    found = [occupancies([hmm], frames, (3,)) for frames in utterances]
    frames = np.concatenate(utterances)
    assert printed_likelihood(result) == pytest.approx(
        sum(total for _, total in found) / len(frames), abs=1e-4
    )
    for old, new in zip(hmm.states, read_mmf(Path("out/models.mmf")).models["a"].states, strict=True):
        shares = np.array([component_densities(old.mixtures[0], frame) for frame in frames])
        posterior = np.concatenate([by_state[old] for by_state, _ in found])
        expected = np.average(shares / shares.sum(axis=1, keepdims=True), axis=0, weights=posterior)
        np.testing.assert_allclose(new.mixtures[0].weights, expected, atol=1e-4)


def test_herest_copies_stream_weights_through_and_ignores_them(run):
    models = toy_models()
    for one in models.states():
        one.exponents = Parameter(np.array([1.5, 0.25]))
    trained = assert_herest_is_exact(run, models, ["ab", "ba"])
    assert all(one.exponents.values.tolist() == [1.5, 0.25] for one in trained.states())


def test_herest_leaves_a_model_with_two_examples_and_says_so(run):
    write_task(sentences=["ab", "ab", "a"])
    assert "fewer than 3 examples (-m): b." in run(f"{HEREST} list").stderr
    trained = read_mmf(Path("out/models.mmf")).models
    assert joined(trained["b"].states[0], "variance").tolist() == [4, 4, 4]
    assert joined(trained["a"].states[0], "variance").max() < 3


def test_herest_names_each_utterance_that_it_leaves_out(run):
    write_task()
    write_frames("u1.htk", np.zeros((3, 3)))
    assert "u1.htk: left out, as it has 3 frames and its models need 4" in run(f"{HEREST} list").stderr


@pytest.mark.parametrize(("letters", "changed"), [("m", "mean"), ("v", "variance")])
def test_herest_updates_only_what_it_is_told_to(letters, changed, run):
    write_task()
    run(f"{HEREST} -u {letters} list")
    old, new = toy_models().models["a"], read_mmf(Path("out/models.mmf")).models["a"]
    np.testing.assert_array_equal(new.transitions.values, old.transitions.values)
    for part in ("mean", "variance"):
        assert np.array_equal(joined(new.states[0], part), joined(old.states[0], part)) == (part != changed)


def test_parallel_jobs_give_the_models_of_one_pass(run):
    write_task()
    run(f"{HEREST} list")
    common = "-I words.mlf -H models.mmf -M htk list"
    run(f"HERest -p 1 {common} u0.htk u1.htk")
    run(f"HERest -p 2 {common} u2.htk u3.htk u4.htk u5.htk")
    run(f"HERest -p 0 {common} htk/HER1.acc htk/HER2.acc")
    assert Path("htk/models.mmf").read_bytes() == Path("out/models.mmf").read_bytes()
    refusal = run("HERest -p 0 -H out/models.mmf -M htk list htk/HER1.acc", status=1)
    assert "HER1.acc: these statistics were gathered with other models" in refusal.stderr


@pytest.fixture
def examples(folder):
    """Four examples of the word a, and a flat prototype for it in models.mmf."""
    return write_task(
        ModelSet((2, 1), {"a": chain("a", [state(0), state(0)])}), ["a"] * 4, frames_per_state=4
    )


def test_hcompv_gives_every_state_the_global_moments(examples, run):
    run("HCompV -m -f 0.01 -S all.scp -H models.mmf -M out a")
    for one in read_mmf(Path("out/models.mmf")).states():
        assert_fits(one, np.concatenate(examples))
    floors = [float(value) for value in re.findall(r"\S+e[-+]\d+", Path("out/vFloors").read_text())]
    np.testing.assert_allclose(floors, 0.01 * np.concatenate(examples).var(axis=0), rtol=1e-5)


def test_hinit_begins_with_an_even_split(examples, run):
    run("HInit -i 0 -S all.scp -H models.mmf -M out a")
    first, second = read_mmf(Path("out/models.mmf")).states()
    assert_fits(first, np.concatenate([frames[:4] for frames in examples]))
    assert_fits(second, np.concatenate([frames[4:] for frames in examples]))


def test_hinit_ends_with_the_model_that_its_own_best_paths_give(examples, run):
    examples = [frames[2:] for frames in examples]
    for at, frames in enumerate(examples):
        write_frames(f"u{at}.htk", frames)
    run("HInit -S all.scp -H models.mmf -M out a")
    hmm = read_mmf(Path("out/models.mmf")).models["a"]
    states = [
        one for frames in examples for one in max(every_path([hmm], frames), key=lambda path: path[1])[0]
    ]
    assert states.count(hmm.states[0]) == 2 * len(examples)
    for number, one in enumerate(hmm.states, start=1):
        assert_fits(one, np.concatenate(examples)[[other is one for other in states]])
        assert hmm.transitions.values[number, number + 1] == pytest.approx(len(examples) / states.count(one))


def test_hinit_gives_each_cluster_a_component(run):
    mixture = Mixture(np.full(3, 1 / 3), [gaussian(0, width=3) for _ in range(3)])
    write_task(ModelSet((3,), {"a": chain("a", [State([mixture])])}), ["a"])
    centres = np.repeat([[9, -9, 0], [-9, 9, 0], [0, 0, 20]], [10, 20, 30], axis=0)
    frames = centres + np.random.default_rng(0).normal(size=centres.shape)
    write_frames("u0.htk", frames)
    run("HInit -m 1 -H models.mmf -M out a u0.htk")
    (trained,) = read_mmf(Path("out/models.mmf")).states()[0].mixtures
    for at, own in zip(np.argsort(trained.weights), np.split(frames, [10, 30]), strict=True):
        assert trained.weights[at] == pytest.approx(len(own) / 60, abs=1e-6)
        np.testing.assert_allclose(trained.gaussians[at].mean.values, own.mean(axis=0), atol=1e-4)


def test_one_iteration_of_hrest_is_one_baum_welch_step(examples, run):
    run("HRest -i 1 -S all.scp -H models.mmf -M out a")
    old, new = read_mmf(Path("models.mmf")), read_mmf(Path("out/models.mmf")).models["a"]
    posteriors, _ = expected_posteriors(old, ["a"] * 4, examples)
    for number, one in enumerate(old.states(), start=1):
        assert_fits(new.states[number - 1], np.concatenate(examples), posteriors[one])
        assert new.transitions.values[number, number + 1] == pytest.approx(
            4 / posteriors[one].sum(), abs=1e-5
        )


def test_hrest_raises_the_likelihood_until_it_settles(examples, run):
    printed = run("HRest -T 1 -e 0.01 -S all.scp -H models.mmf -M out a").stdout
    gains = np.diff([float(value) for value in re.findall(r"iter \d+ = +(\S+)", printed)])
    assert len(gains) > 2
    assert gains[:-1].min() >= 0.01 > abs(gains[-1])


def test_a_label_selects_its_segments(examples, run):
    Path("labels").mkdir()
    Path("labels/u0.seg").write_text("0 200000 other\n200000 500000 a\n")
    run("HCompV -m -l a -L labels -X seg -H models.mmf -M out a u0.htk")
    assert_fits(read_mmf(Path("out/models.mmf")).states()[0], examples[0][2:6])
