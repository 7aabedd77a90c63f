"""The fusion methods on scores that are made up, where it is known which stream to trust."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import log_softmax

from avfuse.base.moments import moving_average
from avfuse.base.parts import FUSION_METHODS, Instance
from avfuse.fusion.method import HeldOut, by_exponents, fuse
from avfuse.fusion.methods.agreement import Agreement
from avfuse.fusion.methods.agreement.calibration import fewest_errors
from avfuse.fusion.methods.agreement.cues import Cues
from avfuse.fusion.methods.agreement.weighting import Calibration, allowing_other_voices
from avfuse.fusion.methods.entropy import MAPPINGS
from avfuse.fusion.weights import weight_grid
from avfuse.hmm.model.scores import StreamScores

STATES, FRAMES, WIDTH = 40, 300, 20
MEANS = np.random.default_rng(0).normal(0, 1.5, (3, STATES, WIDTH))


def heard(seed, streams=2, change=lambda frames: None):
    random = np.random.default_rng(seed)
    frames = MEANS[:streams, random.integers(STATES, size=FRAMES // 5).repeat(5)]
    frames = frames + random.normal(size=frames.shape)
    change(frames)
    scores = -0.5 * ((frames[:, :, None] - MEANS[:streams, None]) ** 2).sum(axis=3)
    return StreamScores(scores.astype(np.float32), np.zeros((streams, STATES)))


def fused(method, scores, learned=None, **settings):
    return fuse(Instance(FUSION_METHODS[method].choose(settings), learned), scores)


def calibrated(clean_weights):
    held_out = [HeldOut(heard(seed, len(clean_weights)), 0, None) for seed in range(20)]
    return Agreement().learn(held_out) | {"weights": np.array(clean_weights)}


def exponents(method, clean_weights, change):
    return fused(method, heard(99, len(clean_weights), change), calibrated(clean_weights)).exponents


@pytest.mark.parametrize("name", MAPPINGS)
def test_the_mappings_at_the_corners_and_at_equal_entropies(name):
    entropies = np.array([[0, 6], [6, 0], [0, 0], [2.5, 2.5], [6, 6]], float)
    np.testing.assert_allclose(MAPPINGS[name](entropies, 6)[:, 0], [1, 0, 0.5, 0.5, 0.5], atol=1e-9)


@given(st.floats(0.01, 5.99), st.floats(0.01, 5.99))
def test_the_mappings_are_the_papers_equations(audio, video):
    expected = {
        "negative": (6 - audio) / (12 - audio - video),
        "inverse": (1 / audio) / (1 / audio + 1 / video),
        "plane": (video - audio) / 12 + 0.5,
    }
    for name, weight in expected.items():
        np.testing.assert_allclose(
            MAPPINGS[name](np.array([[audio, video]]), 6), [[weight, 1 - weight]], atol=1e-9
        )


@given(st.lists(st.floats(0, 6), min_size=2, max_size=6), st.sampled_from(list(MAPPINGS)))
def test_any_number_of_streams_gets_shares_in_the_order_of_their_entropies(entropies, name):
    (weights,) = MAPPINGS[name](np.array([sorted(entropies)]), 6)
    assert weights.sum() == pytest.approx(1) and weights.min() > -1e-9 and (np.diff(weights) < 1e-9).all()


@pytest.mark.parametrize(
    ("method", "rows"),
    [("msp", [(1, 0), (0, 1), (1, 1)]), ("mwsp", [(w / 10, 1 - w / 10) for w in range(11)])],
)
def test_msp_and_mwsp_take_each_states_largest_posterior(method, rows):
    scores = heard(1)
    expected = log_softmax(np.tensordot(rows, scores.stacked, 1), axis=2).max(axis=0)
    np.testing.assert_allclose(fused(method, scores).scores, expected, atol=1e-3)


def test_a_window_averages_the_entropy():
    scores = heard(1, change=lambda frames: np.multiply(frames, 0.2, out=frames))
    smooth = moving_average(scores.entropy, 21)
    np.testing.assert_allclose(
        smooth[10:-10, 0], np.convolve(scores.entropy[:, 0], np.ones(21) / 21, "valid")
    )
    found = fused("plane", scores, window=0.21).exponents
    np.testing.assert_allclose(found, MAPPINGS["plane"](smooth, np.log2(STATES)))


def test_agreement_keeps_the_clean_weights_on_clean_speech():
    np.testing.assert_allclose(
        exponents("agreement", [0.7, 0.3], lambda _: None).mean(axis=0), [0.7, 0.3], atol=0.05
    )


def test_a_frozen_stream_loses_its_weight_most_while_it_is_frozen():
    def freeze(frames):
        frames[1, 100:200] = frames[1, 100]

    video = exponents("agreement", [0.6, 0.4], freeze)[:, 1]
    assert video[110:190].max() < 0.01 * min(video[:70].mean(), video[230:].mean())


@pytest.mark.parametrize("weights", [[0.9, 0.1], [0.6, 0.2, 0.2]])
def test_a_confidently_wrong_stream_loses_its_weight(weights):
    def drown(frames):
        frames[0] = MEANS[0, np.arange(FRAMES) // 5 % 3] + np.random.default_rng(0).normal(
            size=(FRAMES, WIDTH)
        )

    found = exponents("agreement", weights, drown)
    assert heard(99, change=drown).entropy[:, 0].mean() < 0.1
    assert (found[:, 0] / (1 - found[:, 0])).max() < 0.1 * weights[0] / (1 - weights[0])
    np.testing.assert_allclose(found.sum(axis=1), 1)


def test_a_doubted_streams_leaning_to_one_state_is_taken_out():
    scores, clean = heard(1), Calibration(**calibrated([0.7, 0.3]))
    scores.stacked[0, :, 5] += 40
    doubted, trusted = (np.tile(row, (FRAMES, 1)).T for row in ([0.3, 0.7], [0.7, 0.3]))
    cues = Cues(scores, Agreement())
    change = clean.without_leanings(cues, doubted).stacked - scores.stacked
    assert change[0, 0].argmin() == 5 and change[0, 0, 5] < -2 and not change[1].any()
    assert clean.without_leanings(cues, trusted) is scores


@pytest.mark.parametrize("late", [-12, 0, 8, 40, 80, -120])
def test_an_offset_between_the_streams_is_found(late):
    def shift(frames):
        frames[0] = np.roll(frames[0], late, axis=0)

    offsets = fused("agreement", heard(99, change=shift), calibrated([0.5, 0.5])).offsets
    np.testing.assert_allclose(offsets, np.tile([0, late / 100], (FRAMES, 1)))


def test_agreement_looks_only_a_bounded_way_ahead():
    pieces, learned = [heard(seed).stacked for seed in range(8)], calibrated([0.7, 0.3])
    ruined = [*pieces[:4], *(piece[:, :, ::-1] * [[[9]], [[1]]] for piece in pieces[4:])]
    one, other = (
        fused("agreement", StreamScores(np.hstack(each, dtype=np.float32), np.zeros((2, STATES))), learned)
        for each in (pieces, ruined)
    )
    np.testing.assert_allclose(one.scores[: 2 * FRAMES], other.scores[: 2 * FRAMES], rtol=1e-5)
    assert np.abs(one.exponents - other.exponents)[5 * FRAMES :].min() > 0.2


def test_the_sum_falls_only_when_no_stream_is_sound():
    def ruin(streams):
        return lambda frames: np.multiply(frames[:streams], 8, out=frames[:streams])

    np.testing.assert_allclose(exponents("agreement-sum", [0.6, 0.4], ruin(1)).sum(axis=1), 1, atol=0.05)
    np.testing.assert_allclose(exponents("agreement-sum", [0.6, 0.4], ruin(2)).sum(axis=1), 0.5)


def test_weights_and_slopes_go_to_where_the_errors_are_fewest():
    """The best audio exponent is 0.7, but 0.2 in utterances whose first cue is 4 deviations too high."""
    grid, prior = weight_grid(2, 15), Calibration(**calibrated([0.5, 0.5]))
    excess = np.zeros((400, 2, 10, 1))
    excess[200:, 0, 0, 0] = 4
    errors = 10 * (grid[:, 0] - np.repeat([0.7, 0.2], 200)[:, None]) ** 2
    found = fewest_errors(prior, grid, excess, errors).exponents(np.dstack(excess[[0, -1]]))
    np.testing.assert_allclose(found[0], [0.7, 0.2], atol=0.02)


def test_a_few_errors_hardly_move_the_slopes_apart():
    grid, prior = weight_grid(2, 15), Calibration(**calibrated([0.5, 0.5]))
    excess = np.zeros((3, 2, 10, 1))
    excess[:, 0, 0, 0] = 4
    found = fewest_errors(prior, grid, excess, np.tile(grid[:, 0] > 0.3, (3, 1)).astype(float))
    changes = np.log(found.slopes / prior.slopes)[0]
    assert changes[1] > changes[0] - changes[1] > 0 and np.ptp(changes[1:]) < 1e-6


@pytest.mark.parametrize(("audio", "wins"), [(0.5, "pause"), (0.95, "word")])
def test_still_lips_overrule_another_voice_as_far_as_they_are_trusted(audio, wins):
    """The sound is sure of a word, by 60 nats. The lips prefer the pause, by 25."""
    scores = StreamScores(
        np.float32([[[-60, 0, -80]], [[0, -25, -25]]]), np.zeros((2, 3)), ["audio", "video"]
    )
    scores.pauses, exponents = [0], np.array([[audio], [1 - audio]])
    changed = allowing_other_voices(scores, 18)
    assert scores.weighted(exponents.T).argmax() == 1
    assert ["pause", "word"][changed.weighted(exponents.T).argmax()] == wins
    np.testing.assert_array_equal(changed.stacked[:, :, 1:], scores.stacked[:, :, 1:])


def test_weights_by_state_do_not_depend_on_the_streams_levels():
    scores, weights = heard(1), np.random.default_rng(0).dirichlet([1, 1], STATES)
    relative = scores.stacked - scores.stacked.max(axis=2, keepdims=True)
    expected = relative[0] * weights[:, 0] + relative[1] * weights[:, 1]
    for level in (0, 500):
        found = by_exponents(
            scores.with_scores(scores.stacked + np.array([level, 0])[:, None, None]), by_state=weights
        )
        np.testing.assert_allclose(
            log_softmax(found.scores, axis=1), log_softmax(expected, axis=1), atol=1e-3
        )
        np.testing.assert_allclose(found.exponents, weights[expected.argmax(axis=1)])


def test_the_same_weights_in_all_states_are_plain_exponents():
    scores, exponents = heard(1), np.random.default_rng(0).random((FRAMES, 2))
    found = by_exponents(scores, exponents, by_state=np.tile([0.7, 0.3], (STATES, 1)))
    np.testing.assert_allclose(found.scores, by_exponents(scores, exponents * [0.7, 0.3]).scores, atol=1e-3)
