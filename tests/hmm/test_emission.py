"""Emission scores against scipy's densities, and what is derived from them."""

import numpy as np
import pytest
from hmm_toy import exact_scores, random_models, random_streams
from scipy.special import softmax
from scipy.stats import entropy

from avfuse.hmm.model.state_table import StateTable


@pytest.mark.parametrize("sizes", [(1,), (4,), (1, 2, 3), (1, 40)])
@pytest.mark.parametrize("frames", [1, 7, 2500])
def test_scores_are_the_log_densities(sizes, frames):
    models, streams = random_models(sizes=sizes, spread=3), random_streams(frames, spread=3)
    np.testing.assert_allclose(StateTable(models).scores(streams), exact_scores(models, streams), atol=2e-4)


def test_tiny_variances_far_from_the_origin_stay_exact():
    models, streams = random_models(), random_streams(20)
    for state in models.states():
        for gaussian in state.mixtures[0].gaussians:
            gaussian.mean.values = 1000 + 30 * gaussian.mean.values
            gaussian.variance.values = 1e-4 * gaussian.variance.values
    streams[0] = np.float32(models.states()[0].mixtures[0].gaussians[0].mean.values + 0.01 * streams[0])
    np.testing.assert_allclose(StateTable(models).scores(streams), exact_scores(models, streams), atol=2e-4)


def test_a_component_without_weight_does_not_count():
    models, streams = random_models(sizes=(2,)), random_streams(9)
    mixture = models.states()[1].mixtures[0]
    mixture.weights = np.array([1.0, 0.0])
    scores = StateTable(models).scores(streams)
    mixture.weights, mixture.gaussians = np.ones(1), mixture.gaussians[:1]
    np.testing.assert_allclose(scores, exact_scores(models, streams), atol=2e-4)


@pytest.mark.parametrize("spread", [1, 12])
def test_the_scores_hold_each_streams_posterior_and_entropy(spread):
    models, streams = random_models(spread=spread), random_streams(50, spread=spread)
    scored = StateTable(models).stream_scores(streams)
    scores = scored.stacked.astype(np.float64)
    peaks = np.take_along_axis(scored.peaks, scores.argmax(axis=2), axis=1)
    np.testing.assert_allclose(scored.shortfall, peaks - scores.max(axis=2), rtol=1e-6)
    np.testing.assert_allclose(scored.posterior(0.25), softmax(scores / 4, axis=2), atol=1e-6)
    np.testing.assert_allclose(scored.posterior(), softmax(scores, axis=2), atol=1e-6)
    np.testing.assert_allclose(scored.entropy, entropy(softmax(scores, axis=2), base=2, axis=2).T, atol=1e-5)
    assert (scores <= scored.peaks[:, None] + 1e-4).all()


def test_exponents_may_change_with_every_frame():
    scored = StateTable(random_models()).stream_scores(random_streams(8))
    exponents = np.random.default_rng(0).random((8, 2))
    expected = exponents[:, :1] * scored.stacked[0] + exponents[:, 1:] * scored.stacked[1]
    np.testing.assert_allclose(scored.weighted(exponents), expected, rtol=1e-6)


def test_some_states_score_as_they_do_among_all():
    table, streams = StateTable(random_models()), random_streams(9)
    states = np.array([4, 1, 2] * 15, np.int32)
    fused = table.fused(table.expand(streams), (0.25, 2.0), states)
    np.testing.assert_allclose(fused, np.tensordot([0.25, 2], table.scores(streams), 1)[:, states], rtol=1e-6)
