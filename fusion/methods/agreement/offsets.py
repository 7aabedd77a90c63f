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


def find_offsets(scores: StreamScores, usual: Array, settings: Settings) -> Array:
    """(frames, streams), in frames: where the streams agree best over two stretches, if that is clear.

    usual: (streams,), the agreement with the first on clean speech. Under half of it, a stream is no witness.
    """
    stride = max(1, round(STEP * scores.frame_rate))
    reach, offsets = (
        round(settings.offset * scores.frame_rate / stride),
        np.zeros((scores.frames, len(scores)), int),
    )
    posteriors = [stream.posterior(settings.sharpness) for stream in scores.streams]
    for stream in range(1, len(scores) if reach else 1):
        same = same_state_shifted(posteriors[0], posteriors[stream], stride, reach)
        window = min(round(2 * settings.stretch * scores.frame_rate / stride), len(same))
        agreement = moving_average(log_agreement(same, scores.states), window)
        # The frames of one moment are one piece of evidence.
        gain = agreement.max(axis=1) - np.maximum(agreement[:, reach], usual[stream] / 2)
        evidence = gain * (window * stride / scores.frame_rate / settings.moment)
        if (is_clear := evidence > settings.offset_evidence).any():
            best = np.where(is_clear, agreement.argmax(axis=1) - reach, 0)
            offsets[:, stream] = stride * best.repeat(stride)[: scores.frames]
    return offsets
