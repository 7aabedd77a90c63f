"""The tasks of the method `joint`: its networks, and the learning of its scales."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...base.conditions import CLEAN
from ...frontend.conditions import Condition
from ...frontend.extractor import StreamSetup
from ...fusion.methods.joint import JOINT
from ...recogniser.joint.settings import JointTraining
from ...recogniser.training.settings import Reestimation, Refinement
from ..data.training_side import TrainingSide
from ..engine.tasks import Result, Task
from ..steps.joint import CalibrateJoint, TrainJoint

if TYPE_CHECKING:
    from .calibration_plan import Calibration
    from .experiment import Experiment
    from .hmm_plan import HmmSplit

# The share of the epochs that is spent without a held-out part.
HELD_OUT_SHARE = 0.3
# The degradations that are like what frontend/joint/mixtures.py and recogniser/joint/batches.py do.
TRAINED_IN = {
    "talker",
    "babble",
    "coloured",
    "white",
    "voice",
    "reshape",
    "grain",
    "noise",
    "occlude",
    "freeze",
}


def network_task(
    split: "HmmSplit", training: tuple[TrainingSide, list[StreamSetup], dict[str, Result], Reestimation]
) -> Task:
    """Plan the network of a split, or of a held-out part. training: the first fields of its step.

    A part's network only serves to learn the scales. So that it is not wasted, the split's goes on from it.
    """
    settings = split.recipe.method(JOINT).settings
    epochs = settings["epochs"] * (HELD_OUT_SHARE if split.within else 1 - HELD_OUT_SHARE)
    new_speakers = (split.within or split).split.tests_new_speakers
    step = TrainJoint(
        *training,
        model=Refinement(),
        trained=split.trained,
        start=None if split.within else split.calibration.parts[0].joint_network,
        settings=JointTraining(epochs, settings["width"], split.experiment.media.rate, new_speakers),
        seed=split.recipe.seed,
    )
    return split.plan.task(step, "train", f"{JOINT}, {split.label}")


def scales_task(calibration: "Calibration", agreement: Sequence[Task]) -> Task:
    """Plan the learning of the scales. agreement: that method's calibration, if there are several streams."""
    experiment, split, conditions = calibration.experiment, calibration.whole, calibration.conditions
    side = calibration.held_out(calibration.word_weights, conditions, agreement, experiment.usual_fusion)
    step = CalibrateJoint(side, split.recipe.method(JOINT))
    return split.plan.task(step, "calibrate", f"{JOINT}, {split.label}")


def unseen_conditions(experiment: "Experiment") -> list[bool | None]:
    """Tell for each test condition whether any of it is new to `joint`. A clean condition gives None.

    What the Gaussians were trained in, or the scales were tuned in, is not new either.
    """
    train = experiment.recipe.train
    met = (
        *experiment.calibration_conditions,
        *train.conditions,
        *train.copies,
        *train.copies_for_new_speakers,
    )
    seen = TRAINED_IN.union(*map(_kinds, met))
    return [bool(kinds - seen) if (kinds := _kinds(each)) else None for each in experiment.conditions]


def _kinds(condition: Condition) -> set[str]:
    """Name what a condition does, whatever its strength. Each recording of a noise is a kind of its own."""
    noise = str(getattr(condition, "source", None) or condition.noise)
    on_its_way = {key for key in ("voice", "reverb", "offset", "channel") if getattr(condition, key)}
    return {noise, condition.video, *on_its_way} - {CLEAN}
