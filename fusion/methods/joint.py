"""The method `joint`: a network that takes all streams at once, together with the streams' Gaussians.

The decoder runs the network, and fuses the Gaussians. Here the two are weighed against each other.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Annotated

import numpy as np
from annotated_types import Interval

from ...base.arrays import Array
from ...base.errors import UsageError
from ...base.parts import Learned
from ...hmm.model.scores import StreamScores
from ..method import HeldOut, fusion_method

JOINT = "joint"
# Gaussians overstate each frame's evidence about so many times as much as a network does.
OVERSTATEMENT = 3.0
# The scales that are tried: the network's share of the fused score, and a factor of the whole.
SHARES, FACTORS = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0), (0.6, 1.0, 1.6, 2.6)
# The normal prior's means and deviations: of the share, and of the factor's logarithm.
PRIOR_SHARE, PRIOR_LOG_FACTOR = (0.5, 0.3), (0.5, 0.5)
# So many more word errors make a pair of scales e times less likely.
ERRORS_FOR_A_NAT = 3.0
# An utterance errs alike in its degraded forms, so each of those errors counts less.
DEGRADED_WEIGHT = 0.5


@fusion_method(JOINT)
@dataclass(frozen=True)
class Joint:
    """Adds the joint network's scores to those of the Gaussians, each times a scale from held-out speech.

    epochs: how often the network meets each training utterance. width: of its layers.
    """

    epochs: Annotated[int, Interval(ge=1, le=10_000)] = 40
    width: Annotated[int, Interval(ge=8, le=2048)] = 192

    def learn(self, held_out: Iterable[HeldOut], degraded: Iterable[HeldOut] = ()) -> Learned:
        """Learn the two scales from the word errors that held-out speech has under a grid of them.

        A few hundred words leave the best point to chance, so this gives the mean of a posterior.
        """
        shares, factors = (each.ravel() for each in np.meshgrid(SHARES, FACTORS))
        tried, errors = _scales(shares, factors), np.zeros(len(shares))
        for weight, utterances in (1, held_out), (DEGRADED_WEIGHT, degraded):
            for utterance in utterances:
                assert utterance.errors
                errors += weight * np.array(utterance.errors(tried, utterance.scores))
        cost = errors / ERRORS_FOR_A_NAT
        for values, (mean, deviation) in (shares, PRIOR_SHARE), (np.log(factors), PRIOR_LOG_FACTOR):
            cost += ((values - mean) / deviation) ** 2 / 2
        return {"scales": np.average(tried, axis=0, weights=np.exp(cost.min() - cost)).round(3)}

    def __call__(self, scores: StreamScores, learned: Learned) -> Array:
        """scores: the network's and the fused Gaussians', as if they were two streams."""
        return scores.weighted(learned["scales"])


def _scales(shares: Array, factors: Array) -> Array:
    return factors[:, None] * np.column_stack([OVERSTATEMENT * shares, 1 - shares])


def require_pytorch(way_around: str) -> None:
    """Refuse the method where PyTorch is not installed. way_around: what else the user can do."""
    if not find_spec("torch"):
        raise UsageError(
            f"the method {JOINT} needs PyTorch.\n"
            f"In avfuse's folder, run: pip install '.[neural]'. Or {way_around}."
        )
