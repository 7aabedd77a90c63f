"""The tasks of a neural study."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from ..corpus.splits import Split
from ..corpus.utterances import Utterance
from ..neural.architectures import MODULAR, NETWORKS, Combined
from ..scoring.results import CLEAN, Label
from .conditions import Condition
from .experiment import Experiment
from .inputs import Bundle, Transcript
from .plan import Plan, SplitPlan
from .schema import Learning
from .tasks import Task

_PARTS = {
    "A-frame",
    *(part for shape in NETWORKS.values() if isinstance(shape, Combined) for part in shape.parts),
}


class StudyPlan(Plan):
    """series: the clean condition with its networks, and the others with those that go on training."""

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
                    "token_frames.token_frames",
                    "features",
                    f"from {group[0].id}, {condition.label}",
                    media=media,
                    transcripts=self.tokens(group),
                    condition=condition.model_copy(update={"name": None}),
                    seed=self.recipe.seed,
                    rate=experiment.front_end.media.rate,
                )
                for group, media in zip(self.groups, self.media, strict=True)
            ]
            for condition in (Condition(), *experiment.conditions)
        }
        self.splits = [StudyFold(self, split) for split in experiment.splits]

    def tokens(self, utterances: Iterable[Utterance]) -> Bundle[Transcript]:
        """With only the words that have segments."""
        kept = (
            Transcript(u.id, u.speaker, tuple(w for w in u.words if w.text in self.neural.segments))
            for u in utterances
        )
        return Bundle(transcript for transcript in kept if transcript.words)

    def outcomes(self, done: Sequence[SplitPlan]) -> list[dict[str, Any]]:
        return [self._outcome(done, index, *series) for index, series in enumerate(self.series)]


class StudyFold(SplitPlan):
    def __init__(self, plan: StudyPlan, split: Split) -> None:
        super().__init__(plan, split)
        self.plan, self.training, self.testing = plan, plan.tokens(split.train), plan.tokens(split.test)

    @property
    def features(self) -> list[Task]:
        return [task for tasks in self.plan.frames.values() for task in tasks]

    @property
    def models(self) -> list[Task]:
        return [task for networks in self._networks.values() for tasks in networks.values() for task in tasks]

    @cached_property
    def hypotheses(self) -> list[Task]:
        return [
            self.plan.task(
                "network_trial.try_networks",
                "decode",
                f"{self.label}, {label}",
                networks=self._networks[label],
                repeats=self.plan.neural.repeats,
                training=self.training,
                testing=self.testing,
                frames=self.plan.frames[label],
                segments=self.plan.neural.segments,
            )
            for label in (condition.label for condition in self.experiment.conditions if self.split.test)
        ]

    @cached_property
    def scores(self) -> list[Task]:
        by_condition = dict(zip(self.experiment.conditions, self.hypotheses, strict=True))
        return [
            self.plan.task(
                "score.score_split",
                "score",
                f"{self.label}, from {conditions[0].label}",
                name=self.name,
                references=self.testing,
                methods=names,
                hypotheses=[by_condition[condition] for condition in conditions],
                static=[],
            )
            for conditions, names in self.plan.series
        ]

    @cached_property
    def _networks(self) -> dict[Label, dict[str, list[Task]]]:
        return {
            condition.label: {name: self._network(name, condition) for name in names}
            for conditions, names in self.plan.series
            for condition in conditions
        }

    def _network(self, name: str, condition: Condition) -> list[Task]:
        """Its own task, then those of its parts."""
        shape, modular = NETWORKS[name], not _is_clean(condition)
        if not isinstance(shape, Combined):
            return [self._fit(name, condition, modular)]
        parts = [self._fit(part, condition, modular) for part in shape.parts]
        label = f"{name}, {self.label}, {condition.label}"
        return [
            self.plan.task(
                "networks.combine_networks", "train", label, by=shape.by, parts=parts, seed=self.recipe.seed
            ),
            *parts,
        ]

    def _fit(self, name: str, condition: Condition, modular: bool) -> Task:
        shape, neural = (MODULAR if modular else NETWORKS)[name], self.plan.neural
        assert not isinstance(shape, Combined)
        # One task serves a network under all its names.
        name = next((other for other in NETWORKS if NETWORKS[other] is shape), name)
        strikes = {"sound": condition.noise, "lips": condition.video, "motion": condition.video}
        goes_on = any(strikes[kind] != CLEAN for kind in shape.inputs)
        learning = Learning(**{key: getattr(neural, key) for key in Learning.model_fields})
        used = condition if goes_on else Condition()
        return self.plan.task(
            "networks.fit_network",
            "train",
            f"{'modular ' * (shape is not NETWORKS[name])}{name}, {self.label}, {used.label}",
            name=name,
            modular=shape is not NETWORKS[name],
            is_part=name in _PARTS,
            start=self._fit(name, Condition(), modular) if goes_on else None,
            learning=learning.model_copy(update={"epochs": neural.noise_epochs} if goes_on else {}),
            seed=self.recipe.seed,
            transcripts=self.training,
            frames=self.plan.shards(self.plan.frames[used.label], self.split.train),
            segments=neural.segments,
        )


def _is_clean(condition: Condition) -> bool:
    return condition.noise == condition.video == CLEAN
