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
from ...hmm.model.scores import StreamScores, Weighted
from ..method import Fused, HeldOut, fusion_method

JOINT = "joint"
# What the fused score is a weighted sum of. The last is the part of the Gaussians' that is not the sound's.
TERMS = ("posteriors", "priors", "gaussians", "lips")
# The normal prior of the four parameters that `_scales` takes.
PRIOR_MEANS, PRIOR_DEVIATIONS = np.array([0.5, 0.7, -0.2, 0.5]), np.array([0.8, 0.2, 0.4, 0.4])
TRIED = 32
# So many more word errors make a set of scales e times less likely.
ERRORS_FOR_A_NAT = 3.0
# An utterance errs alike in its degraded forms, so each of those errors counts less.
DEGRADED_WEIGHT = 0.5


@fusion_method(JOINT)
@dataclass(frozen=True)
class Joint:
    """Adds the joint network's scores to those of the Gaussians, with scales from held-out speech.

    epochs: how often the network meets each training utterance. width: of its layers.
    """

    epochs: Annotated[int, Interval(ge=1, le=10_000)] = 50
    width: Annotated[int, Interval(ge=8, le=2048)] = 192

    def learn(self, held_out: Iterable[HeldOut], degraded: Iterable[HeldOut] = ()) -> Learned:
        """Learn the scales of the `TERMS`, from the word errors of held-out speech under many sets of them.

        A few hundred words leave the best set to chance. So the sets are drawn from a prior, and the result
        is their mean, in which each counts for less as it makes more errors.
        """
        from scipy.stats import norm, qmc  # Slow to import.

        evenly = qmc.Sobol(len(TERMS), scramble=False).random(TRIED) + 0.5 / TRIED
        parameters = PRIOR_MEANS + PRIOR_DEVIATIONS * norm.ppf(evenly)
        tried, errors = np.array(list(map(_scales, parameters))), np.zeros(TRIED)
        for weight, utterances in (1, held_out), (DEGRADED_WEIGHT, degraded):
            for utterance in utterances:
                assert utterance.errors
                errors += weight * np.array(utterance.errors(tried, utterance.scores))
        likelihoods = np.exp((errors.min() - errors) / ERRORS_FOR_A_NAT)
        return {"scales": _scales(np.average(parameters, axis=0, weights=likelihoods)).round(3)}

    def __call__(self, scores: StreamScores, learned: Learned) -> Array:
        """scores: what `joint_terms` gives."""
        return scores.weighted(learned["scales"])


def _scales(parameters: Array) -> Array:
    """Give the scales of the `TERMS`.

    parameters: the logarithm of the network's scale; the power of the priors that its posteriors are divided
    by; the logarithm of the Gaussians' scale; and the share by which the lips' Gaussians count for more.
    """
    log_network, power, log_gaussians, more = parameters
    return np.exp([log_network, log_network, log_gaussians, log_gaussians]) * [1, -power, 1, max(more, 0)]


def joint_terms(log_posteriors: Array, log_priors: Array, gaussians: Fused) -> StreamScores:
    """Put the `TERMS` together as if they were streams, so that the search can weight them.

    log_posteriors: (frames, states), the network's. log_priors: (states,).
    gaussians: the streams' own scores, fused by a method that weights them.
    """
    assert isinstance(gaussians.given, Weighted)
    streams, exponents = gaussians.given
    lips = streams.weighted(np.where(streams.of_sound, 0, exponents))
    terms = np.array(np.broadcast_arrays(log_posteriors, log_priors, gaussians.scores, lips), lips.dtype)
    return StreamScores(terms, terms.max(axis=1), TERMS)


def require_pytorch(way_around: str) -> None:
    """Refuse the method where PyTorch is not installed. way_around: what else the user can do."""
    if not find_spec("torch"):
        raise UsageError(
            f"the method {JOINT} needs PyTorch.\n"
            f"In avfuse's folder, run: pip install '.[neural]'. Or {way_around}."
        )
