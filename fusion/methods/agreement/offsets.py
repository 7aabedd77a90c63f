"""Finding by how much the first stream is late against each other, and putting them back in step."""

import numpy as np

from ....base.arrays import Array
from ....base.moments import moving_average
from ....hmm.model.scores import StreamScores
from .cues import log_agreement
from .kernels import same_state_shifted
from .settings import Settings

# Offsets are tried this many seconds apart, and judged on frames as far apart.
STEP = 0.02
# Streams that agree by less than this share of the usual are searched again, so many times as far.
POOR_AGREEMENT, FURTHER = 0.75, 5
# In seconds. Shifts so close to the best belong to its peak.
PEAK_WIDTH = 0.25


def find_offsets(scores: StreamScores, usual: Array, settings: Settings) -> Array:
    """Give the frames (frames, streams) by which each stream is clearly ahead of the first, or else zero.

    usual: (streams,), the agreement with the first on clean speech. Under half of it, a stream is no witness.
    """
    stride = max(1, round(STEP * scores.frame_rate))
    reach = round(settings.offset * scores.frame_rate / stride)
    offsets = np.zeros((scores.frames, len(scores)), int)
    first, *others = (stream.posterior(settings.sharpness) for stream in scores.streams)
    for stream, other in enumerate(others if reach else [], 1):
        agreement, moments = _agreement(first, other, stride, reach, scores.frame_rate, settings)
        best, shift = agreement.max(axis=1), agreement.argmax(axis=1) - reach
        evidence = moments * (best - np.maximum(agreement[:, reach], usual[stream] / 2))
        # The best shift at the edge of the search may be only the flank of a peak beyond it.
        at_edge = abs(shift) == reach
        near = np.where((evidence > settings.offset_evidence) & ~at_edge, stride * shift, 0)
        offsets[:, stream] = near.repeat(stride)[: scores.frames]
        if (at_edge | (best < POOR_AGREEMENT * usual[stream])).any():
            far = _far_offsets(first, other, 2 * stride, reach * FURTHER // 2, scores, settings)
            offsets[:, stream] = np.where(far, far, offsets[:, stream])
    return offsets


def _far_offsets(
    first: Array, other: Array, stride: int, reach: int, scores: StreamScores, settings: Settings
) -> Array:
    """Give the offsets (frames,) that stand out from all others in a wide search, or else zero.

    Pauses do not count here. A noisy stream hears them everywhere, so they would match at some shift.
    """
    speech = first.copy()
    speech[:, scores.pauses] = 0
    agreement, moments = _agreement(speech, other, stride, reach, scores.frame_rate, settings)
    shifts = stride * np.arange(-reach, reach + 1)
    best = shifts[agreement.argmax(axis=1)]
    is_rival = abs(shifts - best[:, None]) > PEAK_WIDTH * scores.frame_rate
    evidence = moments * (agreement.max(axis=1) - agreement.max(axis=1, where=is_rival, initial=-np.inf))
    is_beyond = (abs(best) >= settings.offset * scores.frame_rate - stride) & (abs(best) < shifts[-1])
    return np.where(is_beyond & (evidence > settings.offset_evidence), best, 0).repeat(stride)[
        : scores.frames
    ]


def _agreement(
    first: Array, other: Array, stride: int, reach: int, frame_rate: float, settings: Settings
) -> tuple[Array, float]:
    """Give the mean log agreement (frames / stride, shifts) of two streams' posteriors over two stretches.

    Also give the number of moments in that window. The frames of one moment are one piece of evidence.
    """
    same = same_state_shifted(first, other, stride, reach)
    window = min(round(2 * settings.stretch * frame_rate / stride), len(same))
    moments = window * stride / frame_rate / settings.moment
    return moving_average(log_agreement(same, first.shape[1]), window), moments
