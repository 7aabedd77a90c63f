"""Many weight settings at once give what Viterbi gives for each."""

import numpy as np
import pytest
from hmm_toy import GRAPHS, LEXICON, random_models, random_streams

from avfuse.hmm.model.state_table import StateTable
from avfuse.hmm.search.graph import Pronunciation, transcript
from avfuse.hmm.search.lanes import best_words
from avfuse.hmm.search.network import compile_network
from avfuse.hmm.search.viterbi import best_path


def both_ways(graph, frames, settings, lexicon=LEXICON):
    table = StateTable(random_models(spread=2))
    network, scored = (
        compile_network(graph, lexicon, table),
        table.stream_scores(random_streams(frames, spread=2)),
    )
    exponents = np.random.default_rng(3).uniform(0.01, 1, (settings, 2))
    paths = (best_path(network, table, scored.weighted(row)) for row in exponents)
    one_by_one = [
        tuple(span.output for span in path.words() if span.output) if path else () for path in paths
    ]
    return best_words(network, table, scored, exponents), one_by_one


@pytest.mark.parametrize("name", GRAPHS)
@pytest.mark.parametrize("settings", [1, 21, 150])
def test_each_lane_finds_the_words_of_its_own_best_path(name, settings):
    at_once, one_by_one = both_ways(GRAPHS[name], 40, settings)
    assert at_once == one_by_one


def test_the_lanes_differ_over_a_long_utterance():
    at_once, one_by_one = both_ways(GRAPHS["loop"], 1500, 30)
    assert at_once == one_by_one
    assert len(set(at_once)) > 10


def test_words_without_output_are_left_out():
    at_once, one_by_one = both_ways(GRAPHS["loop"], 60, 5, LEXICON | {"b": [Pronunciation(("b",), "")]})
    assert at_once == one_by_one
    assert {word for words in at_once for word in words} == {"a"}


def test_no_path_gives_no_words():
    assert both_ways(transcript("aaa"), 5, 2)[0] == [(), ()]
