"""The tasks of one experiment. Each is given only the settings that its result depends on.

What the HMM recipes and the neural study have in common is here.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import TypeVar

from ...corpus.splits import Split
from ...corpus.utterances import Utterance
from ...frontend.conditions import Condition
from ...recipe.schema import Recipe
from ..data.clips import clip_of
from ..engine.store import Store
from ..engine.tasks import Bundle, Result, Step, Task
from ..steps.demo import Synthesise
from ..steps.media import DecodeMedia, FindCopies
from ..steps.results import Counted
from .experiment import Experiment

STAGES = ("prepare", "features", "train", "decode", "score", "report")
UTTERANCES_PER_SHARD = 40
SPEAKERS_PER_DEMO_TASK = 3

Shard = TypeVar("Shard", bound=Result)


def demo_tasks(recipe: Recipe) -> list[Task]:
    """Plan the tasks that synthesise the demo corpus, a few speakers in each."""
    demo = recipe.corpus.demo
    numbers = range(1, demo.speakers + 1)
    groups = (
        tuple(numbers[at : at + SPEAKERS_PER_DEMO_TASK])
        for at in range(0, len(numbers), SPEAKERS_PER_DEMO_TASK)
    )
    return [
        Task(Synthesise(group, demo.repetitions), "synthesise", f"speakers from {group[0]}")
        for group in groups
    ]


class Plan(ABC):
    """The tasks of one experiment: those that all its splits share, and a `SplitPlan` for each split.

    groups: the utterances of each shard. media: the tasks that decode them. copies: the task that finds
    recordings that are in the corpus twice. cuts: the tasks that cut long takes. The pieces of each are a
    further group.
    """

    splits: Sequence["SplitPlan"]

    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.recipe = experiment, experiment.recipe
        self.groups = shards_of(experiment.corpus.utterances)
        self._shard_of = {u.id: index for index, group in enumerate(self.groups) for u in group}
        self.media = [
            self.task(
                DecodeMedia(Bundle(map(clip_of, group)), experiment.media),
                "prepare",
                f"from {group[0].id}",
            )
            for group in self.groups
        ]
        self.copies = self.task(FindCopies([*self.media]), "prepare", "the search for copies")
        self.cuts: list[Task] = []

    @property
    def recordings(self) -> list[Task]:
        """The task that holds the recordings of each group."""
        return [*self.media, *self.cuts][: len(self.groups)]

    @property
    def uncut_splits(self) -> Sequence["SplitPlan"]:
        """The splits as they are planned before any take is cut."""
        return self.splits

    def cut_takes(self, store: Store) -> None:
        """Plan as far as the results in the store allow for long takes. By default they stay whole."""
        return

    def task(self, step: Step, stage: str, label: str) -> Task:
        """Make a task of a step, with a label that names the experiment and the stage."""
        return Task(step, stage, f"{self.experiment.name}: {stage} {label}")

    def shards(self, tasks: Sequence[Shard], utterances: Iterable[Utterance]) -> list[Shard]:
        """Pick, from tasks that have one shard each, those whose shards hold any of these utterances."""
        return [tasks[index] for index in sorted({self._shard_of[u.id] for u in utterances})]

    @abstractmethod
    def outcomes(self, done: Sequence["SplitPlan"]) -> list[Counted]:
        """Gather the finished splits' scores: one outcome for each set of conditions and its methods."""

    def _outcome(
        self, done: Sequence["SplitPlan"], index: int, conditions: Sequence[Condition], methods: Sequence[str]
    ) -> Counted:
        return Counted(
            variant=self.experiment.name,
            streams=self.experiment.streams,
            conditions=[condition.label for condition in conditions],
            decoded=list(methods),
            splits=[split.scores[index] for split in done],
            missing=[split.name for split in self.splits if split not in done],
            marks=tuple(self.experiment.caveats),
        )


class SplitPlan(ABC):
    """The tasks that train and test on one split."""

    def __init__(self, plan: Plan, split: Split) -> None:
        self.split, self.name, self.label = split, split.name, f"split {split.name}"
        self.experiment, self.recipe = plan.experiment, plan.recipe

    def goals(self, stage: str) -> list[Task]:
        """List the tasks whose results must exist for the split to have reached a stage.

        Earlier stages' results count too, but for the features, which are needed only until the split is
        trained.
        """
        if stage in ("prepare", "features"):
            return self.features if stage == "features" else []
        later = [] if stage == "train" else [*self.hypotheses, *self.static]
        return [*self.models, *later, *(self.scores if stage == "score" and self.split.test else ())]

    @property
    @abstractmethod
    def features(self) -> list[Task]:
        """The tasks that the stage `features` runs."""

    @property
    @abstractmethod
    def models(self) -> list[Task]:
        """The tasks that give the split's trained models."""

    @property
    @abstractmethod
    def hypotheses(self) -> list[Task]:
        """The tasks that recognise the test side, one for each condition."""

    @property
    @abstractmethod
    def scores(self) -> list[Task]:
        """The tasks that count the hypotheses' errors, one for each of the plan's outcomes."""

    @property
    def static(self) -> list[Task]:
        """The tasks that count the errors under static stream weights, if there are any."""
        return []


def shards_of(utterances: Sequence[Utterance]) -> list[list[Utterance]]:
    """Divide the utterances into the shards that are decoded as one task each.

    A shard has one speaker, so that a new speaker redoes no other. A file's utterances stay together.
    """
    shards: list[list[Utterance]] = []
    for _, spoken in groupby(sorted(utterances, key=lambda u: u.speaker), lambda u: u.speaker):
        by_file: dict[object, list[Utterance]] = {}
        for utterance in spoken:
            by_file.setdefault(next(iter(utterance.sources.values())), []).append(utterance)
        shards.append([])
        for pieces in by_file.values():
            if len(shards[-1]) >= UTTERANCES_PER_SHARD:
                shards.append([])
            shards[-1].extend(pieces)
    return shards
