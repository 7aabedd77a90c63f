"""What the streams look like on clean speech that the models have not heard."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from ..base.arrays import Array
from ..base.moments import moving_average
from .evidence import Evidence, weight_grid
from .symptoms import STRETCH_SECONDS, agreements, moments, stretches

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

    frame_rate: float
    weights: Array
    usual: Array
    spread: Array
    misfit: Array
    change: Array
    agreement: Array

    def of(self, streams: list[int]) -> "Calibration":
        """For when only these streams are there."""
        weights = self.weights[streams] + 1e-6
        return Calibration(
            self.frame_rate,
            weights / weights.sum(),
            self.usual[streams],
            self.spread[streams],
            self.misfit[:, streams],
            self.change[:, streams],
            self.agreement[:, streams][:, :, streams],
        )

    def check(self, streams: int) -> None:
        """Raises ValueError unless it is whole, and of so many streams."""
        arrays = (self.weights, self.usual, self.spread, self.misfit, self.change, self.agreement)
        shapes = ((streams,), (streams, 4), (streams, 4), (2, streams), (2, streams), (2, streams, streams))
        if any(a.shape != shape or not np.isfinite(a).all() for a, shape in zip(arrays, shapes, strict=True)):
            raise ValueError

    def to_plain(self) -> dict[str, Any]:
        return {name: np.round(np.float64(value), 6).tolist() for name, value in vars(self).items()}

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> "Calibration":
        values: list[Any] = [np.float64(plain[field.name]) for field in fields(cls)]
        return cls(float(values[0]), *values[1:])


class Calibrator:
    """Medians throughout, since real corpora hold damaged recordings even among the clean."""

    def __init__(self, frame_rate: float, streams: int) -> None:
        self.frame_rate, self.grid = frame_rate, weight_grid(streams, WEIGHT_STEPS)
        self._errors, self._words = np.zeros(len(self.grid)), 0
        self._misfit: list[Array] = []
        self._change: list[Array] = []
        self._stretches: list[Array] = []
        self._agreements: list[Array] = []

    def add(self, evidence: Evidence) -> None:
        seen = moments(evidence, self.frame_rate)
        # Neighbouring frames say much the same.
        sampled = slice(None, None, max(1, round(self.frame_rate / 10)))
        self._misfit.append(seen.misfit[sampled].copy())
        self._change.append(seen.change[sampled].copy())
        self._stretches.append(stretches(evidence, seen.misfit, np.ones_like(seen.misfit), self.frame_rate))
        self._agreements.append(
            moving_average(agreements(evidence), round(STRETCH_SECONDS * self.frame_rate))[sampled].copy()
        )

    def add_errors(self, errors: Sequence[int], words: int) -> None:
        """Of one utterance, under each row of `grid`."""
        self._errors += errors
        self._words += words

    def calibration(self, weights: Array | None = None) -> Calibration:
        """Without weights, it takes those that made the fewest errors."""
        if weights is None:
            weights = best_weights(self.grid, 100 - 100 * self._errors / max(self._words, 1))
        usual, spread = _centre_and_spread(self._stretches)
        return Calibration(
            self.frame_rate,
            weights,
            usual,
            spread.clip(LEAST_SPREADS, LARGEST_SPREADS),
            np.percentile(np.concatenate(self._misfit), [50, 90], axis=0),
            np.percentile(np.concatenate(self._change), [50, 10], axis=0),
            np.array(_centre_and_spread(self._agreements)),
        )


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
