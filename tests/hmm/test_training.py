"""Baum-Welch on data drawn from known models."""

import numpy as np
import pytest
from hmm_toy import GRAPHS, LEXICON, random_models, random_streams

from avfuse.base.errors import AvfuseError
from avfuse.base.moments import mean_and_variance
from avfuse.hmm.model.parameters import ModelSet
from avfuse.hmm.model.state_table import StateTable
from avfuse.hmm.model.topology import flat_models
from avfuse.hmm.search.graph import whole_words
from avfuse.hmm.search.network import compile_network
from avfuse.hmm.training.baum_welch import (
    Schedule,
    Subsets,
    TrainingUtterance,
    Transcripts,
    baum_welch,
    start_from_labels,
)
from avfuse.hmm.training.smoothing import Smoothing
from avfuse.hmm.training.statistics import Statistics, accumulate

# Each state's mean in the two streams. Every state lasts four frames on average.
MEANS = {"up": [(-4, 2), (0, 6)], "down": [(4, -2), (8, -6)], "sil": [(-9, 0)]}
DEVIATIONS = (1.0, 0.5)
STAY = 0.75


def draw(count):
    random = np.random.default_rng(0)
    examples = []
    for number in range(count):
        words = tuple(random.choice(["up", "down"], 3).tolist())
        means = np.array([mean for word in ("sil", *words, "sil") for mean in MEANS[word]], float)
        frames = means.repeat(random.geometric(1 - STAY, len(means)), axis=0)
        frames = np.float32(frames + DEVIATIONS * random.standard_normal(frames.shape))
        examples.append(TrainingUtterance(f"u{number}", words, [frames[:, :1], frames[:, 1:]]))
    return examples


def trained(examples, exponents, schedule, unheard=()):
    moments = [mean_and_variance(example.streams[s] for example in examples) for s in range(len(exponents))]
    states = {name: len(means) for name, means in MEANS.items()} | dict.fromkeys(unheard, 2)
    models = flat_models(states, moments, 0.001)
    silence = StateTable(models).states[models.models["sil"].states[0]]
    start_from_labels(models, (([s[:1] for s in e.streams], np.array([silence])) for e in examples))
    transcripts = Transcripts(whole_words(states), "sil")
    return models, baum_welch(models, lambda: examples, transcripts, exponents, schedule)


def parameters(models, stream):
    gaussians = [gaussian for state in models.states() for gaussian in state.mixtures[stream].gaussians]
    return np.array([(gaussian.mean.values[0], gaussian.variance.values[0]) for gaussian in gaussians])


def test_known_parameters_are_recovered():
    models, _ = trained(draw(300), (1, 1), Schedule(15))
    true_means = np.concatenate(list(MEANS.values()))
    for stream, deviation in enumerate(DEVIATIONS):
        means, variances = parameters(models, stream).T
        np.testing.assert_allclose(means, true_means[:, stream], atol=0.1)
        np.testing.assert_allclose(variances, deviation**2, rtol=0.12)
    np.testing.assert_allclose(np.diag(models.models["up"].transitions.values)[1:3], STAY, atol=0.03)


@pytest.mark.parametrize("exponents", [(1, 1), (0.7, 0.3), (0.05, 0), (2, 0.5)])
def test_the_weighted_likelihood_never_falls(exponents):
    _, history = trained(draw(30), exponents, Schedule(8, components=4, passes_per_split=5))
    assert [step.components for step in history] == [1] * 8 + [2] * 5 + [4] * 5
    for size in (1, 2, 4):
        rises = np.diff([step.log_likelihood for step in history if step.components == size])
        assert rises.min() > -1e-5
        assert rises.sum() > 0


def test_a_stream_with_exponent_two_counts_as_two_streams():
    models, streams = random_models(), random_streams(30)

    def gathered(models, streams, exponents):
        table = StateTable(models)
        statistics, network = Statistics.empty(table), compile_network(GRAPHS["loop"], LEXICON, table)
        return accumulate(statistics, table, network, streams, exponents), statistics.moments[1]

    plain, doubled = gathered(models, streams, (1, 1)), gathered(models, streams, (2, 1))
    for state in models.states():
        state.mixtures.append(state.mixtures[0])
    twice = gathered(ModelSet((2, 3, 2), models.models), [*streams, streams[0]], (1, 1, 1))
    assert doubled[0] == pytest.approx(twice[0], rel=1e-6)
    np.testing.assert_allclose(doubled[1], twice[1], atol=1e-4)
    assert np.abs(doubled[1] - plain[1]).max() > 0.1


def test_a_stream_with_exponent_zero_is_trained_but_has_no_say():
    examples = draw(30)
    both, _ = trained(examples, (1, 0), Schedule(10))
    alone, _ = trained(
        [example._replace(streams=example.streams[:1]) for example in examples], (1,), Schedule(10)
    )
    np.testing.assert_allclose(parameters(both, 0), parameters(alone, 0), atol=1e-6)
    assert np.ptp(parameters(both, 1)[:, 0]) > 10


def test_states_without_data_stay_usable():
    examples = draw(1)
    models, _ = trained(examples, (1, 1), Schedule(3, components=8, passes_per_split=3), unheard=["never"])
    assert np.isfinite(StateTable(models).scores(examples[0].streams)).all()
    for hmm in models.hmms():
        np.testing.assert_allclose(hmm.transitions.values[:-1].sum(axis=1), 1)
        for mixture in (mixture for state in hmm.states for mixture in state.mixtures):
            assert mixture.weights.min() > 0
            assert mixture.weights.sum() == pytest.approx(1)


def test_an_utterance_that_is_too_short_is_named():
    examples = draw(5)
    examples[3] = examples[3]._replace(streams=[frames[:2] for frames in examples[3].streams])
    with pytest.raises(AvfuseError, match=r"u3: no path .* its 2 frames"):
        trained(examples, (1, 1), Schedule(1))


def test_smoothing_is_the_mean_of_own_and_common_variance_by_their_frames():
    random = np.random.default_rng(0)
    frames = [random.normal(0, deviation, (count, 1)) for deviation, count in ((1, 10), (3, 10), (2, 5000))]
    models = flat_models({"word": 3}, [(np.zeros(1), np.ones(1))], 1e-6)
    labelled = [([piece], np.full(len(piece), state)) for state, piece in enumerate(frames)]
    start_from_labels(models, labelled, Smoothing(variances=30))
    own, counts = np.array([piece.var() for piece in frames]), np.array([10, 10, 5000])
    common = np.average(own, weights=counts / (counts + 30))
    found = [state.mixtures[0].gaussians[0].variance.values[0] for state in models.states()]
    np.testing.assert_allclose(found, (counts * own + 30 * common) / (counts + 30), rtol=1e-4)


def test_a_state_gets_as_many_components_as_it_has_frames_for():
    """Few examples of "down" are kept. A state has four frames in each example of its word."""
    examples = draw(400)
    examples = [each for at, each in enumerate(examples) if "down" not in each.words or at % 40 == 0]
    frames = {word: 4 * sum(each.words.count(word) for each in examples) for word in ("up", "down")}
    models, history = trained(examples, [1, 1], Schedule(12, 32, 1, frames["up"] / 4))
    sizes = {word: {len(s.mixtures[1].gaussians) for s in models.models[word].states} for word in frames}
    assert sizes["up"] <= {3, 4} and sizes["down"] == {1} and history[-1].components == 4


def test_subsets_that_are_like_the_whole_train_as_it_does():
    examples, transcripts = draw(40), Transcripts(whole_words(MEANS), "sil")
    whole, halves = (trained(examples, [1, 1], Schedule(3))[0] for _ in range(2))
    for models, subsets in ((whole, None), (halves, Subsets(lambda _: examples, 0.5))):
        schedule = Schedule(3, 2, 2)
        baum_welch(
            models, lambda: 2 * examples, transcripts, [1, 1], schedule, np.inf, Smoothing(50), subsets
        )
    np.testing.assert_allclose(*(StateTable(m).streams[0].coefficients for m in (whole, halves)), rtol=1e-4)
