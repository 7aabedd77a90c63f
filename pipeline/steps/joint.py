"""Training the joint network, and learning its scales on held-out training utterances."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ...base.arrays import read_arrays, write_arrays
from ...base.files import write_json
from ...base.parts import Choice, Instance
from ...base.seeds import generator
from ...fusion.method import HeldOut
from ...fusion.methods.joint import JOINT, TERMS
from ...recogniser.folder import AUTO_FILE, FUSION_FILE, JOINT_FILE
from ...recogniser.joint.settings import JointTraining
from ..data.held_out import HeldOutSet, HeldOutSide, ScoredUtterance
from ..engine.tasks import Result, Step
from .train import Training, trained_models

# So many of the held-out words are used, clean and again degraded. A language model's search is dearer.
WORDS_WITH_A_GRAPH, WORDS_WITH_A_LANGUAGE_MODEL = 1200, 500


@dataclass(frozen=True)
class TrainJoint(Training):
    """Train the joint network on the states of the models in `trained`.

    start: the result of another such step, whose network this one goes on from.
    """

    trained: Result
    start: Result | None
    settings: JointTraining
    seed: int

    def run(self, into: Path) -> None:
        """Write the network's arrays."""
        from ...recogniser.training.joint import train_joint  # It loads PyTorch.

        start = read_arrays(self.start.folder / JOINT_FILE) if self.start else None
        random = generator(self.seed, JOINT, "on" if start else "anew")
        with self.trainer(into) as trainer:
            models = trained_models(trainer, self.trained)
            arrays = train_joint(trainer, models, self.settings, random, start)
        write_arrays(into / JOINT_FILE, arrays)


@dataclass(frozen=True)
class CalibrateJoint(Step):
    """Learn the scales of the network and of the Gaussians, on utterances that neither was trained on."""

    held_out: HeldOutSide
    method: Choice

    def run(self, into: Path) -> None:
        """Write the scales, for the model and for the report."""
        held_out = HeldOutSet(self.held_out)
        words = WORDS_WITH_A_GRAPH if held_out.parts[0].decoder.system.graph else WORDS_WITH_A_LANGUAGE_MODEL
        clean, degraded = held_out.clean(words), held_out.degraded(words)
        arrays = Instance(self.method).learn(_judged(clean), degraded=_judged(degraded))
        write_arrays(into / FUSION_FILE.format(JOINT), arrays)
        keys = (f"fusion.{JOINT} (scale of the {term})" for term in TERMS)
        write_json(into / AUTO_FILE, dict(zip(keys, arrays["scales"].tolist(), strict=True)))


def _judged(utterances: Iterable[ScoredUtterance]) -> Iterator[HeldOut]:
    for each in utterances:
        scores, _ = each.data.decoder.joint_terms(each.scores)
        yield HeldOut(scores, len(each.transcript.text), each.errors)
