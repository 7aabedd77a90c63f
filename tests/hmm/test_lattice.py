"""Token passing, lattices and N-best lists against a walk along every path."""

import math
from itertools import pairwise

import numpy as np
import pytest
from hmm_toy import GRAPHS, LEXICON, every_path, exact_scores, random_models, random_streams

from avfuse.hmm.kernels.beams import TOKENS
from avfuse.hmm.model.state_table import StateTable
from avfuse.hmm.search import viterbi
from avfuse.hmm.search.graph import transcript, word_loop
from avfuse.hmm.search.lattice import LatticeMaker, n_best
from avfuse.hmm.search.network import compile_network
from avfuse.hmm.search.token_passing import TokenPassing
from avfuse.hmm.search.viterbi import best_path


def task(graph, frames, spread=1.0):
    table = StateTable(models := random_models(spread=spread))
    scores = exact_scores(models, random_streams(frames, spread=spread)).sum(axis=0)
    return compile_network(graph, LEXICON, table), table, scores


@pytest.mark.parametrize("name", GRAPHS)
def test_the_list_holds_real_paths_in_order_from_the_best(name):
    network, table, scores = task(GRAPHS[name], 6)
    by_words = {}
    for words, states, _, weight in every_path(GRAPHS[name], table.models, 6):
        total = weight + scores[np.arange(6), [table.states[state] for state in states]].sum()
        by_words.setdefault(words, []).append(total)
    ranked = sorted((max(totals) for totals in by_words.values()), reverse=True)

    found = list(LatticeMaker(network, table, scores).lattice(math.inf).hypotheses(lambda span: span.word))
    said = [tuple(span.word for span in hypothesis.words) for hypothesis in found]
    assert len(set(said)) == len(said) and [h.score for h in found[:2]] == pytest.approx(ranked[:2])
    assert all(first.score >= second.score - 1e-9 for first, second in pairwise(found))
    for words, hypothesis in zip(said, found, strict=True):
        assert min(abs(np.array(by_words[words]) - hypothesis.score)) < 1e-9
        assert [span.start for span in hypothesis.words] == [0, *(span.end for span in hypothesis.words[:-1])]


def test_a_narrow_lattice_is_the_best_path_and_a_list_widens_as_it_needs():
    network, table, scores = task(GRAPHS["loop"], 40, spread=6)
    best = best_path(network, table, scores)
    (only,) = LatticeMaker(network, table, scores).lattice(0.0).hypotheses()
    assert [span[:4] for span in only.words] == [span[:4] for span in best.words()]
    widest = LatticeMaker(network, table, scores).lattice(math.inf).hypotheses()
    assert [h.score for h in n_best(network, table, scores, 30)] == pytest.approx(
        [next(widest).score for _ in range(30)]
    )


@pytest.mark.parametrize("beam", [3.0, 20.0, math.inf])
@pytest.mark.parametrize("name", GRAPHS)
def test_both_searches_keep_the_same_paths(name, beam):
    network, table, scores = task(GRAPHS[name], 30, spread=2)
    dense, sparse = (
        best_path(network, table, scores, beam, TOKENS),
        TokenPassing(network, table).best_path(scores, beam),
    )
    assert (dense is None) == (sparse is None)
    if dense:
        assert (sparse.score, sparse.states().tolist()) == (
            pytest.approx(dense.score),
            dense.states().tolist(),
        )


def test_old_tokens_are_collected_without_harm():
    network, table, scores = task(GRAPHS["loop"], 100)
    scores = np.tile(scores, (400, 1))
    search = TokenPassing(network, table)
    assert (
        search.tokens(scores, math.inf, keep_all=False).rows[-1] < len(scores) * len(network.node_state) / 2
    )
    assert search.best_path(scores).states().tolist() == best_path(network, table, scores).states().tolist()


def test_an_unfinished_path_has_the_words_that_ended():
    network, table, scores = task(transcript("a" * 9), 7)
    search = TokenPassing(network, table)
    assert search.best_path(scores) is None and n_best(network, table, scores, 3) == []
    path = search.best_path(scores, unfinished=True)
    assert len(path.states()) == 7 and len(path.words()) < 4


def test_the_entry_takes_tokens_only_for_a_wide_band_under_a_beam(monkeypatch):
    used = []
    monkeypatch.setattr(viterbi, "token_passing", lambda *given: used.append(given) or TokenPassing(*given))
    long, wide = task(transcript("a" * 1500), 6000), task(word_loop("ab" * 1500), 30)
    assert len(long[0].node_state) > viterbi.WIDEST_BAND
    assert best_path(*long, 500.0) and (exact := best_path(*wide)) and not used
    assert best_path(*wide, 500.0).states().tolist() == exact.states().tolist() and used


def test_a_recipes_beam_does_not_lose_every_path_where_tokens_do(monkeypatch):
    monkeypatch.setattr(viterbi, "WIDEST_BAND", 0)
    given = task(transcript("a" * 8), 30, spread=6)
    assert best_path(*given, 5.0, TOKENS) is None
    assert len(best_path(*given, 5.0).words()) == 8
