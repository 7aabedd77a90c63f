from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from avfuse.scoring.alignment import Counts, align, count_errors
from avfuse.scoring.intervals import Bootstrap, is_real

SENTENCES = st.text("abc", max_size=7)


@cache
def least_cost(said, heard):
    if not said or not heard:
        return 7 * len(said + heard)
    gap = 7 + min(least_cost(said[1:], heard), least_cost(said, heard[1:]))
    return min(gap, 10 * (said[0] != heard[0]) + least_cost(said[1:], heard[1:]))


@given(SENTENCES, SENTENCES)
def test_the_alignment_holds_both_sentences_at_the_least_cost(said, heard):
    pairs = align(said, heard)
    assert ["".join(pair[side] or "" for pair in pairs) for side in (0, 1)] == [said, heard]
    counts = Counts.of(pairs)
    assert 10 * counts.substitutions + 7 * (counts.deletions + counts.insertions) == least_cost(said, heard)


def test_nothing_heard_is_all_deletions_and_insertions_can_take_accuracy_below_zero():
    assert count_errors(("a", "b"), ()) == Counts(deletions=2)
    assert count_errors(("a",), tuple("abbb")).accuracy == -200


@pytest.mark.parametrize("speakers", [6, 1])
def test_the_interval_is_students_over_speakers_or_else_utterances(speakers):
    hits = np.random.default_rng(0).binomial(50, np.linspace(0.6, 0.9, 6).repeat(10))
    counts = np.column_stack([hits, 50 - hits, 0 * hits, 0 * hits])[None]
    names = (np.arange(60) // 10 % speakers).astype(str)
    bootstrap = Bootstrap(np.split(counts, 2, axis=1), np.split(names, 2))
    found = bootstrap.estimate(bootstrap.values, bootstrap.draws)
    expected = stats.ttest_1samp(
        2 * (hits.reshape(6, 10).mean(axis=1) if speakers > 1 else hits), 0
    ).confidence_interval()
    np.testing.assert_allclose([*found.value - found.margin, *found.value + found.margin], expected, atol=0.6)


def test_holms_rule():
    assert is_real(np.array([0.04, 0.001, 0.03, 0.012])).tolist() == [False, True, False, True]
