"""The tasks that learn from held-out parts of a split's training side: weights, fusion and confidences."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ...corpus.splits import Split, held_out, in_pairs
from ...frontend.conditions import Condition
from ...frontend.settings import AUTO
from ...fusion.methods.joint import JOINT
from ...recogniser.language import USUAL_WEIGHTS, WordWeights
from ..data.held_out import HeldOutPart, HeldOutSide
from ..engine.tasks import Step, Task
from ..steps.calibrate import Calibrate, ChooseWordWeights
from ..steps.confidence import CalibrateConfidence
from .joint_plan import scales_task

if TYPE_CHECKING:
    from .hmm_plan import HmmSplit

HELD_OUT_PARTS = 5
# More parts are held out in turn, each with models of its own, until they hold this many words.
HELD_OUT_WORDS = 500


class Calibration:
    """Plans all that one split learns from held-out data. whole: that split's other tasks."""

    def __init__(self, whole: "HmmSplit") -> None:
        self.whole, self.plan, self.experiment, self.recipe = (
            whole,
            whole.plan,
            whole.experiment,
            whole.recipe,
        )

    @property
    def chooses(self) -> tuple[bool, bool]:
        """Whether the language model's scale, and the penalty, are left to held-out data."""
        decode, language = self.recipe.decode, self.experiment.language
        return (
            bool(language.language_model) and decode.language_scale == AUTO,
            decode.penalty == AUTO and not language.is_isolated,
        )

    @property
    def learns_confidence(self) -> bool:
        """Whether confidences are learned. No result needs them, so `auto` gives them to the first model."""
        wanted = self.recipe.decode.confidence
        return self.whole.name == self.plan.splits[0].name if wanted == AUTO else bool(wanted)

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """The conditions in which methods and confidences are learned.

        Sound alone is lost in loud noise. Such errors are slow to find, and drown those that can be mended.
        """
        is_alone = {*self.experiment.front_end.tracks.values()} == {"audio"}
        given = self.experiment.calibration_conditions
        return tuple(each for each in given if not is_alone or each.snr is None or each.snr > 0)

    @property
    def given_weights(self) -> WordWeights:
        """The recipe's penalty and language scale, with usual values in place of `auto`."""
        decode = self.recipe.decode
        return WordWeights(
            USUAL_WEIGHTS.penalty if isinstance(decode.penalty, str) else decode.penalty,
            USUAL_WEIGHTS.scale if isinstance(decode.language_scale, str) else decode.language_scale,
        )

    @cached_property
    def parts(self) -> list["HmmSplit"]:
        """The held-out parts, on which the penalty is chosen and methods are calibrated. Each is trained."""
        split, decides_words = self.whole.split, self.experiment.calibrated or any(self.chooses)
        if not (decides_words or self.learns_confidence):
            return []
        if split.dev:
            return [self.whole.part(Split("dev", split.train, split.dev))]
        parts: list[HmmSplit] = []
        # Copies make each part dearer.
        most = max(2, HELD_OUT_PARTS - len(self.whole.copies)) if decides_words else 1
        fifths = in_pairs(
            held_out(split.train, HELD_OUT_PARTS),
            [each.name for each in self.plan.splits].index(self.whole.name),
        )
        # Without a speaker who says most of everything, the models would be nothing like the split's own.
        fifths = [part for part in fifths if len(part.test) <= len(part.train)] or fifths
        for part in map(self.experiment.copies.purged, fifths):
            enough = sum(len(u.words) for done in parts for u in done.split.test) >= HELD_OUT_WORDS
            if not enough and len(parts) < most and any(utterance.words for utterance in part.train):
                parts.append(self.whole.part(part))
        return parts

    @cached_property
    def word_weights(self) -> WordWeights | Task:
        """The penalty and the language scale, or the task that chooses them."""
        given, experiment = self.given_weights, self.experiment
        if not (self.parts and any(self.chooses)):
            return given
        # In noise, only the penalty keeps a loop from inserting words; a language model does so by itself.
        heard = () if experiment.language.language_model else experiment.calibration_conditions
        # No penalty mends what other voices do, or what any noise does without compensation.
        tracks = experiment.front_end.compensated_tracks
        noises = tuple(each for each in heard if each.degraded_tracks & tracks and not each.needs_talkers)
        choices = [part.choices for part in self.parts]
        step = ChooseWordWeights(
            self.held_out(given, noises), experiment.language, choices, given, *self.chooses
        )
        return self._task(step, "penalty")

    @cached_property
    def tasks(self) -> list[Task]:
        """The tasks that calibrate the fusion methods and the confidences."""
        conditions, weights, methods = self.conditions, self.word_weights, {}
        for method in self.experiment.calibrated if self.parts else ():
            if method.name != JOINT:
                methods[method.name] = self._task(
                    Calibrate(self.held_out(weights, conditions), method), method.name
                )
        usual = [methods["agreement"]] if "agreement" in methods else []
        if self.parts and JOINT in self.experiment.methods:
            methods[JOINT] = scales_task(self, usual)
            usual = [*usual, methods[JOINT]]
        if not (self.parts and self.learns_confidence):
            return list(methods.values())
        side = self.held_out(weights, conditions, usual, self.experiment.usual_fusion)
        return [*methods.values(), self._task(CalibrateConfidence(side), "confidence")]

    def held_out(
        self,
        weights: WordWeights | Task,
        conditions: tuple[Condition, ...],
        calibrations: Sequence[Task] = (),
        fusion: Mapping[str, dict[str, Any]] | None = None,
    ) -> HeldOutSide:
        """Describe the held-out parts, each with a model that has these weights, calibrations and fusion."""
        parts, has_talkers = [], self.experiment.front_end.sound is not None
        for part in self.parts:
            model = part.package(weights, list(calibrations), dict(fusion or {}))
            parts.append(HeldOutPart(part.evaluation(Condition(), model, has_talkers), part.references))
        return HeldOutSide(parts, conditions, self.recipe.seed)

    def _task(self, step: Step, name: str) -> Task:
        return self.plan.task(step, "calibrate", f"{name}, {self.whole.label}")
