"""Calibrating word confidences and the rejection of what is no speech, on held-out training utterances."""

from dataclasses import dataclass
from pathlib import Path

from ...base.arrays import write_arrays
from ...recogniser.folder import CONFIDENCE_FILE
from ..data.held_out import HeldOutSet, HeldOutSide
from ..engine.tasks import Step


@dataclass(frozen=True)
class CalibrateConfidence(Step):
    """Learn word confidences, and the rejection of noises, from held-out utterances."""

    held_out: HeldOutSide

    def run(self, into: Path) -> None:
        """Write the weights of the logistic models."""
        from ..data.trials import calibrated_confidence  # It loads the kernels.

        write_arrays(into / CONFIDENCE_FILE, calibrated_confidence(HeldOutSet(self.held_out)))
