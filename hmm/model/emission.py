"""Log densities of the streams' Gaussian mixtures: [x * x, x, 1] times a matrix of coefficients."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ...base.arrays import Array
from ..kernels.densities import LOG_ZERO, Densities, Scoring, into_blocks, new_blocks, score_all
from ..kernels.moments import add_moments
from .parameters import Mixture

# The product's terms cancel. Up to this size of term, float32 keeps a score within about 0.002.
LARGEST_FLOAT32_TERM = 3e4

# The streams' frames in the kernels' blocks, and their number.
Expanded = tuple[Array, int]


class Emissions:
    """The Gaussian mixtures of one stream in every state, as coefficients of [x * x, x, 1].

    x is a frame less the `centre`. State k has rows first[k] to first[k + 1] of `coefficients`. A Gaussian
    that several states share has a row for each.
    """

    def __init__(self, mixtures: Sequence[Mixture]) -> None:
        self.mixtures = mixtures
        self.gaussians = [gaussian for mixture in mixtures for gaussian in mixture.gaussians]
        self.first = np.cumsum([0, *(len(mixture.gaussians) for mixture in mixtures)])

        means = np.array([gaussian.mean.values for gaussian in self.gaussians], dtype=np.float64)
        variances = np.array([gaussian.variance.values for gaussian in self.gaussians], dtype=np.float64)
        weights = np.concatenate([mixture.weights for mixture in mixtures])
        self.centre = means.mean(axis=0).astype(np.float32)
        means -= self.centre

        distances = (means * means / variances).sum(axis=1)
        log_weights = np.log(weights, out=np.full(len(weights), LOG_ZERO), where=weights > 0)
        heights = log_weights - 0.5 * np.log(2 * np.pi * variances).sum(axis=1)
        # No frame scores higher in a state than this, which has all its components' means at once.
        self.peaks = np.logaddexp.reduceat(heights, self.first[:-1])
        constants = heights - 0.5 * distances
        self.coefficients = np.column_stack([-0.5 / variances, means / variances, constants])
        self.suits_float32 = distances.max() < LARGEST_FLOAT32_TERM
        # By row: which of the `versions` of the frames it sees.
        self.version_of = np.zeros(len(weights), int)

    def versions(self, frames: Array) -> Sequence[Array]:
        """Give the frames as each group of Gaussians sees them. Only feature transforms make groups."""
        return (frames,)


class Scorer:
    """The Gaussians of some streams, packed into the arrays that the kernels read."""

    def __init__(self, streams: Sequence[Emissions], dtype: type) -> None:
        self._streams, self._dtype = streams, dtype
        self._centres = [emissions.centre.astype(dtype) for emissions in streams]
        widths = np.array([len(centre) for centre in self._centres])
        coefficients: list[Array] = []
        columns, first = [], []
        rows = self._columns = 0
        for emissions, width in zip(streams, widths.tolist(), strict=True):
            padding = np.zeros((len(emissions.coefficients), 2 * (widths.max() - width)))
            coefficients.append(np.hstack([emissions.coefficients, padding], dtype=dtype))
            columns.append(self._columns + width * emissions.version_of)
            first.append(rows + emissions.first)
            rows, self._columns = rows + len(padding), int(columns[-1].max()) + width
        deepest = int(np.diff(first).max())
        self.densities = Densities(
            np.vstack(coefficients), np.hstack(columns), np.array(first), widths, deepest
        )
        self._all_states = np.arange(len(first[0]) - 1, dtype=np.int32)

    def expand(self, streams: Sequence[Array]) -> Expanded:
        """Pack each stream's frames (frames, width), less its centre, into the kernels' blocks."""
        blocks, column = new_blocks(len(streams[0]), self._columns, self._centres[0]), 0
        for emissions, frames, centre in zip(self._streams, streams, self._centres, strict=True):
            for version in emissions.versions(frames):
                into_blocks(version, centre, blocks, column)
                column += len(centre)
        return blocks, len(streams[0])

    def scoring(self, expanded: Expanded, exponents: Any, states: Array | None = None) -> Scoring:
        """Describe the fused scores of the given states, or of all, without computing them yet.

        exponents: (streams,), or (streams, all states).
        """
        exponents = np.ascontiguousarray(exponents, self._dtype).reshape(len(self._streams), -1)
        return Scoring(self.densities, *expanded, exponents, self._all_states if states is None else states)


class BareFrames:
    """Frames (frames, width) less a centre, to be scored under coefficients that belong to no model set."""

    def __init__(self, frames: Array, centre: Array | None = None) -> None:
        self.count, width = frames.shape
        centre = np.zeros(width, np.float32) if centre is None else np.ascontiguousarray(centre, np.float32)
        self._blocks, self._widths = new_blocks(self.count, width, centre), np.array([width])
        into_blocks(frames, centre, self._blocks, 0)

    def log_densities(self, coefficients: Array, first: Array | None = None) -> Array:
        """Compute the frames' log densities (frames, mixtures) in float32.

        Mixture k has rows first[k] to first[k + 1] of the coefficients. Without `first`, all rows are one.
        """
        densities = self._densities(coefficients, first)
        states = np.arange(densities.first.shape[1] - 1, dtype=np.int32)
        return all_scores(Scoring(densities, self._blocks, self.count, np.ones((1, 1), np.float32), states))

    def moments(self, coefficients: Array, least: float) -> Array:
        """Sum [x * x, x, 1] over the frames for each Gaussian of one mixture, by its posteriors from `least`
        up.

        Returns (gaussians, 2 * width + 1).
        """
        add_moments(
            sums := np.zeros(coefficients.size),
            self._densities(coefficients),
            self._blocks,
            *self._posteriors,
            least,
        )
        return sums.reshape(coefficients.shape)

    @cached_property
    def _posteriors(self) -> tuple[Array, Array, Array]:
        return np.arange(self.count, dtype=np.int32), np.zeros(self.count, np.int32), np.ones(self.count)

    def _densities(self, coefficients: Array, first: Array | None = None) -> Densities:
        rows, terms = len(coefficients), np.ascontiguousarray(coefficients, np.float32)
        first, deepest = (np.array([0, rows]), rows) if first is None else (first, int(np.diff(first).max()))
        return Densities(terms, np.zeros(rows, int), first[None], self._widths, deepest)


def all_scores(scores: Array | Scoring) -> Array:
    """Compute the scores (frames, states) that a `Scoring` describes. An array is returned as it is."""
    if not isinstance(scores, Scoring):
        return scores
    score_all(scores, made := np.empty((scores.frames, len(scores.states)), scores.blocks.dtype))
    return made


def in_float32(scores: Array) -> Array:
    """Convert scores to float32, so that the search is compiled for one type only."""
    return scores if scores.dtype == np.float32 else scores.clip(LOG_ZERO, -LOG_ZERO).astype(np.float32)
