"""Finding by how much the first stream is late against each other, and putting them back in step."""

import numpy as np

from ....base.arrays import Array
from ....base.moments import moving_average
from ....hmm.model.scores import StreamScores
from .cues import log_agreement
from .settings import Settings

# Offsets are tried this many seconds apart, and judged on frames as far apart.
STEP = 0.02
FRAMES_AT_ONCE = 200


def find_offsets(scores: StreamScores, usual: Array, settings: Settings) -> Array:
    """(frames, streams), in frames: where the streams agree best over two stretches, if that is clear.

    usual: (streams,), the agreement with the first on clean speech. Under half of it, a stream is no witness.
    """
    stride = max(1, round(STEP * scores.frame_rate))
    reach, offsets = (
        round(settings.offset * scores.frame_rate / stride),
        np.zeros((scores.frames, len(scores)), int),
    )
    first, *others = scores.posterior(settings.sharpness)[:, ::stride]
    window = min(round(2 * settings.stretch * scores.frame_rate / stride), len(first))
    for stream, other in enumerate(others if reach else (), 1):
        agreement = moving_average(log_agreement(_by_offset(first, other, reach), scores.states), window)
        # The frames of one moment are one piece of evidence.
        gain = agreement - np.maximum(agreement[:, reach, None], usual[stream] / 2)
        evidence = gain * window * stride / scores.frame_rate / settings.moment
        best = np.where(evidence.max(axis=1) > settings.offset_evidence, evidence.argmax(axis=1) - reach, 0)
        offsets[:, stream] = stride * best.repeat(stride)[: scores.frames]
    return offsets


def _by_offset(first: Array, other: Array, reach: int) -> Array:
    """(frames, 2 reach + 1): the product of each posterior with the other's, from later to earlier."""
    parts = []
    for start in range(0, len(first), FRAMES_AT_ONCE):
        own, low = first[start : start + FRAMES_AT_ONCE], max(0, start - reach)
        near = other[low : start + len(own) + reach]
        partners = (start - low + np.arange(len(own))[:, None] - np.arange(-reach, reach + 1)).clip(
            0, len(near) - 1
        )
        parts.append(np.take_along_axis(own @ near.T, partners, axis=1))
    return np.vstack(parts)
