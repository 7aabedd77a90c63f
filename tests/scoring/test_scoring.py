from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from avfuse.scoring.alignment import Counts, align, count_errors
from avfuse.scoring.intervals import Bootstrap, is_real, units_needed
from avfuse.scoring.sign_flips import sign_flip_p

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
    assert count_errors(tuple(said), tuple(heard)) == counts


def test_nothing_heard_is_all_deletions_and_insertions_can_take_accuracy_below_zero():
    assert count_errors(("a", "b"), ()) == Counts(deletions=2)
    assert count_errors(("a",), tuple("abbb")).accuracy == -200


@pytest.mark.parametrize("speakers", [6, 1])
def test_the_interval_is_students_over_speakers_or_else_utterances(speakers):
    hits = np.random.default_rng(0).binomial(50, np.linspace(0.6, 0.9, 6).repeat(10))
    counts = np.column_stack([hits, 50 - hits, 0 * hits, 0 * hits])[None]
    names = (np.arange(60) // 10 % speakers).astype(str)
    bootstrap = Bootstrap(np.split(counts, 2, axis=1), np.split(names, 2))
    found = bootstrap.accuracies()
    expected = stats.ttest_1samp(
        2 * (hits.reshape(6, 10).mean(axis=1) if speakers > 1 else hits), 0
    ).confidence_interval()
    np.testing.assert_allclose([*found.value - found.margin, *found.value + found.margin], expected, atol=0.6)


def test_holms_rule():
    assert is_real(np.array([0.04, 0.001, 0.03, 0.012])).tolist() == [False, True, False, True]


def compared(first, second, words):
    """Two methods' hits, a speaker each: their accuracies, the second's lead, and its p."""
    hits = np.array([first, second])
    counts = np.stack([hits, words - hits, 0 * hits, 0 * hits], axis=-1)
    bootstrap = Bootstrap([counts], [np.arange(hits.shape[1]).astype(str)])
    return bootstrap.accuracies(), *bootstrap.lead((1,), bootstrap, (0,))


def test_two_speakers_with_one_more_word_right_each_prove_nothing():
    _, lead, p = compared([15, 17], [16, 18], 20)
    assert (lead.value, p) == (pytest.approx(5), 0.5) and lead.margin > lead.value


def test_a_lead_over_a_method_that_gets_nothing_right_is_as_sure_as_the_accuracy():
    accuracies, lead, _ = compared([0] * 40, [18] * 40, 20)
    assert lead.margin == pytest.approx(accuracies.margin[1], rel=0.1)


@pytest.mark.parametrize("speakers", [2, 5, 40])
@pytest.mark.parametrize("hits", [0, 10, 20])
def test_identical_speakers_still_have_a_margin(speakers, hits):
    accuracies, lead, p = compared([hits] * speakers, [hits] * speakers, 20)
    assert min(*accuracies.margin, lead.margin) > 100 / (20 * speakers) and p == 1


@pytest.mark.parametrize(("units", "tolerance"), [(1, 0), (7, 0), (24, 0), (60, 0.01), (400, 0.01)])
def test_equal_leads_give_the_sign_test(units, tolerance):
    ahead = units // 2 + int(units**0.5)
    leads = np.repeat([0.1, -0.1, 0], [ahead, units - ahead, 300])
    assert sign_flip_p(leads) == pytest.approx(stats.binomtest(ahead, units).pvalue, abs=tolerance + 1e-12)


def test_unequal_leads_give_scipys_permutation_test():
    leads = np.random.default_rng(0).integers(-3, 8, 11) / 7
    expected = stats.permutation_test([leads], np.sum, permutation_type="samples").pvalue
    assert sign_flip_p(leads) == pytest.approx(expected)


@pytest.mark.parametrize("pairs", [1, 6, 45])
def test_the_units_needed_are_the_fewest_that_can_show_a_difference(pairs):
    for units in (units_needed(pairs) - 1, units_needed(pairs)):
        assert is_real(np.full(pairs, sign_flip_p(np.ones(units)))).any() == (units == units_needed(pairs))


@pytest.mark.parametrize("speakers", [2, 4, 10])
def test_intervals_cover_and_false_differences_are_rare(speakers):
    """Both methods are right 90% of the time, and vary from speaker to speaker."""
    random, trials = np.random.default_rng(speakers), []
    for _ in range(300):
        accuracies, lead, p = compared(*random.binomial(20, random.beta(18, 2, (2, speakers))), 20)
        trials.append(
            [abs(accuracies.value[0] - 90) > accuracies.margin[0], abs(lead.value) > lead.margin, p <= 0.05]
        )
    # An accuracy near 100 is skewed, so its even interval misses a little more often.
    assert (np.mean(trials, axis=0) < [0.1, 0.07, 0.06]).all()
