"""Scores made only for the band, and the sums of posteriors, against those of whole arrays."""

import numpy as np
import pytest
from hmm_toy import GRAPHS, LEXICON, component_scores, exact_scores, random_models, random_streams
from scipy.special import softmax

from avfuse.hmm.kernels.beams import EDGES, TOKENS
from avfuse.hmm.model.state_table import StateTable
from avfuse.hmm.search.graph import transcript
from avfuse.hmm.search.network import compile_network
from avfuse.hmm.search.viterbi import best_path
from avfuse.hmm.training.statistics import Statistics, add_posteriors


@pytest.mark.parametrize("graph", [*GRAPHS.values(), transcript("abba" * 5)])
@pytest.mark.parametrize(("beam", "rule"), [(np.inf, EDGES), (6, EDGES), (25, TOKENS)])
@pytest.mark.parametrize("cells", [700, 10**6])
def test_a_search_finds_the_same_with_scores_made_on_its_way(graph, beam, rule, cells, monkeypatch):
    monkeypatch.setattr("avfuse.hmm.kernels.recursions.CELLS_IN_A_PIECE", cells)
    table, streams = StateTable(random_models(sizes=(1, 2, 5))), random_streams(99)
    network = compile_network(graph, LEXICON, table)
    exponents = np.random.default_rng(0).uniform(0.1, 0.5, (2, len(table.states)))
    exact = (exponents[:, None] * exact_scores(table.models, streams)).sum(axis=0)
    scoring = table.scorer.scoring(table.expand(streams), exponents, network.states)
    expected, found = (best_path(network, table, scores, beam, rule) for scores in (exact, scoring))
    assert (found is None) == (expected is None)
    if expected:
        assert found.states().tolist() == expected.states().tolist()
        assert found.score == pytest.approx(expected.score, rel=1e-6)


@pytest.mark.parametrize("spread", [1, 300])
def test_posteriors_add_up_in_any_order_and_however_many_a_frame_has(spread):
    table, streams = StateTable(random_models(sizes=(1, 2, 5))), random_streams(37, spread=spread)
    random, count = np.random.default_rng(0), 2000
    frames, states = (random.integers(0, end, count, np.int32) for end in (37, len(table.states)))
    frames[:1500].sort()
    shares, statistics = random.random(count), Statistics.empty(table)
    add_posteriors(
        statistics, table, table.expand([own[::-1] for own in streams]), 36 - frames, states, shares
    )

    occupancy = np.zeros((len(table.states), 37))
    np.add.at(occupancy, (states, frames), shares)
    np.testing.assert_allclose(statistics.state_occupancy(table), occupancy.sum(axis=1), rtol=1e-6)
    for emissions, own, moments in zip(table.streams, streams, statistics.moments, strict=True):
        odds = (softmax(component_scores(mixture, own), axis=0) for mixture in emissions.mixtures)
        weights, centred = np.vstack([*map(np.multiply, occupancy, odds)]), own - emissions.centre
        expected = weights @ np.column_stack([centred**2, centred, np.ones(37)])
        np.testing.assert_allclose(moments, expected, rtol=1e-4, atol=1e-3 * spread**2)
