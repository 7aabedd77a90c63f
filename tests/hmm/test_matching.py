"""Finding a text in a recording, against enumeration; cutting it into segments; expected boundaries."""

from itertools import combinations, pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from avfuse.hmm.matching import matcher
from avfuse.hmm.matching.filler import Fits, fits_of
from avfuse.hmm.matching.matcher import COSTS, match_text
from avfuse.hmm.matching.segments import Cutting, segments_of
from avfuse.hmm.model.state_table import StateTable
from avfuse.hmm.model.topology import flat_models
from avfuse.hmm.search.boundaries import expected_edges
from avfuse.hmm.search.graph import transcript, whole_words
from avfuse.hmm.search.network import compile_network
from avfuse.hmm.search.viterbi import best_path

RATE, FILLER = 4, 0.6


def path_score(fits, text, found):
    """The score of words of one state each, which is written out in the plainest way."""
    other, first_skip, further_skip = (cost * RATE for cost in COSTS)
    total = sum(fits.states[start:end, text[number]].sum() for number, start, end in found)
    for before, after in pairwise([(-1, 0, 0), *found, (len(text), len(fits.pause), 0)]):
        pause, skipped = fits.pause[before[2] : after[1]], after[0] - before[0] - 1
        total += max(pause.sum(), np.maximum(pause, FILLER).sum() - other)
        total -= skipped and first_skip + (skipped - 1) * further_skip
    return total


@pytest.mark.parametrize("seed", range(12))
def test_the_words_that_are_found_are_the_best_of_all_placings(seed):
    random, frames, text = np.random.default_rng(seed), 6, [0, 1, 0]
    fits = Fits(random.uniform(-0.5, 1, (frames, 2)), random.uniform(-0.5, 1, frames))
    spans = list(combinations(range(frames + 1), 2))
    placings = (
        [(number, *span) for number, span in enumerate(chosen) if span]
        for chosen in product([None, *spans], repeat=len(text))
    )
    best = max(
        path_score(fits, text, each) for each in placings if all(a[2] <= b[1] for a, b in pairwise(each))
    )
    found = match_text([[[state]] for state in text], [fits], RATE, FILLER).words
    assert path_score(fits, text, found) == pytest.approx(best, abs=1e-4)


def spoken(states, seed=0):
    """The fits of frames in which these states are the best. State 0 is silence."""
    scores = np.random.default_rng(seed).normal(0, 0.5, (len(states), 40)).astype(np.float32)
    scores[np.arange(len(states)), states] = 10
    return fits_of(scores, [0])


def test_a_narrow_band_and_small_blocks_follow_a_long_text_past_a_gap_and_other_speech(monkeypatch):
    monkeypatch.setattr(matcher, "WORDS_BEHIND", 20)
    monkeypatch.setattr(matcher, "WORDS_AHEAD", 60)
    words = np.random.default_rng(1).integers(1, 30, (400, 3))
    said = [*words[:100], *words[110:300], [35] * 3, [36] * 3, *words[300:]]
    fits = spoken(np.concatenate([np.repeat([*word, 0], 8) for word in said]))
    blocks = map(Fits, *(np.array_split(each, 50) for each in fits))
    found, others = match_text([[word.tolist()] for word in words], blocks, 100, FILLER)
    assert [word.number for word in found] == [*range(100), *range(110, 400)]
    assert found[-1][1:] == (391 * 32, 391 * 32 + 24) and others == [(290 * 32, 291 * 32 + 24)]


@given(st.lists(st.tuples(st.floats(0, 2), st.floats(0.1, 1), st.booleans()), min_size=1, max_size=40))
def test_segments_hold_each_word_once_and_none_of_the_other_speech(stretches):
    edges = np.cumsum([each[:2] for each in stretches]).reshape(-1, 2).tolist()
    words, avoided = ([e for e, s in zip(edges, stretches, strict=True) if s[2] == kind] for kind in (1, 0))
    segments = segments_of(words, avoided, edges[-1][1] + 1, Cutting(pause=0.5, margin=0.3, longest=3))
    assert [word for each in segments for word in words[each.words]] == words
    assert all(first.end <= second.start for first, second in pairwise(segments))
    for own, start, end in segments:
        assert start <= words[own][0][0] and words[own][-1][1] <= end <= start + 3.6 + 1e-9
        assert all(stop <= start or end <= begin for begin, stop in avoided)


def test_an_expected_boundary_is_the_mean_over_all_paths():
    table = StateTable(flat_models({"a": 1, "b": 1}, [(np.zeros(1), np.ones(1))], 1))
    scores = np.random.default_rng(0).normal(size=(9, 2)).astype(np.float32)
    network = compile_network(transcript(["a", "b"]), whole_words("ab"), table)
    # Both models have the same transitions, so only the scores tell the paths apart.
    weights = [np.exp(scores[:edge, 0].sum() + scores[edge:, 1].sum()) for edge in range(1, 9)]
    found = expected_edges(best_path(network, table, scores), table, scores)
    np.testing.assert_allclose(found, [0, np.average(range(1, 9), weights=weights), 9], atol=1e-3)
