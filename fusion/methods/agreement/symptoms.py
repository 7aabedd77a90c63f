"""Signs, in the scores alone, that a stream is not as it was in training."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from ....base.arrays import Array
from ....base.moments import moving_average
from ....hmm.model.scores import StreamScores
from .constants import Constants


class Momentary(NamedTuple):
    """(frames, streams) logarithms, each over a moment around the frame.

    misfit: how far the best state's score lies below that state's peak; high in strong noise.
    change: how much the scores move from frame to frame; low where the stream is stuck.
    """

    misfit: Array
    change: Array


def moments(scores: StreamScores, constants: Constants) -> Momentary:
    window = round(constants.moment_seconds * scores.frame_rate)
    misfit = scores.shortfall
    watched = (
        scores.stacked[:, :, :: max(1, scores.states // constants.states_watched)] - scores.best[:, :, None]
    )
    change = np.abs(np.diff(watched, axis=1, append=watched[:, -2:][:, :1])).mean(axis=2)
    return Momentary(
        moving_average(np.log(misfit.T.clip(min=0) + constants.misfit_floor), window),
        np.log(moving_average(change.T, window).clip(min=0) + constants.change_floor),
    )


def stretch_slices(scores: StreamScores, constants: Constants) -> list[slice]:
    """Stretches that overlap by half; one, where the utterance is little longer than that."""
    count = max(1, round(2 * scores.frames / (constants.stretch_seconds * scores.frame_rate)) - 1)
    edges = np.linspace(0, scores.frames, count + 2).round().astype(int)
    return [slice(start, end) for start, end in zip(edges[:-2], edges[2:], strict=True)]


def stretches(scores: StreamScores, misfit: Array, counted: Array, constants: Constants) -> Array:
    """(stretches, streams, 4): the misfit, entropy, diversity and best score over a few seconds each.

    counted: (frames, streams), how much each frame counts. Diversity is the entropy of the mean
    posterior less the mean entropy: it falls when a stream says the same whatever is spoken.
    """
    rows = []
    for frames in stretch_slices(scores, constants):
        share = counted[frames] + 1e-6
        share /= share.sum(axis=0)
        means = [(values[frames] * share).sum(axis=0) for values in (misfit, scores.entropy, scores.best.T)]
        posterior = (share.T[:, None].astype(scores.stacked.dtype) @ scores.posterior()[:, frames])[:, 0]
        rows.append([*means[:2], -(posterior * np.log2(posterior)).sum(axis=1) - means[1], means[2]])
    return np.array(rows).transpose(0, 2, 1)


def agreements(scores: StreamScores, constants: Constants) -> Array:
    """(frames, streams, streams): the log of how much likelier than chance two streams name one state."""
    posterior = scores.posterior(constants.sharpness)
    together = np.ones((scores.frames, len(scores), len(scores)))
    for a, b in combinations(range(len(scores)), 2):
        together[:, a, b] = together[:, b, a] = np.vecdot(posterior[a], posterior[b])
    return np.log(together * scores.states + constants.least_agreement)
