"""The three mappings from entropy to stream exponents of Gurban et al., for any number of streams.

entropy: (frames, streams) in bits. Each returns (frames, streams); each row sums to one.
"""

from collections.abc import Callable
from typing import Annotated

import numpy as np
from annotated_types import Interval

from ...base.arrays import Array
from ...base.moments import moving_average
from ...hmm.model.scores import StreamScores
from ..method import Fused, by_exponents, fusion_method

# Far below any difference that matters, and enough to turn 0/0 into equal shares.
_TINY = 1e-12


def negative_weights(entropy: Array, max_entropy: float) -> Array:
    """Weight each stream by how far its entropy lies below the largest possible (equation 2)."""
    return _proportions(np.maximum(max_entropy - entropy, _TINY))


def inverse_weights(entropy: Array, max_entropy: float) -> Array:
    """Weight each stream in proportion to one over its entropy (equation 3)."""
    return _proportions(1 / np.maximum(entropy, _TINY))


def plane_weights(entropy: Array, max_entropy: float) -> Array:
    """Weight the streams linearly in all entropies; one that alone has the largest gets 0 (equation 4)."""
    streams = entropy.shape[1]
    lead = entropy.mean(axis=1, keepdims=True) - entropy
    return 1 / streams + lead / ((streams - 1) * max(max_entropy, _TINY))


def _proportions(values: Array) -> Array:
    return values / values.sum(axis=1, keepdims=True)


MAPPINGS = {"negative": negative_weights, "inverse": inverse_weights, "plane": plane_weights}


def _register(name: str, mapping: Callable[[Array, float], Array]) -> None:
    @fusion_method(name)
    def method(scores: StreamScores, window: Annotated[float, Interval(ge=0, le=600)] = 0.0) -> Fused:
        """window: the seconds over which the entropy is averaged."""
        entropy = moving_average(scores.entropy, round(window * scores.frame_rate))
        return by_exponents(scores, mapping(entropy, scores.max_entropy))


for _name, _mapping in MAPPINGS.items():
    _register(_name, _mapping)
