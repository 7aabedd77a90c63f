"""Product models, word posteriors and the search in pieces, against all paths of tiny models."""

from collections import Counter
from itertools import product

import numpy as np
import pytest

from avfuse.hmm.model.product import Product
from avfuse.hmm.model.state_table import StateTable
from avfuse.hmm.model.topology import flat_models
from avfuse.hmm.search.graph import transcript, whole_words, word_loop
from avfuse.hmm.search.network import compile_network
from avfuse.hmm.search.online import OnlineSearch
from avfuse.hmm.search.viterbi import best_path
from avfuse.hmm.search.word_posteriors import node_posteriors, word_posteriors

LEXICON = whole_words("abc")
STAY, GO = np.log(0.6), np.log(0.4)


def table_of(states, streams=1):
    return StateTable(flat_models(dict.fromkeys("abc", states), [(np.zeros(1), np.ones(1))] * streams, 0.01))


def walks(frames, states):
    """Every way through one left-to-right model."""
    return [
        np.cumsum([0, *steps]) for steps in product((0, 1), repeat=frames - 1) if sum(steps) == states - 1
    ]


@pytest.mark.parametrize("limit", [0, 1, 2])
def test_a_product_model_finds_the_best_pair_of_paths_within_its_limit(limit):
    first, other = np.random.default_rng(limit).normal(0, 3, (2, 7, 9))
    both = Product(table_of(3, 2), limit)
    found = best_path(
        compile_network(transcript("a"), LEXICON, both.table), both.table, both.scores(first, other)
    )
    pairs = [(a, b) for a, b in product(walks(7, 3), repeat=2) if np.abs(a - b).max() <= limit]
    best = max(first[range(7), a].sum() + other[range(7), b].sum() for a, b in pairs)
    assert found.score == pytest.approx(best + 4 * STAY + 3 * GO)


def test_word_posteriors_are_sums_over_all_paths():
    table, scale = table_of(1), 0.5
    scores = np.random.default_rng(0).normal(0, 2, (5, 3)) + 3 * np.eye(3)[[0, 0, 2, 2, 1]]
    network = compile_network(word_loop("abc").weighted(penalty=-1.0), LEXICON, table)
    shares = Counter()
    for words, is_new in product(product(range(3), repeat=5), product((False, True), repeat=4)):
        if all(new or a == b for a, b, new in zip(words, words[1:], is_new, strict=False)):
            total = scores[range(5), words].sum() + sum(GO - 1 if new else STAY for new in is_new)
            shares.update(dict.fromkeys([*enumerate(words), "all"], np.exp(scale * total)))
    spans = best_path(network, table, scores).words()
    expected = [
        np.mean([shares[frame, "abc".index(s.word)] for frame in range(s.start, s.end)]) / shares["all"]
        for s in spans
    ]
    assert len(spans) > 1
    np.testing.assert_allclose(
        word_posteriors(network, node_posteriors(network, table, scores, scale), spans), expected
    )


@pytest.mark.parametrize("seed", range(5))
def test_a_search_in_pieces_ends_on_the_best_path_and_forgets_what_is_old(seed):
    table, scores = table_of(3), np.random.default_rng(seed).normal(0, 3, (200, 9))
    network = compile_network(word_loop("abc"), LEXICON, table)
    whole, online = best_path(network, table, scores), OnlineSearch(network, table, kept=40)
    for piece in np.split(scores[:190], 19):
        online.settle(piece)
    end = online.best_path(scores[190:], has_ended=True)
    assert end.score == pytest.approx(whole.score) and 50 <= len(end.states()) <= 60
    np.testing.assert_array_equal(end.states(), whole.states()[-len(end.states()) :])
    spans = end.words()[-3:]
    assert [span[:4] for span in spans] == [span[:4] for span in whole.words()[-3:]]
    found = [
        word_posteriors(network, posteriors, spans[:1])
        for posteriors in (
            online.posteriors(scores[190:], 150, 1.0),
            node_posteriors(network, table, scores, 1.0),
        )
    ]
    assert found[0] == pytest.approx(found[1], abs=0.1)
