"""MSP and MWSP, the baselines of Seymour, Stewart and Ming, as Gurban et al. describe them."""

from typing import Annotated

import numpy as np
from annotated_types import Interval

from ...base.arrays import Array
from ...hmm.model.scores import StreamScores
from ..method import fusion_method
from ..weights import weight_grid


@fusion_method("msp")
def msp(scores: StreamScores) -> Array:
    """Score each state by its largest posterior: from any one stream, or from the product of all."""
    return _largest(scores, np.vstack([np.eye(len(scores)), np.ones(len(scores))]))


@fusion_method("mwsp")
def mwsp(scores: StreamScores, steps: Annotated[int, Interval(ge=1, le=100)] = 10) -> Array:
    """Score each state by its largest posterior over a grid of stream weights."""
    return _largest(scores, weight_grid(len(scores), steps))


def _largest(scores: StreamScores, exponents: Array) -> Array:
    from ...hmm.kernels.posteriors import largest_log_posterior  # Planning a run must not load kernels.

    return largest_log_posterior(scores.stacked, exponents)
