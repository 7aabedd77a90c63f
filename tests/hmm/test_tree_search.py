"""The tree search and its lattices, against aligning every sentence; and Kneser-Ney, against its formula."""

import math
from itertools import product

import numpy as np
import pytest
from hmm_toy import ERGODIC
from scipy.special import logsumexp

from avfuse.hmm.kernels.tree_pass import Weighting
from avfuse.hmm.model.parameters import Parameter
from avfuse.hmm.model.state_table import StateTable
from avfuse.hmm.model.topology import flat_models
from avfuse.hmm.model.tying import Tying
from avfuse.hmm.search.bigram import END, START
from avfuse.hmm.search.graph import Pronunciation, transcript
from avfuse.hmm.search.kneser_ney import kneser_ney, learned_discounts
from avfuse.hmm.search.network import compile_network
from avfuse.hmm.search.ngram import NGram
from avfuse.hmm.search.spelling import contexts_of
from avfuse.hmm.search.tree_search import TreeSearch
from avfuse.hmm.search.viterbi import best_path

SPELLED = {"a": ["x"], "b": ["xy", "z"], "c": ["xyz"], "d": ["yzx", "xyx"]}
FRAMES, SCALE, PENALTY = 10, 1.5, 0.7
WIDE = Weighting(SCALE, PENALTY, 1e4, 3000)


def log_probability(model, sentence):
    """By the definition of backing off."""
    listed = {
        tuple(model.vocabulary[at] for at in words): weights
        for grams in model.orders
        for words, *weights in zip(*grams, strict=True)
    }

    def of(gram):
        return listed[gram][0] if gram in listed else listed.get(gram[:-1], (0, 0))[1] + of(gram[1:])

    whole = (START, *sentence)
    return sum(of(whole[: at + 1][-len(model.orders) :]) for at in range(1, len(whole)))


def random_text(random, count=12):
    return [random.choice(list("abc"), random.integers(1, 5)).tolist() for _ in range(count)]


class Case:
    def __init__(self, seed, order, has_tying):
        random, self.tying = np.random.default_rng(seed), None
        sizes = dict.fromkeys(["sil", "x", "y", "z"], 2)
        if has_tying:
            sizes |= dict.fromkeys("uvw", 2)
            models = random.integers(1, len(sizes), (8, 4, 8))
            models[:, 0] = 0
            self.tying = Tying(["sil", "x", "y", "z"], list(sizes), models)
        models = flat_models(sizes, [(np.zeros(1), np.ones(1))], 0.1)
        models.models["y"].transitions = Parameter(
            np.array(ERGODIC) * [[1, 1, 0, 1], [1] * 4, [1] * 4, [1] * 4]
        )
        models.models["y"].transitions.values[1, 3] = 0
        self.table, self.model = StateTable(models), kneser_ney(random_text(random), SPELLED, order)
        self.lexicon = {
            word: [Pronunciation(tuple(way), word, -0.4 * at) for at, way in enumerate(ways)]
            for word, ways in SPELLED.items()
        } | {"sil": [Pronunciation(("sil",), "")]}
        self.scores = random.normal(0, 4, (FRAMES, len(self.table.states))).astype(np.float32)
        self.search = TreeSearch(self.model, self.lexicon, self.table, "sil", self.tying)

    def every_sentence(self, scale=SCALE, penalty=PENALTY):
        lexicon = {w: [p._replace(weight=scale * p.weight) for p in ways] for w, ways in self.lexicon.items()}
        for said in (said for count in range(FRAMES // 2 + 1) for said in product(SPELLED, repeat=count)):
            if sum(min(map(len, SPELLED[word])) for word in said) <= FRAMES // 2:
                graph = transcript(said).with_optional("sil")
                network = compile_network(graph, lexicon, self.table, contexts_of(self.tying))
                language = scale * log_probability(self.model, (*said, END)) + penalty * len(said)
                yield best_path(network, self.table, self.scores).score + language, said


def text_of(spans):
    return tuple(span.output for span in spans if span.output)


@pytest.mark.parametrize(("order", "has_tying"), [*product([1, 2, 3, 4], [False, True])])
def test_the_search_finds_the_best_of_all_sentences(order, has_tying):
    for seed in range(3):
        case = Case(seed, order, has_tying)
        (score, said), trace = max(case.every_sentence()), case.search.run(case.scores, WIDE)
        assert text_of(trace.words) == said and trace.words[-1].end == FRAMES
        assert trace.score == pytest.approx(score, abs=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_a_lattice_has_true_scores_and_can_be_weighted_anew(seed):
    case = Case(seed, 3, has_tying=False)
    lattice = case.search.run(case.scores, WIDE).lattice(60)
    true = {said: score for score, said in case.every_sentence()}
    found = {text_of(spans): score for score, spans in lattice.with_words_on_nodes().hypotheses()}
    best = sorted(true, key=true.get)[-3:]
    assert [found[said] for said in best] == pytest.approx([true[said] for said in best], abs=1e-3)
    assert all(score <= true[said] + 1e-3 for said, score in found.items())
    for scale, penalty in ((0.5, 2), (3, -2)):
        assert lattice.best_words(scale, penalty) == max(case.every_sentence(scale, penalty))[1]


def test_posteriors_are_sums_over_the_lattices_paths():
    case = Case(0, 2, has_tying=False)
    trace = case.search.run(case.scores, WIDE)
    lattice, spans = trace.lattice(12), [span for span in trace.words if span.output]
    nodes, arcs = (each := lattice.with_words_on_nodes()).nodes, each.arcs

    def paths(node):
        if node == 0:
            yield 0.0, []
        for arc in (arc for arc in arcs if arc.target == node):
            for score, words in paths(arc.source):
                yield score + arc.score, words + [nodes[node].word] * (nodes[node].frame - len(words))

    scores, words = map(np.array, zip(*paths(len(nodes) - 1), strict=True))
    shares = np.exp(0.3 * scores - logsumexp(0.3 * scores))
    expected = [shares @ (words[:, span.start : span.end] == span.word).mean(axis=1) for span in spans]
    np.testing.assert_allclose(lattice.posteriors(spans, 0.3), expected)
    assert len(scores) > 10 and min(expected) < 0.9


def test_too_few_frames_and_a_crowded_beam():
    case = Case(0, 2, has_tying=True)
    assert case.search.run(case.scores[:1], WIDE).words == []
    narrow = case.search.run(np.tile(case.scores, (30, 1)), WIDE._replace(beam=40.0, most_active=10))
    assert narrow.words[-1].end > 29 * FRAMES and narrow.lattice().best_words(SCALE, PENALTY)


@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_kneser_ney_sums_to_one_after_any_history_and_survives_storing(order):
    model = kneser_ney(random_text(np.random.default_rng(1), 60), "abcd", order)
    model = NGram.from_arrays(model.to_arrays())
    for history in (h for length in range(4) for h in product("abd", repeat=length)):
        after = [
            log_probability(model, (*history, w)) - log_probability(model, history) for w in (*"abcd", END)
        ]
        assert logsumexp(after) == pytest.approx(0, abs=1e-5)


def test_kneser_ney_by_hand(monkeypatch):
    monkeypatch.setattr("avfuse.hmm.search.kneser_ney.learned_discounts", lambda *_: np.array([0.5, 1, 1.5]))
    model = kneser_ney([["a", "b"], ["a", "b"], ["a"], ["b"]], "abc", 2)
    # Different words before: a has 1, b has 2, the end has 2. Discounts of 0.5 and 1 set aside a half.
    unigram_of_b = (2 - 1) / 5 + 0.5 / 4
    after_a = (2 - 1) / 3 + (1 + 0.5) / 3 * unigram_of_b
    assert math.exp(log_probability(model, "ab") - log_probability(model, "a")) == pytest.approx(after_a)


def test_the_discounts_are_the_best_when_each_word_is_left_out_in_turn():
    random = np.random.default_rng(0)
    table = random.poisson(random.gamma(0.3, 4, (12, 10)))

    def log_likelihood(discounts):
        total = np.log(discounts * ([1, 2, 3] - discounts)).sum()
        for history, word in np.argwhere(table):
            rest = table[history] - (np.arange(10) == word)
            taken = np.append(0, discounts)[rest.clip(max=3)]
            if rest.any():
                total += table[history, word] * np.log((rest - taken)[word] + taken.sum() / 10)
        return total

    found = learned_discounts(
        table[table > 0],
        np.unique(table.nonzero()[0], return_inverse=True)[1],
        np.full((table > 0).sum(), 0.1),
    )
    assert all(
        log_likelihood(found + step) < log_likelihood(found) for step in 0.02 * np.r_[np.eye(3), -np.eye(3)]
    )
