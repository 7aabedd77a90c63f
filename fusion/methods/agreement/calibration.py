"""Learning the weights and slopes that give the fewest word errors on held-out speech, clean and degraded."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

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
LEAST_SPREAD_OF_AGREEMENT = 0.1
# The prior's mean, which is all that a model has for a stream that could not be degraded.
USUAL_SLOPES = (0.5, 2.0, 0.1, 0.05, 0.2, 0.3, 0.2)
# Errors are counted at weights 1 / WEIGHT_STEPS apart, and between those are smoothed by a kernel as wide.
WEIGHT_STEPS = 14
FRAMES_TRIED = 8


def calibrate(clean: Iterable[HeldOut], degraded: Iterable[HeldOut], settings: Settings) -> Calibration:
    """clean: is gone through twice."""
    prior = _on_clean_speech(clean, settings)
    grid, excesses, errors = weight_grid(len(prior.weights), WEIGHT_STEPS), [], []
    for scores, _, errors_under in chain(clean, degraded):
        if errors_under:
            cues = Cues(scores, settings)
            excess = prior.excess(cues)
            excesses.append(excess[(np.arange(FRAMES_TRIED) * 2 + 1) * scores.frames // (2 * FRAMES_TRIED)])
            errors.append(errors_under(grid, prior.without_leanings(cues, prior.exponents(excess))))
    return fewest_errors(prior, np.array(excesses), grid, np.array(errors, float)) if errors else prior


def _on_clean_speech(clean: Iterable[HeldOut], settings: Settings) -> Calibration:
    """Medians throughout, since real corpora hold damaged recordings even among the clean."""
    momentary, lasting, agreement = [], [], []
    for scores, *_ in clean:
        cues = Cues(scores, settings)
        momentary.append(cues.momentary[:: max(1, round(settings.moment * scores.frame_rate))].copy())
        lasting.append(cues.lasting())
        agreement.append(cues.agreement())
    median, decile = np.percentile(np.concatenate(momentary), [50, 90], axis=0)
    usual, spread = _centre_and_spread(lasting)
    return prior_calibration(
        np.hstack([median, usual]), np.hstack([decile - median, spread]), _centre_and_spread(agreement)
    )


def prior_calibration(usual: Array, spread: Array, agreement: Array) -> Calibration:
    streams = len(usual)
    agreement = np.array([agreement[0], np.maximum(agreement[1], LEAST_SPREAD_OF_AGREEMENT)]) * (
        1 - np.eye(streams)
    )
    spread, slopes = spread.clip(LEAST_SPREADS, LARGEST_SPREADS), np.tile(USUAL_SLOPES, (streams, 1))
    return Calibration(np.full(streams, 1 / streams), usual, spread, agreement, slopes)


def fewest_errors(prior: Calibration, excess: Array, grid: Array, errors: Array) -> Calibration:
    """excess: (utterances, frames, streams, cues). errors: (utterances, points), under a grid of exponents.

    An error costs one nat, and the logarithms of the weights and slopes have unit normal priors.
    """
    from scipy.optimize import minimize  # Slow to import.

    frames, streams = excess.shape[1:3]
    excess, errors = excess.reshape(-1, *excess.shape[2:]), errors.repeat(frames, axis=0) / frames
    width = 1 / (len(np.unique(grid[:, 0])) - 1)

    def moved(steps: Array) -> Calibration:
        slopes = prior.slopes * np.exp(steps[streams:].reshape(streams, -1))
        return replace(prior, weights=normalised(prior.weights * np.exp(steps[:streams])), slopes=slopes)

    def cost(steps: Array) -> tuple[float, Array]:
        tried = moved(steps)
        exponents = tried.exponents(excess)
        nearness = (exponents @ grid.T - 0.5 * (grid**2).sum(axis=1)) / width**2
        shares = normalised(np.exp(nearness - nearness.max(axis=1, keepdims=True)))
        expected = (shares * errors).sum(axis=1, keepdims=True)
        by_exponent = (shares * (errors - expected)) @ grid / width**2
        by_logit = exponents * (by_exponent - (exponents * by_exponent).sum(axis=1, keepdims=True))
        by_slope = -np.einsum("ns,nsc->sc", by_logit, excess) * tried.slopes
        return expected.sum() + 0.5 * steps @ steps, np.append(by_logit.sum(axis=0), by_slope) + steps

    start = np.zeros(streams + prior.slopes.size)
    return moved(minimize(cost, start, jac=True, method="L-BFGS-B", bounds=[(-6, 6)] * len(start)).x)


def _centre_and_spread(pieces: Iterable[Array]) -> Array:
    values = np.concatenate(list(pieces))
    centre = np.median(values, axis=0)
    return np.array([centre, TO_DEVIATION * np.median(np.abs(values - centre), axis=0)])
