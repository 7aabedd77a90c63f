"""Finding by how much the first stream is late against each other, and putting them back in step."""

import numpy as np

from ....base.arrays import Array
from ....base.moments import moving_average
from ....hmm.model.scores import StreamScores
from .cues import log_agreement
from .kernels import same_state
from .settings import Settings

# Offsets are tried this many seconds apart, and judged on frames as far apart.
STEP = 0.02


def find_offsets(scores: StreamScores, usual: Array, settings: Settings) -> Array:
    """(frames, streams), in frames: where the streams agree best over two stretches, if that is clear.

    usual: (streams,), the agreement with the first on clean speech. Under half of it, a stream is no witness.
    """
    stride = max(1, round(STEP * scores.frame_rate))
    reach, offsets = (
        round(settings.offset * scores.frame_rate / stride),
        np.zeros((scores.frames, len(scores)), int),
    )
    posterior = scores.posterior(settings.sharpness)
    for stream in range(1, len(scores) if reach else 1):
        same = same_state(posterior, 0, stream, stride, reach)
        window = min(round(2 * settings.stretch * scores.frame_rate / stride), len(same))
        agreement = moving_average(log_agreement(same, scores.states), window)
        # The frames of one moment are one piece of evidence.
        gain = agreement - np.maximum(agreement[:, reach, None], usual[stream] / 2)
        evidence = gain * window * stride / scores.frame_rate / settings.moment
        best = np.where(evidence.max(axis=1) > settings.offset_evidence, evidence.argmax(axis=1) - reach, 0)
        offsets[:, stream] = stride * best.repeat(stride)[: scores.frames]
    return offsets
