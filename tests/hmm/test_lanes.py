"""Many weight settings at once give what Viterbi gives for each."""

import numpy as np
import pytest
from hmm_toy import GRAPHS, LEXICON, random_models, random_streams

from avfuse.hmm.model.scores import StreamScores, Weighted, made
from avfuse.hmm.model.state_table import StateTable
from avfuse.hmm.search.graph import Pronunciation, transcript
from avfuse.hmm.search.lanes import spans_in_lanes, words_in_lanes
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
    return words_in_lanes(network, table, scored, exponents), one_by_one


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


@pytest.mark.parametrize("streams", [1, 3, 5])
def test_any_number_of_streams(streams):
    table, random = StateTable(random_models(spread=2)), np.random.default_rng(streams)
    network = compile_network(GRAPHS["loop"], LEXICON, table)
    stacked = random.normal(-80, 3, (streams, 90, len(table.states))).astype(np.float32)
    scored, exponents = StreamScores(stacked, stacked[:, 0]), random.uniform(0.01, 1, (20, streams))
    paths = [best_path(network, table, scored.weighted(row)) for row in exponents]
    assert words_in_lanes(network, table, scored, exponents) == [
        tuple(span.output for span in path.words() if span.output) for path in paths
    ]


@pytest.mark.parametrize("name", GRAPHS)
@pytest.mark.parametrize(("count", "frames"), [(3, 3), (3, 3000), (19, 40)])
def test_each_lanes_own_scores_give_its_words_with_their_times_and_scores(name, count, frames):
    table = StateTable(random_models(spread=2))
    network = compile_network(GRAPHS[name], LEXICON, table)
    fused = np.random.default_rng(count).normal(-80, 5, (count, frames, len(table.states))).astype(np.float32)
    # A plug-in may rule states out, or all of them.
    fused[0, :, 0] = fused[1, -1] = -np.inf
    for scores, spans in zip(fused, spans_in_lanes(network, table, list(fused)), strict=True):
        path = best_path(network, table, scores)
        assert (spans is None) == (path is None)
        if path:
            assert sum(span.score for span in spans) == pytest.approx(
                sum(s.score for s in path.words()), abs=1e-3
            )
        # Where one model follows itself, any boundary between the two is as good.
        if path and name not in ("tees", "pronunciations"):
            assert [span[:4] for span in spans] == [span[:4] for span in path.words()]
            assert [span.score for span in spans] == pytest.approx(
                [span.score for span in path.words()], abs=1e-6
            )


@pytest.mark.parametrize("streams", [1, 2, 3, 9])
def test_exponents_by_frame_share_a_search_with_scores_that_rule_states_out(streams):
    table, random = StateTable(random_models(spread=2)), np.random.default_rng(streams)
    network = compile_network(GRAPHS["loop"], LEXICON, table)
    stacked = random.normal(-80, 3, (streams, 70, len(table.states))).astype(np.float32)
    scored, own = StreamScores(stacked, stacked[:, 0]), stacked[0].copy()
    own[::2, 1] = -np.inf
    searches = [own, *(Weighted(scored, each) for each in random.uniform(0, 1, (18, 70, streams)))]
    for search, spans in zip(searches, spans_in_lanes(network, table, searches), strict=True):
        words = best_path(network, table, made(search)).words()
        assert [span[:4] for span in spans] == [span[:4] for span in words]
        assert [span.score for span in spans] == pytest.approx([span.score for span in words], rel=1e-6)


def test_no_path_gives_no_words():
    assert both_ways(transcript("aaa"), 5, 2)[0] == [(), ()]
