"""A model of any speech, made from the scores of the models' own states (the online garbage model).

In each frame, the right state scores nearly as well as the best, and a wrong one like the median. The filler
lies between the two. So it needs no training, and suits any models, streams and fusion.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array

# The filler's fit. Words that are said fit better, and words that are forced on other speech fit worse.
FILLER_FIT = 0.62
# The median is slow to find, and changes little from frame to frame.
FRAMES_FOR_A_MEDIAN = 4


class Fits(NamedTuple):
    """How well each state fits each frame: 1 for the frame's best state, and about 0 for its median one.

    states: (frames, states). pause: (frames,), of the best state of silence.
    """

    states: Array
    pause: Array


def fits_of(scores: Array, pauses: Sequence[int]) -> Fits:
    """Turn log scores (frames, states) into fits. pauses: the numbers of the silence's states.

    All frames share one scale, so a frame that tells little about the states also counts for little.
    """
    below_best = scores - scores.max(axis=1, keepdims=True)
    states = 1 + below_best / np.float32(fit_scale(below_best, pauses))
    return Fits(states, states[:, pauses].max(axis=1))


def fit_scale(below_best: Array, pauses: Sequence[int]) -> float:
    """Measure how far the median state lies below the best, in the frames of speech if there are any.

    below_best: (frames, states), the log scores less each frame's highest.
    """
    sample, middle = below_best[::FRAMES_FOR_A_MEDIAN], (below_best.shape[1] - 1) // 2
    medians = np.partition(sample, middle, axis=1)[:, middle]
    spoken = medians[sample[:, pauses].max(axis=1) < (1 - FILLER_FIT) * medians]
    return max(-float((spoken if len(spoken) else medians).mean()), 1e-6)
