"""Learning the weights and slopes that give the fewest word errors on held-out speech, clean and degraded."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ....base.arrays import Array
from ...method import HeldOut
from ...weights import weight_grid
from .cues import Cues
from .settings import Settings
from .weighting import Calibration, normalised

# A median absolute deviation times this is the standard deviation of a normal distribution.
TO_DEVIATION = 1.4826
# Limits on the spreads. Few held-out utterances can be alike by chance; and a misfit several times the usual
# is a fault, however much speakers differ.
LEAST_SPREADS = (0.2, 0.6, 0.05, 0.1, 0.2, 1.0)
LARGEST_SPREADS = (0.4, 1.0, 0.3, np.inf, np.inf, np.inf)
LEAST_SPREAD_OF_AGREEMENT, LEAST_SPREAD_OF_UNSEEN_SPEECH = 0.1, 0.03
# The prior's mean, which is all that a model has for a stream that could not be degraded. The cues are in the
# order of `Calibration.excess`. Compensated sound that is unsure has flat scores already, and needs no lower
# weight. It is the sound that is doubted in a contradiction, as a microphone hears other speakers too.
SLOPES_OF_SOUND = (0.12, 0.02, 0.03, 0.01, 0.03, 0.015, 0.12, 0.03, 0.5, 0.3)
SLOPES_OF_OTHER_STREAMS = (0.2, 0.4, 0.03, 0.1, 0.25, 0.06, 0.18, 1.5, 0.2, 0.02)
# The prior's deviations in the logarithm: of a weight, of all a stream's slopes together, and of each alone.
# A few held-out words can then make a stream more sensitive, and only many can tell the cues apart.
WEIGHT_DEVIATION, SHARED_DEVIATION, OWN_DEVIATION = 0.5, 1.0, 0.6
# Errors are counted at weights 1 / WEIGHT_STEPS apart, and smoothed by a normal kernel.
WEIGHT_STEPS, SMOOTHING = 15, 0.08
FRAMES_TRIED = 8
# The degraded forms of an utterance err alike, so together they count as so many at the most.
INDEPENDENT_FORMS = 3


def calibrate(clean: Iterable[HeldOut], degraded: Iterable[HeldOut], settings: Settings) -> Calibration:
    """Learn the cues' usual levels from the clean utterances, and the rest from all."""
    prior = _on_clean_speech(clean, settings)
    grid = weight_grid(len(prior.weights), WEIGHT_STEPS)
    on_clean, on_degraded = (
        [_trial(each, prior, grid, settings) for each in some if each.errors] for some in (clean, degraded)
    )
    if not on_clean:
        return prior
    excess, errors = (np.array(each, float) for each in zip(*on_clean, *on_degraded, strict=True))
    errors[len(on_clean) :] /= max(1, len(on_degraded) / len(on_clean) / INDEPENDENT_FORMS)
    return fewest_errors(prior, grid, excess, errors)


def _trial(
    utterance: HeldOut, prior: Calibration, grid: Array, settings: Settings
) -> tuple[Array, Sequence[int]]:
    """Give an utterance's excess in a few frames, and its errors under each point of the grid."""
    assert utterance.errors
    excess = prior.excess(cues := Cues(utterance.scores, settings))
    frames = (np.arange(FRAMES_TRIED) * 2 + 1) * utterance.scores.frames // (2 * FRAMES_TRIED)
    return excess[:, :, frames], utterance.errors(grid, prior.corrected(cues, prior.exponents(excess)))


def _on_clean_speech(clean: Iterable[HeldOut], settings: Settings) -> Calibration:
    """Medians throughout, since real corpora hold damaged recordings even among the clean."""
    momentary, lasting, agreement, unseen = [], [], [], []
    for scores in (utterance.scores for utterance in clean):
        cues = Cues(scores, settings)
        momentary.append(cues.momentary[:, :, :: max(1, round(settings.moment * scores.frame_rate))].copy())
        lasting.append(cues.lasting)
        agreement.append(cues.lasting_agreement)
        unseen.append(cues.unseen_speech[None, None])
    median, decile = np.percentile(np.dstack(momentary), [50, 90], axis=2)
    usual, spread = _centre_and_spread(lasting)
    return prior_calibration(
        scores.of_sound,
        np.hstack([median, usual]),
        np.hstack([decile - median, spread]),
        _centre_and_spread(agreement),
        _centre_and_spread(unseen).ravel().clip(min=(0, LEAST_SPREAD_OF_UNSEEN_SPEECH)),
    )


def prior_calibration(
    of_sound: Sequence[bool], usual: Array, spread: Array, agreement: Array, unseen_speech: Array
) -> Calibration:
    """Make the calibration that holds before any errors are counted: equal weights, and the prior slopes.

    of_sound: for each stream, whether it reads the sound. The arrays are as in `Calibration`.
    """
    streams = len(usual)
    agreement = np.array([agreement[0], np.maximum(agreement[1], LEAST_SPREAD_OF_AGREEMENT)]) * (
        1 - np.eye(streams)
    )
    spread = spread.clip(LEAST_SPREADS, LARGEST_SPREADS)
    slopes = np.array([SLOPES_OF_SOUND if each else SLOPES_OF_OTHER_STREAMS for each in of_sound])
    return Calibration(
        np.full(streams, 1 / streams), usual, spread, agreement, unseen_speech, slopes, 1.0, 0.0
    )


def fewest_errors(prior: Calibration, grid: Array, excess: Array, errors: Array) -> Calibration:
    """Move the weights and slopes to where the errors are fewest, under normal priors on their logarithms.

    An error costs one nat. excess: (utterances, streams, cues, frames).
    errors: (utterances, points), under a grid of exponents.
    """
    from scipy.optimize import minimize  # Slow to import.

    frames, width = excess.shape[3], max(SMOOTHING, 1 / (len(np.unique(grid[:, 0])) - 1))
    # Most utterances have the same errors under any exponents, and need no working out.
    matters = np.ptp(errors, axis=1) > 0
    excess = excess[matters].transpose(1, 2, 0, 3).reshape(*excess.shape[1:3], -1)
    errors = errors[matters].T.repeat(frames, axis=1) / frames
    # A stream's steps are those of its weight, of all its slopes, and then of each slope.
    deviations = np.array([WEIGHT_DEVIATION, SHARED_DEVIATION, *[OWN_DEVIATION] * excess.shape[1]])

    def moved(steps: Array) -> Calibration:
        weight, shared, own = np.split(steps.reshape(-1, len(deviations)) * deviations, [1, 2], axis=1)
        weights = normalised(prior.weights * np.exp(weight[:, 0]))
        return replace(prior, weights=weights, slopes=prior.slopes * np.exp(shared + own))

    def cost(steps: Array) -> tuple[float, Array]:
        exponents = (tried := moved(steps)).exponents(excess)
        nearness = (grid @ exponents - 0.5 * (grid**2).sum(axis=1, keepdims=True)) / width**2
        shares = normalised(np.exp(nearness - nearness.max(axis=0)))
        expected = (shares * errors).sum(axis=0)
        by_exponent = grid.T @ (shares * (errors - expected)) / width**2
        by_logit = exponents * (by_exponent - (exponents * by_exponent).sum(axis=0))
        by_slope = -np.vecdot(excess, by_logit[:, None]) * tried.slopes
        by_step = np.column_stack([by_logit.sum(axis=1), by_slope.sum(axis=1), by_slope]) * deviations
        return expected.sum() + 0.5 * steps @ steps, by_step.ravel() + steps

    start = np.zeros(len(prior.weights) * len(deviations))
    # A stream never becomes less sensitive as a whole, since the held-out data lacks many kinds of damage.
    bounds = [(-6, 6), (0, 6), *[(-6, 6)] * excess.shape[1]] * len(prior.weights)
    best = minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds)
    return moved(best.x)


def _centre_and_spread(pieces: Iterable[Array]) -> Array:
    values = np.dstack(list(pieces))
    centre = np.median(values, axis=2)
    return np.array([centre, TO_DEVIATION * np.median(np.abs(values - centre[:, :, None]), axis=2)])
