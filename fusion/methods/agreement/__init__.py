"""Stream exponents that start from the best clean weights, and leave them only as far as they must.

docs/fusion.md gives the reasons, and how the constants were chosen.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from ....base.parts import Learned
from ....hmm.model.scores import StreamScores
from ...method import Fused, HeldOut, fusion_method
from .calibration import Calibration, calibrate
from .constants import Constants
from .trust import falling_sum, fused_scores, trust


@fusion_method("agreement")
@dataclass(frozen=True)
class Agreement(Constants):
    def learn(self, held_out: Iterable[HeldOut]) -> Learned:
        return vars(calibrate(held_out, self))

    def __call__(self, scores: StreamScores, learned: Learned) -> Fused:
        clean = Calibration.of(learned, scores)
        exponents = trust(scores, clean, self).weights
        return Fused(fused_scores(scores, clean, exponents, self), exponents)


@fusion_method("agreement-sum", like="agreement")
class AgreementSum(Agreement):
    """The exponents' sum falls when no stream is sound."""

    def __call__(self, scores: StreamScores, learned: Learned) -> Fused:
        clean = Calibration.of(learned, scores)
        exponents = falling_sum(trust(scores, clean, self), self)
        return Fused(fused_scores(scores, clean, exponents, self), exponents)
