"""Signs, in the scores alone, that a stream is not as it was in training."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..base.moments import moving_average
from .evidence import Evidence

MOMENT_SECONDS = 0.15
STRETCH_SECONDS = 3.0
# Scores move together, so every few states are enough to see them change.
STATES_WATCHED = 32
# Frames are not independent, so plain posteriors are far too sure of themselves to be compared.
SHARPNESS = 0.125
# One frame of flat contradiction must not outweigh a word's worth of agreement.
LEAST_AGREEMENT = 1e-3


class Moments(NamedTuple):
    """(frames, streams) logarithms, each over a moment around the frame.

    misfit: how far the best state's score lies below that state's peak; high in strong noise.
    change: how much the scores move from frame to frame; low where the stream is stuck.
    """

    misfit: Array
    change: Array


def moments(evidence: Evidence, frame_rate: float) -> Moments:
    window = round(MOMENT_SECONDS * frame_rate)
    misfit = evidence.shortfall
    watched = evidence.scores[:, :, :: max(1, evidence.states // STATES_WATCHED)] - evidence.best[:, :, None]
    change = np.abs(np.diff(watched, axis=1, append=watched[:, -2:][:, :1])).mean(axis=2)
    return Moments(
        moving_average(np.log(misfit.T.clip(min=0) + 0.5), window),
        np.log(moving_average(change.T, window).clip(min=0) + 1e-3),
    )


def stretch_slices(frames: int, frame_rate: float) -> list[slice]:
    """Stretches that overlap by half; one, where the utterance is little longer than that."""
    count = max(1, round(2 * frames / (STRETCH_SECONDS * frame_rate)) - 1)
    edges = np.linspace(0, frames, count + 2).round().astype(int)
    return [slice(start, end) for start, end in zip(edges[:-2], edges[2:], strict=True)]


def stretches(evidence: Evidence, misfit: Array, counted: Array, frame_rate: float) -> Array:
    """(stretches, streams, 4): the misfit, entropy, diversity and best score over a few seconds each.

    counted: (frames, streams), how much each frame counts. Diversity is the entropy of the mean
    posterior less the mean entropy: it falls when a stream says the same whatever is spoken.
    """
    rows = []
    for frames in stretch_slices(evidence.frames, frame_rate):
        share = counted[frames] + 1e-6
        share /= share.sum(axis=0)
        means = [
            (values[frames] * share).sum(axis=0) for values in (misfit, evidence.entropy, evidence.best.T)
        ]
        posterior = (share.T[:, None].astype(evidence.scores.dtype) @ evidence.posterior()[:, frames])[:, 0]
        rows.append([*means[:2], -(posterior * np.log2(posterior)).sum(axis=1) - means[1], means[2]])
    return np.array(rows).transpose(0, 2, 1)


def agreements(evidence: Evidence) -> Array:
    """(frames, streams, streams): the log of how much likelier than chance two streams name one state."""
    posterior = evidence.posterior(SHARPNESS)
    together = np.ones((evidence.frames, evidence.streams, evidence.streams))
    for a, b in combinations(range(evidence.streams), 2):
        together[:, a, b] = together[:, b, a] = np.vecdot(posterior[a], posterior[b])
    return np.log(together * evidence.states + LEAST_AGREEMENT)
