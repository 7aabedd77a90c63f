"""Learning the weights and slopes that give the fewest word errors on held-out speech, clean and degraded."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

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
USUAL_SLOPES = (0.4, 1.0, 0.08, 0.05, 0.2, 0.25, 0.2, 1.0, 0.3)
# Of contradiction, in the audio: a microphone hears other speakers, while the picture shows one.
AUDIOS_CONTRADICTION = 0.7
# Errors are counted at weights 1 / WEIGHT_STEPS apart, and smoothed by a normal kernel.
WEIGHT_STEPS, SMOOTHING = 15, 0.1
SYNERGIES, TOLERANCES = (0.0, 1.5), (0.5, 1.0, 2.0)
FRAMES_TRIED = 8
TIE, STANDARD_ERRORS = 0.01, 2


class Fit(NamedTuple):
    """cost: an error is one nat, and the prior's is added. errors: (utterances,), those to be expected."""

    calibration: Calibration
    cost: float
    errors: Array


def calibrate(clean: Iterable[HeldOut], degraded: Iterable[HeldOut], settings: Settings) -> Calibration:
    """The weights come from the clean utterances, and then the rest from all."""
    prior = _on_clean_speech(clean, settings)
    grid = weight_grid(len(prior.weights), WEIGHT_STEPS)
    if not (on_clean := _trials(clean, prior, grid, settings)):
        return prior
    usual = TOLERANCES.index(prior.tolerance)
    weighted = [
        fewest_errors(replace(prior, synergy=synergy), "weights", grid, *_stacked(on_clean, usual, at))[0]
        for at, synergy in enumerate(SYNERGIES)
    ]
    on_all = on_clean + _trials(degraded, weighted[0], grid, settings)
    fits = [
        _least_tolerant(
            [
                fewest_errors(
                    replace(each, tolerance=tolerance), "slopes", grid, *_stacked(on_all, column, row)
                )
                for column, tolerance in enumerate(TOLERANCES)
            ]
        )
        for row, each in enumerate(weighted)
    ]
    # No synergy is the more cautious, and a small difference is chance.
    least = min(fit.cost for fit in fits)
    return next(fit.calibration for fit in fits if fit.cost <= least * (1 + TIE))


def _least_tolerant(fits: list[Fit]) -> Fit:
    """More tolerance leaves unknown damage unanswered, so it must do better by more than chance would."""
    best = min(fits, key=lambda fit: fit.cost)

    def chance(fit: Fit) -> float:
        return STANDARD_ERRORS * math.sqrt(len(fit.errors)) * float(np.std(fit.errors - best.errors))

    return next(fit for fit in fits if fit.cost - best.cost <= chance(fit))


def _trials(
    held_out: Iterable[HeldOut], usual: Calibration, grid: Array, settings: Settings
) -> list[tuple[Array, Array]]:
    """For each utterance with labels: the excess in a few frames by tolerance, and errors by synergy."""
    candidates, trials = [replace(usual, synergy=synergy) for synergy in SYNERGIES], []
    for scores, _, errors_under in held_out:
        if errors_under:
            cues, frames = (
                Cues(scores, settings),
                (np.arange(FRAMES_TRIED) * 2 + 1) * scores.frames // (2 * FRAMES_TRIED),
            )
            excess = {each: replace(usual, tolerance=each).excess(cues) for each in TOLERANCES}
            upright, accord = (
                usual.without_leanings(cues, usual.exponents(excess[usual.tolerance])),
                usual.accord(cues).mean(),
            )
            errors = errors_under(
                np.vstack([grid * each.gain(grid.T, accord)[:, None] for each in candidates]), upright
            )
            trials.append(
                (
                    np.array([each[:, :, frames] for each in excess.values()]),
                    np.reshape(errors, (len(candidates), -1)),
                )
            )
    return trials


def _stacked(trials: list[tuple[Array, Array]], tolerance: int, synergy: int) -> tuple[Array, Array]:
    return np.array([excess[tolerance] for excess, _ in trials]), np.array(
        [errors[synergy] for _, errors in trials], float
    )


def _on_clean_speech(clean: Iterable[HeldOut], settings: Settings) -> Calibration:
    """Medians throughout, since real corpora hold damaged recordings even among the clean."""
    momentary, lasting, agreement = [], [], []
    for scores, *_ in clean:
        cues = Cues(scores, settings)
        momentary.append(cues.momentary[:, :, :: max(1, round(settings.moment * scores.frame_rate))].copy())
        lasting.append(cues.lasting)
        agreement.append(cues.lasting_agreement)
    median, decile = np.percentile(np.dstack(momentary), [50, 90], axis=2)
    usual, spread = _centre_and_spread(lasting)
    return prior_calibration(
        list(scores),
        np.hstack([median, usual]),
        np.hstack([decile - median, spread]),
        _centre_and_spread(agreement),
    )


def prior_calibration(names: Sequence[str], usual: Array, spread: Array, agreement: Array) -> Calibration:
    streams = len(usual)
    agreement = np.array([agreement[0], np.maximum(agreement[1], LEAST_SPREAD_OF_AGREEMENT)]) * (
        1 - np.eye(streams)
    )
    spread, slopes = spread.clip(LEAST_SPREADS, LARGEST_SPREADS), np.tile(USUAL_SLOPES, (streams, 1))
    slopes[[name == "audio" for name in names], -1] = AUDIOS_CONTRADICTION
    return Calibration(np.full(streams, 1 / streams), usual, spread, agreement, slopes, 1.0, 0.0)


def fewest_errors(
    prior: Calibration, which: Literal["weights", "slopes"], grid: Array, excess: Array, errors: Array
) -> Fit:
    """With those moved. Their logarithms have unit normal priors.

    excess: (utterances, streams, cues, frames). errors: (utterances, points), under a grid of exponents.
    """
    from scipy.optimize import minimize  # Slow to import.

    frames, width = excess.shape[3], max(SMOOTHING, 1 / (len(np.unique(grid[:, 0])) - 1))
    # Most utterances have the same errors under any exponents, and need no working out.
    matters, by_utterance = np.ptp(errors, axis=1) > 0, errors[:, 0].astype(float)
    excess, errors = (
        excess[matters].transpose(1, 2, 0, 3).reshape(*excess.shape[1:3], -1),
        errors[matters].T.repeat(frames, axis=1) / frames,
    )

    def moved(steps: Array) -> Calibration:
        if which == "weights":
            return replace(prior, weights=normalised(prior.weights * np.exp(steps)))
        return replace(prior, slopes=prior.slopes * np.exp(steps.reshape(prior.slopes.shape)))

    def shares_of_the_grid(exponents: Array) -> Array:
        nearness = (grid @ exponents - 0.5 * (grid**2).sum(axis=1, keepdims=True)) / width**2
        return normalised(np.exp(nearness - nearness.max(axis=0)))

    def cost(steps: Array) -> tuple[float, Array]:
        shares = shares_of_the_grid(exponents := (tried := moved(steps)).exponents(excess))
        expected = (shares * errors).sum(axis=0)
        by_exponent = grid.T @ (shares * (errors - expected)) / width**2
        by_logit = exponents * (by_exponent - (exponents * by_exponent).sum(axis=0))
        by_step = (
            by_logit.sum(axis=1)
            if which == "weights"
            else -np.vecdot(excess, by_logit[:, None]) * tried.slopes
        )
        return expected.sum() + 0.5 * steps @ steps, by_step.ravel() + steps

    start = np.zeros(getattr(prior, which).size)
    best = minimize(cost, start, jac=True, method="L-BFGS-B", bounds=[(-6, 6)] * len(start))
    expected = shares_of_the_grid((found := moved(best.x)).exponents(excess)) * errors
    by_utterance[matters] = expected.sum(axis=0).reshape(-1, frames).sum(axis=1)
    return Fit(found, by_utterance.sum() + 0.5 * best.x @ best.x, by_utterance)


def _centre_and_spread(pieces: Iterable[Array]) -> Array:
    values = np.dstack(list(pieces))
    centre = np.median(values, axis=2)
    return np.array([centre, TO_DEVIATION * np.median(np.abs(values - centre[:, :, None]), axis=2)])
