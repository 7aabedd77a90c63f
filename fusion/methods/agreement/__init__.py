"""The default fusion: exponents that leave the learned weights as far as each stream looks damaged.

docs/fusion.md has its equations and the reasons for them.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ....base.arrays import Array
from ....base.parts import Learned
from ....hmm.model.scores import StreamScores, Weighted
from ...method import Fused, HeldOut, fusion_method
from .calibration import calibrate
from .cues import Cues
from .offsets import find_offsets
from .settings import Settings
from .weighting import Calibration

LEAST_SUM = 0.5


@fusion_method("agreement")
@dataclass(frozen=True)
class Agreement(Settings):
    """Weights the streams in each frame by how damaged each looks, and by how well they agree."""

    def learn(self, held_out: Iterable[HeldOut], degraded: Iterable[HeldOut] = ()) -> Learned:
        """Calibrate the method on held-out speech, clean and degraded, and give the fields of
        `Calibration`.
        """
        return {
            name: np.round(values, 6) for name, values in vars(calibrate(held_out, degraded, self)).items()
        }

    def __call__(self, scores: StreamScores, learned: Learned) -> Fused:
        calibration = Calibration.of(learned, scores)
        offsets = find_offsets(scores, calibration.agreement[0, 0], self)
        cues = Cues(scores.delayed(offsets) if offsets.any() else scores, self)
        excess = calibration.excess(cues)
        exponents = calibration.exponents(excess)
        corrected = calibration.corrected(cues, exponents)
        gain = calibration.gain(exponents, calibration.accord(cues)) if calibration.synergy else 1.0
        exponents = exponents * self._sum(calibration.damage(excess))
        return Fused(Weighted(corrected, (gain * exponents).T), exponents.T, offsets / scores.frame_rate)

    def _sum(self, damage: Array) -> Array | float:
        return 1.0


@fusion_method("agreement-sum", like="agreement")
class AgreementSum(Agreement):
    """As `agreement`, but the exponents' sum falls when even the soundest stream is damaged."""

    def _sum(self, damage: Array) -> Array:
        return np.maximum(np.exp(-damage.min(axis=0)), LEAST_SUM)
