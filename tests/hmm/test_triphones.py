"""Contexts, decision trees and clusters, against their definitions."""

import itertools

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from scipy.stats import norm

from avfuse.hmm.model.state_table import StateTable
from avfuse.hmm.model.topology import flat_models
from avfuse.hmm.model.triphones import cloned, in_context, split_contexts, triphones
from avfuse.hmm.search.graph import Pronunciation, transcript, whole_words, word_loop
from avfuse.hmm.search.network import compile_network
from avfuse.hmm.search.spelling import Contexts
from avfuse.hmm.search.viterbi import best_path
from avfuse.hmm.training.clustering import Clusters, distances
from avfuse.hmm.training.trees import Limits, Question, add_unseen, grow_tree, questions_from, state_of


def flat(names):
    return flat_models(dict.fromkeys(names, 1), [(np.zeros(1), np.ones(1))], 0.01)


def gaussian(models, name):
    return models.models[name].states[0].mixtures[0].gaussians[0]


def test_contexts_end_at_a_boundary_and_look_past_what_is_skipped():
    phones = ["sil", "a", "b", "sp", "c", "sil"]
    assert triphones(phones, {"sil", "sp"}) == ["sil", "a+b", "a-b", "sp", "c", "sil"]
    assert triphones(phones, skipped={"sp"})[1:5] == ["sil-a+b", "a-b+c", "sp", "b-c+sil"]
    assert split_contexts(in_context("a", "b", "")) == ("a", "b", "")


@pytest.mark.parametrize("seed", range(4))
def test_a_loop_across_words_finds_the_best_of_its_sentences_spelled_out(seed):
    spelled = {"x": ("a",), "y": ("b", "a", "sp"), "z": ("sp", "a", "b", "b"), "pause": ("sp",)}
    lexicon = {word: [Pronunciation(phones, word, -0.1 * len(phones))] for word, phones in spelled.items()}
    models = flat(
        ["sp", *(in_context(*parts) for parts in itertools.product(["", "a", "b"], "ab", ["", "a", "b"]))]
    )
    models.models |= {"a-a+b": models.models["b-a+b"], "b-b+a": models.models["b-b+b"]}
    table = StateTable(models)
    scores = np.random.default_rng(seed).normal(size=(5, len(table.states))) * 3

    def score(words):
        names = triphones([phone for word in words for phone in spelled[word]], skipped={"sp"})
        path = len(names) <= 5 and best_path(
            compile_network(transcript(names), whole_words(names), table), table, scores
        )
        return path.score - 0.1 * len(names) if path else -np.inf

    best = max(
        (words for size in range(1, 6) for words in itertools.product(spelled, repeat=size)), key=score
    )
    network = compile_network(word_loop(spelled), lexicon, table, Contexts(in_context, {"sp"}))
    found = best_path(network, table, scores)
    assert found.score == pytest.approx(score(best))
    assert score([span.word for span in found.words()]) == pytest.approx(found.score)


def test_a_tree_splits_where_the_frames_gain_enough_and_serves_unseen_names():
    random, levels = np.random.default_rng(0), {"m-a+t": 3, "n-a+t": 3, "p-a+t": 0, "k-a+s": 0}
    frames = {name: random.normal(level, 1, 200) for name, level in levels.items()}
    nasal, others = (np.concatenate([frames[name] for name in levels if levels[name] == at]) for at in (3, 0))
    whole = np.concatenate([nasal, others])
    gain = sum(
        sign * norm.logpdf(x, x.mean(), x.std()).sum() for sign, x in ((1, nasal), (1, others), (-1, whole))
    )
    questions = [Question("s", ["*+s"]), Question("nasal", ["m-*", "n-*", "n?-*"])]

    moments = np.array([[own @ own, own.sum(), len(own)] for own in frames.values()])
    answers = np.array([[question.holds(name) for name in frames] for question in questions])

    def tied(limits):
        return grow_tree(moments, answers, questions, limits)

    assert [len(tied(limits)[1]) for limits in (Limits(gain + 0.01, 0), Limits(1, 401))] == [1, 1]
    root, clusters = tied(Limits(gain - 0.01, 400))
    models = cloned(flat("a"), levels)
    for leaf in root.leaves():
        leaf.state = state_of(moments[leaf.members].sum(axis=0), models.states()[0], {})
    add_unseen(models, {("a", 0): root}, ["ng-a+s", "b-a+t"])
    assert len(clusters) == 2
    for name, own in (("ng-a+s", nasal), ("b-a+t", others)):
        found = gaussian(models, name)
        assert (*found.mean.values, *found.variance.values) == pytest.approx((own.mean(), own.var()))


def test_clusters_are_those_of_complete_linkage_and_give_questions():
    models = flat("abcdefgh")
    for name, level in zip(models.models, (0, 9, 0.3, 4, 9.2, 5, 1, 20), strict=True):
        gaussian(models, name).mean.values[:] = level
    clusters = Clusters(models.states())
    clusters.reduce(widest=1.5)
    labels = fcluster(linkage(squareform(distances(models.states())), "complete"), 1.5, "distance")
    assert sorted(map(sorted, clusters.members)) == sorted(
        np.flatnonzero(labels == at).tolist() for at in set(labels)
    )
    assert ("b-*", "e-*") in [question.patterns for question in questions_from(models)]
