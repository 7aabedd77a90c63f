"""The table of fusion methods. Each is a pure function from the streams' scores to fused scores."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..base.moments import moving_average
from .agreement import falling_sum, fused_scores, trust
from .calibration import Calibration
from .entropy_weights import MAPPINGS
from .evidence import Evidence, weight_grid

MWSP_STEPS = 10


@dataclass(frozen=True)
class Options:
    """exponents: (streams,) for `fixed`, or None for equal ones.

    window: frames over which entropy is averaged.
    """

    exponents: Array | None = None
    window: int = 1
    calibration: Calibration | None = None


class Fused(NamedTuple):
    """scores: (frames, states). exponents: (frames, streams), where the method works through them."""

    scores: Array
    exponents: Array | None = None


Method = Callable[[Evidence, Options], Fused]


def single(evidence: Evidence, stream: int) -> Fused:
    exponents = np.eye(evidence.streams)[stream]
    return Fused(evidence.scores[stream], np.broadcast_to(exponents, (evidence.frames, evidence.streams)))


def _by(evidence: Evidence, exponents: Array) -> Fused:
    return Fused(
        evidence.weighted(exponents), np.broadcast_to(exponents, (evidence.frames, evidence.streams))
    )


def _fixed(evidence: Evidence, options: Options) -> Fused:
    equal = np.full(evidence.streams, 1 / evidence.streams)
    return _by(evidence, equal if options.exponents is None else options.exponents)


def _from_entropy(mapping: Callable[[Array, float], Array]) -> Method:
    def method(evidence: Evidence, options: Options) -> Fused:
        return _by(evidence, mapping(moving_average(evidence.entropy, options.window), evidence.max_entropy))

    return method


def _largest_posterior(evidence: Evidence, exponents: Array) -> Fused:
    from .posteriors import largest_log_posterior

    return Fused(largest_log_posterior(evidence.scores, exponents))


def _msp(evidence: Evidence, _: Options) -> Fused:
    """Each state's largest posterior: from one stream alone, or from the product of all."""
    return _largest_posterior(evidence, np.vstack([np.eye(evidence.streams), np.ones(evidence.streams)]))


def _mwsp(evidence: Evidence, _: Options) -> Fused:
    """Each state's largest posterior over a grid of weights."""
    return _largest_posterior(evidence, weight_grid(evidence.streams, MWSP_STEPS))


def _agreement(evidence: Evidence, options: Options) -> Fused:
    assert options.calibration
    exponents = trust(evidence, options.calibration).weights
    return Fused(fused_scores(evidence, options.calibration, exponents), exponents)


def _agreement_sum(evidence: Evidence, options: Options) -> Fused:
    assert options.calibration
    exponents = falling_sum(trust(evidence, options.calibration))
    return Fused(fused_scores(evidence, options.calibration, exponents), exponents)


METHODS: dict[str, Method] = {
    "fixed": _fixed,
    **{name: _from_entropy(mapping) for name, mapping in MAPPINGS.items()},
    "msp": _msp,
    "mwsp": _mwsp,
    "agreement": _agreement,
    "agreement-sum": _agreement_sum,
}
CALIBRATED = ("agreement", "agreement-sum")
