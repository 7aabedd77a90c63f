"""Training the joint network, and learning its scales on held-out training utterances."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ...base.arrays import read_arrays, write_arrays
from ...base.files import write_json
from ...base.parts import Choice, Instance
from ...base.seeds import generator
from ...fusion.method import HeldOut
from ...fusion.methods.joint import JOINT
from ...recogniser.folder import AUTO_FILE, FUSION_FILE, JOINT_FILE
from ..data.held_out import HeldOutSet, HeldOutSide, ScoredUtterance
from ..engine.tasks import Result, Step
from .train import Training, trained_models

# So many words are used, of those that are held out.
CLEAN_WORDS, DEGRADED_WORDS = 700, 1000


@dataclass(frozen=True)
class TrainJoint(Training):
    """Train the joint network on the states of the models in `trained`.

    start: the result of another such step, whose network this one goes on from.
    """

    trained: Result
    start: Result | None
    sound_rate: int
    epochs: float
    width: int
    seed: int

    def run(self, into: Path) -> None:
        """Write the network's arrays."""
        from ...recogniser.training.joint import train_joint  # It loads PyTorch.

        start = read_arrays(self.start.folder / JOINT_FILE) if self.start else None
        random = generator(self.seed, JOINT, "on" if start else "anew")
        with self.trainer(into) as trainer:
            models = trained_models(trainer, self.trained)
            arrays = train_joint(trainer, models, self.sound_rate, self.epochs, self.width, random, start)
        write_arrays(into / JOINT_FILE, arrays)


@dataclass(frozen=True)
class CalibrateJoint(Step):
    """Learn the scales of the network and of the Gaussians, on utterances that neither was trained on."""

    held_out: HeldOutSide
    method: Choice

    def run(self, into: Path) -> None:
        """Write the scales, for the model and for the report."""
        held_out = HeldOutSet(self.held_out)
        clean, degraded = held_out.clean(CLEAN_WORDS), held_out.degraded(DEGRADED_WORDS)
        arrays = Instance(self.method).learn(_judged(clean), degraded=_judged(degraded))
        write_arrays(into / FUSION_FILE.format(JOINT), arrays)
        keys = (f"fusion.{JOINT} (scale of the {what})" for what in ("network", "Gaussians"))
        write_json(into / AUTO_FILE, dict(zip(keys, arrays["scales"].tolist(), strict=True)))


def _judged(utterances: Iterable[ScoredUtterance]) -> Iterator[HeldOut]:
    for each in utterances:
        scores, _ = each.data.decoder.network_and_gaussians(each.scores)
        yield HeldOut(scores, len(each.transcript.text), each.errors)
