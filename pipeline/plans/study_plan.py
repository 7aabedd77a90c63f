"""The tasks of a neural study."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from ...base.conditions import CLEAN, Label
from ...base.settings import narrowed
from ...corpus.splits import Split
from ...corpus.utterances import Utterance
from ...frontend.conditions import Condition
from ...neural.architectures import ARCHITECTURES, MODULAR, Combined
from ...recipe.schema import Learning
from ...recogniser.training.transcripts import Transcript
from ..engine.tasks import Bundle, Task
from ..steps.perceptrons import CombinePerceptrons, FitPerceptron
from ..steps.results import Counted
from ..steps.score import ScoreSplit
from ..steps.token_frames import TokenFrames
from ..steps.try_perceptrons import TryPerceptrons
from .experiment import Experiment
from .plan import Plan, SplitPlan

_PARTS = {
    "A-frame",
    *(part for shape in ARCHITECTURES.values() if isinstance(shape, Combined) for part in shape.parts),
}


class StudyPlan(Plan):
    """The tasks of a neural study, for all its folds.

    series: the clean condition with its networks, and the other conditions with those that are retrained.
    """

    splits: list["StudyFold"]

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment)
        assert self.recipe.neural
        self.neural = self.recipe.neural
        self.series = [
            (conditions, tuple(dict.fromkeys(names)))
            for is_clean, names in ((True, self.neural.networks), (False, self.neural.in_noise))
            if (conditions := [c for c in experiment.conditions if _is_clean(c) == is_clean])
        ]
        self.frames = {
            condition.label: [
                self.task(
                    TokenFrames(
                        media,
                        self.tokens(group),
                        condition.unnamed,
                        self.recipe.seed,
                    ),
                    "features",
                    f"from {group[0].id}, {condition.label}",
                )
                for group, media in zip(self.groups, self.media, strict=True)
            ]
            for condition in (Condition(), *experiment.conditions)
        }
        self.splits = [StudyFold(self, split) for split in experiment.splits]

    def tokens(self, utterances: Iterable[Utterance]) -> Bundle[Transcript]:
        """Give the utterances' transcripts with only the words that have segments."""
        kept = (
            Transcript(u.id, u.speaker, tuple(w for w in u.words if w.text in self.neural.segments))
            for u in utterances
        )
        return Bundle(transcript for transcript in kept if transcript.words)

    def outcomes(self, done: Sequence[SplitPlan]) -> list[Counted]:
        """Give a table of results for each series."""
        return [self._outcome(done, index, *series) for index, series in enumerate(self.series)]


class StudyFold(SplitPlan):
    """The tasks of one fold of a neural study."""

    def __init__(self, plan: StudyPlan, split: Split) -> None:
        super().__init__(plan, split)
        self.plan, self.training, self.testing = plan, plan.tokens(split.train), plan.tokens(split.test)

    @property
    def features(self) -> list[Task]:
        """The tasks that compute the words' frames, under all conditions."""
        return [task for tasks in self.plan.frames.values() for task in tasks]

    @property
    def models(self) -> list[Task]:
        """The tasks that train and combine the fold's perceptrons."""
        return [
            task for networks in self._perceptrons.values() for tasks in networks.values() for task in tasks
        ]

    @cached_property
    def hypotheses(self) -> list[Task]:
        """The tasks that test the perceptrons, one for each condition."""
        return [
            self.plan.task(
                TryPerceptrons(
                    perceptrons={name: [*tasks] for name, tasks in self._perceptrons[label].items()},
                    repeats=self.plan.neural.repeats,
                    training=self.training,
                    testing=self.testing,
                    frames=[*self.plan.frames[label]],
                    segments=self.plan.neural.segments,
                ),
                "decode",
                f"{self.label}, {label}",
            )
            for label in (condition.label for condition in self.experiment.conditions if self.split.test)
        ]

    @cached_property
    def scores(self) -> list[Task]:
        """The tasks that count the word errors, one for each series."""
        by_condition = dict(zip(self.experiment.conditions, self.hypotheses, strict=True))
        return [
            self.plan.task(
                ScoreSplit(
                    self.name,
                    self.testing,
                    names,
                    [by_condition[each] for each in conditions],
                    [],
                    Bundle(()),
                ),
                "score",
                f"{self.label}, from {conditions[0].label}",
            )
            for conditions, names in self.plan.series
        ]

    @cached_property
    def _perceptrons(self) -> dict[Label, dict[str, list[Task]]]:
        return {
            condition.label: {name: self._perceptron(name, condition) for name in names}
            for conditions, names in self.plan.series
            for condition in conditions
        }

    def _perceptron(self, name: str, condition: Condition) -> list[Task]:
        """Its own task, then those of its parts."""
        shape, modular = ARCHITECTURES[name], not _is_clean(condition)
        if not isinstance(shape, Combined):
            return [self._fit(name, condition, modular)]
        parts = [self._fit(part, condition, modular) for part in shape.parts]
        label = f"{name}, {self.label}, {condition.label}"
        return [
            self.plan.task(CombinePerceptrons(shape.by, [*parts], self.recipe.seed), "train", label),
            *parts,
        ]

    def _fit(self, name: str, condition: Condition, modular: bool) -> Task:
        shape, neural = (MODULAR if modular else ARCHITECTURES)[name], self.plan.neural
        assert not isinstance(shape, Combined)
        # One task serves a network under all its names.
        name = next((other for other in ARCHITECTURES if ARCHITECTURES[other] is shape), name)
        faults = {"sound": condition.label.noise, "lips": condition.video, "motion": condition.video}
        goes_on = any(faults[kind] != CLEAN for kind in shape.inputs)
        learning = narrowed(neural, Learning)
        used = condition if goes_on else Condition()
        step = FitPerceptron(
            name=name,
            modular=shape is not ARCHITECTURES[name],
            is_part=name in _PARTS,
            start=self._fit(name, Condition(), modular) if goes_on else None,
            learning=learning.model_copy(update={"epochs": neural.noise_epochs} if goes_on else {}),
            seed=self.recipe.seed,
            transcripts=self.training,
            frames=self.plan.shards(self.plan.frames[used.label], self.split.train),
            segments=neural.segments,
        )
        return self.plan.task(step, "train", f"{'modular ' * step.modular}{name}, {self.label}, {used.label}")


def _is_clean(condition: Condition) -> bool:
    return not condition.degraded_tracks
