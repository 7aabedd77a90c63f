"""What the streams look like on clean speech that the models have not heard."""

from collections.abc import Iterable
from dataclasses import dataclass, fields

import numpy as np

from ....base.arrays import Array
from ....base.moments import moving_average
from ....base.parts import Learned
from ....hmm.model.scores import StreamScores
from ...method import HeldOut
from ...weights import weight_grid
from .constants import Constants
from .symptoms import agreements, moments, stretches

# A median absolute deviation times this is the standard deviation of a normal distribution.
TO_DEVIATION = 1.4826
# Limits on the spread of a stretch's symptoms. Few held-out utterances can be
# alike by chance; and a misfit several times the usual is a fault, however much speakers differ.
LEAST_SPREADS = (0.05, 0.1, 0.2, 1.0)
LARGEST_SPREADS = (0.3, np.inf, np.inf, np.inf)
WEIGHT_STEPS = 20
# Accuracy is smoothed over weights this far apart, and differences under so many points are ties.
WEIGHT_SMOOTHING = 0.05
TIE = 0.5


@dataclass(frozen=True)
class Calibration:
    """weights: (streams,), the best on clean speech. usual, spread: (streams, 4) of `stretches`.

    misfit, change: (2, streams), the median of `moments`, and the decile on the side of a fault.
    agreement: (2, streams, streams), the median of `agreements` over a stretch, and its spread.
    """

    weights: Array
    usual: Array
    spread: Array
    misfit: Array
    change: Array
    agreement: Array

    @classmethod
    def of(cls, learned: Learned, scores: StreamScores) -> "Calibration":
        """For the streams that are there."""
        whole = cls(*(learned[field.name] for field in fields(cls)))
        if len(scores) == len(scores.all_names):
            return whole
        streams = list(map(scores.all_names.index, scores))
        weights = whole.weights[streams] + 1e-6
        return cls(
            weights / weights.sum(),
            whole.usual[streams],
            whole.spread[streams],
            whole.misfit[:, streams],
            whole.change[:, streams],
            whole.agreement[:, streams][:, :, streams],
        )


def calibrate(held_out: Iterable[HeldOut], constants: Constants) -> Calibration:
    """Medians throughout, since real corpora hold damaged recordings even among the clean."""
    misfit, change, symptoms, agreeing, errors, words = [], [], [], [], [], 0
    for utterance in held_out:
        scores, grid = utterance.scores, weight_grid(len(utterance.scores), WEIGHT_STEPS)
        seen = moments(scores, constants)
        # Neighbouring frames say much the same.
        sampled = slice(None, None, max(1, round(scores.frame_rate / 10)))
        misfit.append(seen.misfit[sampled].copy())
        change.append(seen.change[sampled].copy())
        symptoms.append(stretches(scores, seen.misfit, np.ones_like(seen.misfit), constants))
        stretch = round(constants.stretch_seconds * scores.frame_rate)
        agreeing.append(moving_average(agreements(scores, constants), stretch)[sampled].copy())
        errors.append(utterance.errors(grid) if utterance.errors else [0] * len(grid))
        words += utterance.words

    usual, spread = _centre_and_spread(symptoms)
    found = (
        best_weights(grid, 100 - 100 * np.sum(errors, axis=0) / max(words, 1)),
        usual,
        spread.clip(LEAST_SPREADS, LARGEST_SPREADS),
        np.percentile(np.concatenate(misfit), [50, 90], axis=0),
        np.percentile(np.concatenate(change), [50, 10], axis=0),
        _centre_and_spread(agreeing),
    )
    return Calibration(*(np.array(values, np.float64).round(6) for values in found))


def best_weights(grid: Array, accuracies: Array) -> Array:
    """Of the weights (points, streams) that tie for the best accuracy, those nearest the best stream."""
    nearness = np.exp(-0.5 * (np.abs(grid[:, None] - grid).sum(axis=2) / 2 / WEIGHT_SMOOTHING) ** 2)
    smoothed = nearness @ accuracies / nearness.sum(axis=1)
    strongest = accuracies[grid.argmax(axis=0)].argmax()
    return grid[np.where(smoothed >= smoothed.max() - TIE, grid[:, strongest], -1).argmax()]


def _centre_and_spread(pieces: Iterable[Array]) -> tuple[Array, Array]:
    values = np.concatenate(list(pieces))
    centre = np.median(values, axis=0)
    return centre, TO_DEVIATION * np.median(np.abs(values - centre), axis=0)
