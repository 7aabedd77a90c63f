"""The tasks of an experiment with HMMs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

from ...base.settings import narrowed
from ...base.words import Word
from ...corpus.splits import FEWEST_SPEAKERS_TO_HOLD_OUT, Split
from ...corpus.utterances import Utterance
from ...frontend.conditions import Condition
from ...frontend.degrading import Copy, numbered_copies
from ...frontend.extractor import StreamSetup
from ...frontend.settings import AUTO
from ...fusion.methods.concatenated import CONCATENATED
from ...fusion.methods.joint import JOINT
from ...recogniser.adaptation_settings import SpeakerAdaptation
from ...recogniser.folder import Manifest
from ...recogniser.language import Text, WordWeights
from ...recogniser.training.inventory import has_times
from ...recogniser.training.settings import PassLimits, Reestimation, Refinement, Topology
from ...recogniser.training.training_set import DataSettings
from ...recogniser.training.transcripts import Transcript
from ..data.dictionary import Dictionary
from ..data.evaluation_set import EvaluationSide
from ..data.training_side import TrainingSide
from ..engine.store import Store
from ..engine.tasks import Bundle, Result, Task
from ..steps.adapt import AdaptSpeakers
from ..steps.decode import DecodeMethods
from ..steps.extract import ExtractFeatures
from ..steps.media import read_survey
from ..steps.package import PackageModel
from ..steps.results import Counted
from ..steps.score import ScoreSplit
from ..steps.static import CountStatic, static_exponents
from ..steps.streams import LearnStream
from ..steps.train import AlignStates, TrainConcatenated, TrainModels
from ..steps.trained import CopyModel
from ..steps.word_times import FindWordTimes
from .calibration_plan import Calibration
from .experiment import Experiment
from .joint_plan import network_task
from .plan import Plan, SplitPlan
from .takes_plan import cutting_task, doubts_about, pieces_in


class HmmPlan(Plan):
    """The tasks of an experiment with HMMs, for all its splits.

    streams, sections: each stream's setup and settings. shared: those whose front ends serve all splits.
    """

    splits: list["HmmSplit"]

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment)
        self.streams = {name: StreamSetup.of(experiment.front_end, name) for name in experiment.streams}
        self.sections = experiment.front_end.all_streams()
        # A front end that learns nothing is run once for all splits.
        self.shared = [
            name
            for name, stream in self.sections.items()
            if not (stream.is_ready or stream.choice.part.learns)
        ]
        self.classes = Bundle(experiment.classes.items())
        self.extracted = cache(self._extracted)
        self.splits = self._uncut = [HmmSplit(self, split) for split in experiment.splits]

    @property
    def uncut_splits(self) -> list["HmmSplit"]:
        """The splits as they are planned before any take is cut."""
        return self._uncut

    def cut_takes(self, store: Store) -> None:
        """Once the corpus is decoded, plan the cutting of takes; once they are cut, train on the pieces."""
        experiment = self.experiment
        is_timed = has_times(map(Transcript.of, experiment.corpus.utterances))
        if is_timed or self.recipe.trained or self.splits is not self._uncut or experiment.corpus.faults:
            return
        if not all(map(store.has, self.media)):
            return
        durations = {name: found.duration for name, found in read_survey(map(store.path, self.media)).items()}
        tasks = [cutting_task(self, split, durations) for split in experiment.splits]
        self.cuts = [task for task in tasks if task]
        if not (self.cuts and all(map(store.has, self.cuts))):
            return
        self.splits, self.extracted = [], cache(self._extracted)
        for split, task in zip(experiment.splits, tasks, strict=True):
            pieces = pieces_in(split, store.path(task)) if task else {}
            experiment.decisions += [
                each for each in doubts_about(split, pieces) if each not in experiment.decisions
            ]
            for name, own in pieces.items():
                experiment.copies.add_pieces(name, own)
                self._shard_of |= {each.id: len(self.groups) for each in own}
            self.groups += (
                [[each for own in pieces.values() for each in own] or [*split.train]] if task else []
            )
            train = tuple(each for whole in split.train for each in pieces.get(whole.id, [whole]))
            self.splits.append(HmmSplit(self, replace(split, train=train)))

    def _extracted(self, name: str, is_training: bool, copy: Copy | None = None) -> list[Task]:
        """Give a task for each group of utterances. It gets only the conditions that degrade its track."""
        setup, conditions = self.streams[name].front_end, self.experiment.training_conditions
        if not (is_training and any(setup.track in condition.degraded_tracks for condition in conditions)):
            conditions = (Condition(),)
        copy = copy if copy and setup.track in copy.condition.degraded_tracks else None
        seed = self.recipe.seed if copy or conditions != (Condition(),) else 0
        label = f"{name}, copy {copy.number}," if copy else name
        return [
            self.task(
                ExtractFeatures(media, setup, conditions, copy, seed),
                "features",
                f"{label} from {group[0].id}",
            )
            for group, media in zip(self.groups, self.recordings, strict=True)
        ]

    def outcomes(self, done: Sequence[SplitPlan]) -> list[Counted]:
        """Give the one table of results that the finished splits make."""
        experiment = self.experiment
        counted = self._outcome(done, 0, experiment.conditions, experiment.methods)
        counted = replace(counted, diagonal=experiment.diagonal, surface=experiment.surface)
        return [replace(counted, wants_oracle=experiment.wants_oracle)]


class HmmSplit(SplitPlan):
    """The tasks of one split; or with `within`, of a part that is held out of that split's training side."""

    def __init__(self, plan: HmmPlan, split: Split, within: "HmmSplit | None" = None) -> None:
        super().__init__(plan, split)
        self.plan, self.within = plan, within
        if within:
            self.label = f"{within.label}, without part {split.name}"

    @cached_property
    def references(self) -> Bundle[Transcript]:
        """The transcripts of the test side."""
        return Bundle(map(Transcript.of, self.split.test))

    @cached_property
    def _transcripts(self) -> Bundle[Transcript]:
        transcripts = map(Transcript.of, self.split.train)
        if self.recipe.train.start == "flat":
            return Bundle(t._replace(words=tuple(map(Word, t.text))) for t in transcripts)
        return Bundle(transcripts)

    @cached_property
    def _dictionary(self) -> Dictionary | None:
        return self.experiment.units.dictionary(self.split.train)

    @cached_property
    def _meets_new_speakers(self) -> bool:
        return (self.within or self).split.tests_new_speakers

    @cached_property
    def copies(self) -> tuple[Condition, ...]:
        """Give the copies of each training utterance. A held-out part is trained as its split is."""
        return self.within.copies if self.within else self.experiment.copies_of(self.split)

    @property
    def _adapts(self) -> bool:
        return self.recipe.adapt.by == "speaker"

    def _side(self, streams: Iterable[str], times: Task | None, plain: bool = False) -> TrainingSide:
        """plain: without copies, and without normalising speakers."""
        plan, train, conditions = self.plan, self.split.train, self.experiment.training_conditions
        copies = () if plain else self.copies
        has_speakers = len({u.speaker for u in train}) >= FEWEST_SPEAKERS_TO_HOLD_OUT
        settings = DataSettings(
            clock=self.experiment.front_end.clock,
            topology=narrowed(self.recipe.model, Topology),
            conditions=conditions,
            copies=copies,
            seed=self.recipe.seed if copies or conditions != (Condition(),) else 0,
            by_speaker=self._meets_new_speakers and has_speakers,
            speaker_prior=self.recipe.adapt.prior if self._adapts and not plain else None,
        )
        extracted: dict[str, list[list[Result]]] = {
            name: [plan.shards(plan.extracted(name, True, copy), train) for copy in numbered_copies(copies)]
            for name in streams
            if name in plan.shared
        }
        media: list[Result] = plan.shards(plan.recordings, train)
        return TrainingSide(self._transcripts, media, extracted, times, self._dictionary, settings)

    @cached_property
    def word_times(self) -> Task | None:
        """The task that finds word times, where the training side lacks them.

        A held-out part reuses those of its split, which were also found without test data.
        """
        if self.within:
            return self.within.word_times
        if has_times(self._transcripts):
            return None
        side, streams = self._side(self.plan.streams, None, plain=True), list(self.plan.streams.values())
        step = FindWordTimes(side, streams, narrowed(self.recipe.train, PassLimits))
        return self.plan.task(step, "features", f"times, {self.label}")

    @cached_property
    def learned(self) -> dict[str, Task]:
        """The task of each stream that learns. With `video.realign`, that LDA is learned from alignments."""
        sections = self.plan.sections
        learned = {
            name: self._learn(name, "", None)
            for name, stream in sections.items()
            if stream.lda
            or stream.mllt
            or stream.choice.part.learns
            or stream.is_compensated
            or self._adapts
            or len(sections) > 1
        }
        video = self.experiment.front_end.lips
        for round_ in range(1, video.realign + 1 if video and video.lda else 0):
            step = AlignStates(*self._training(learned), Refinement())
            alignment = self.plan.task(step, "features", f"alignment {round_}, {self.label}")
            learned["video"] = self._learn("video", f" {round_}", alignment)
        return learned

    def _learn(self, name: str, label: str, alignment: Task | None) -> Task:
        plan, side = self.plan, self._side([name], self.word_times)
        projection, finds_delay = plan.sections[name].projection, len(plan.streams) > 1
        step = LearnStream(side, plan.streams[name], projection, alignment, finds_delay)
        return plan.task(step, "features", f"{name}{label}, {self.label}")

    def _training(
        self, learned: Mapping[str, Task], with_copies: bool = True
    ) -> tuple[TrainingSide, list[StreamSetup], dict[str, Result], Reestimation]:
        """Give the first fields of any step that runs Baum-Welch."""
        side = self._side(self.plan.streams, self.word_times, plain=not with_copies)
        streams = list(self.plan.streams.values())
        settings = narrowed(self.recipe.train, Reestimation)
        if self._lacks_utterances and self.recipe.model.triphones:
            # Calibration needs models of the same size, but these dear ones need not be as polished.
            settings = settings.model_copy(update={"passes_per_split": (settings.passes_per_split + 1) // 2})
        return side, streams, dict(learned), settings

    @cached_property
    def trained(self) -> Task:
        """The task that trains the HMMs, and the scorers that learn."""
        scorers = {name: stream.scoring.choice for name, stream in self.plan.sections.items()}
        learning = {name: choice for name, choice in scorers.items() if choice.part.learns}
        step = TrainModels(
            *self._training(self.learned),
            model=narrowed(self.recipe.model, Refinement),
            sat_rounds=self.recipe.adapt.sat_rounds if self._adapts else 0,
            scorers=learning,
            seed=self.recipe.seed if learning else 0,
            start=self.within.trained if self.within and self._is_retrained else None,
        )
        return self.plan.task(step, "train", self.label)

    @property
    def _lacks_utterances(self) -> bool:
        """Whether this part trains on less than its split does. Beside a `dev` list, it trains on all."""
        return self.within is not None and len(self.split.train) < len(self.within.split.train)

    @property
    def _is_retrained(self) -> bool:
        """Whether this part starts from its split's models.

        Every word model would start from its held-out examples, and a projection changes the features.
        """
        sections = self.plan.sections.values()
        projects = any(s.mllt or s.choice.part.learns or (s.lda and not s.is_compensated) for s in sections)
        return self._lacks_utterances and self._dictionary is not None and not projects

    @cached_property
    def joint_network(self) -> Task:
        """The task that trains the joint network."""
        return network_task(self, self._training(self.learned, with_copies=False))

    def part(self, split: Split) -> "HmmSplit":
        """Give the tasks of a part that is held out of this split's training side."""
        return HmmSplit(self.plan, split, self)

    @cached_property
    def calibration(self) -> Calibration:
        """The tasks that learn from the held-out parts."""
        return Calibration(self)

    @property
    def features(self) -> list[Task]:
        """The tasks that run the front ends, find word times and learn the streams."""
        plan, used = self.plan, [*self.split.train, *self.split.dev, *self.split.test]
        shared = [task for name in plan.shared for task in plan.shards(plan.extracted(name, False), used)]
        if self.recipe.trained:
            return shared
        learned = [task for side in (self, *self.calibration.parts) for task in side.learned.values()]
        return [*shared, *([self.word_times] if self.word_times else []), *learned]

    @property
    def models(self) -> list[Task]:
        """The tasks that training ends with, which here is only `model`."""
        return [self.model]

    @cached_property
    def model(self) -> Task:
        """The task that gives the finished model folder, with all its calibrations."""
        if self.recipe.trained:
            return self.plan.task(CopyModel(self.recipe.trained), "package", self.label)
        learned = list(self.calibration.tasks)
        if CONCATENATED in self.experiment.methods:
            width = self.recipe.method(CONCATENATED).settings["lda"]
            model = narrowed(self.recipe.model, Refinement)
            joined = TrainConcatenated(*self._training(self.learned), model, self.trained, width)
            learned.append(self.plan.task(joined, "train", f"{CONCATENATED}, {self.label}"))
        return self.package(self.calibration.word_weights, learned, self.experiment.fusion_settings)

    @cached_property
    def choices(self) -> Bundle[Text]:
        """What the language needs of the training texts."""
        return Bundle(self.experiment.language.choices(utterance.text for utterance in self.split.train))

    def package(
        self, weights: WordWeights | Task, calibrations: list[Task], fusion: dict[str, dict[str, Any]]
    ) -> Task:
        """Give the task that makes a model folder of the trained HMMs and of these."""
        experiment = self.experiment
        manifest = Manifest(
            synthetic=experiment.synthetic,
            front_end=experiment.front_end,
            beam=self.recipe.decode.beam,
            compensation=self.recipe.decode.compensation if experiment.front_end.compensated_tracks else None,
            fusion=fusion,
            unit=experiment.units.name,
        )
        learned: list[Result] = [*self.learned.values(), *calibrations]
        if JOINT in fusion and JOINT in experiment.methods and (self.within or self.calibration.parts):
            learned.append(self.joint_network)
        settled = {} if self.within else self._settled
        step = PackageModel(
            self.trained, learned, experiment.language, self.choices, weights, manifest, settled
        )
        return self.plan.task(step, "package", self.label)

    @property
    def _settled(self) -> dict[str, float | str | None]:
        """Give the recipe's keys that are `auto` and that no step of training decides, for `PackageModel`."""
        settled: dict[str, float | str | None] = dict(self.experiment.settled)
        if self.recipe.train.start == AUTO:
            settled["train.start"] = "flat" if self.word_times else "times"
        keys = zip(("decode.language_scale", "decode.penalty"), self.calibration.chooses, strict=True)
        return settled | {key: None for key, is_chosen in keys if is_chosen}

    @cached_property
    def talkers(self) -> list[Utterance]:
        """The training utterances that babble and competing talkers are made of."""
        return [utterance for utterance in self.split.train if utterance.words]

    def evaluation(
        self, condition: Condition, model: Task | None = None, with_talkers: bool = False
    ) -> EvaluationSide:
        """Describe the test side under a condition, for this split's model unless another is given."""
        plan, test = self.plan, self.split.test
        talkers = self.talkers if with_talkers or condition.needs_talkers else []
        side = EvaluationSide(
            model=model or self.model,
            media=plan.shards(plan.recordings, [*test, *talkers]),
            extracted={
                name: plan.shards(plan.extracted(name, False), test)
                for name in plan.shared
                if plan.streams[name].track not in condition.degraded_tracks
            },
            condition=condition.unnamed,
            seed=self.recipe.seed if condition.degraded_tracks else 0,
            talkers=Bundle(utterance.id for utterance in talkers),
            speakers=Bundle((u.id, u.speaker) for u in test if self._adapts),
        )
        if not self._adapts:
            return side
        # A held-out part is adapted once, before anything is calibrated, and not anew after each calibration.
        first = self.package(self.within.calibration.given_weights, [], {}) if self.within else side.model
        step = AdaptSpeakers(replace(side, model=first), narrowed(self.recipe.adapt, SpeakerAdaptation))
        return replace(side, adapted=plan.task(step, "adapt", f"{self.label}, {condition.label}"))

    @cached_property
    def hypotheses(self) -> list[Task]:
        """The tasks that decode the test side, one for each condition."""
        experiment, utterances = self.experiment, Bundle(utterance.id for utterance in self.split.test)
        methods, static = (
            experiment.choices(experiment.methods),
            static_exponents(experiment.diagonal, experiment.surface),
        )
        return [
            self.plan.task(
                DecodeMethods(self.evaluation(condition), utterances, methods, static),
                "decode",
                f"{self.label}, {condition.label}",
            )
            for condition in (experiment.conditions if self.split.test else ())
        ]

    @cached_property
    def static(self) -> list[Task]:
        """The tasks that count the errors under static exponents, one for each condition."""
        diagonal, surface = self.experiment.diagonal, self.experiment.surface
        return [
            self.plan.task(
                CountStatic(decoded, self.references, diagonal, surface, self.plan.classes),
                "score",
                f"static weights, {self.label}, {condition.label}",
            )
            for decoded, condition in zip(
                self.hypotheses if diagonal else (), self.experiment.conditions, strict=False
            )
        ]

    @cached_property
    def scores(self) -> list[Task]:
        """The task that counts the split's errors, in a list."""
        step = ScoreSplit(
            self.name,
            self.references,
            self.experiment.methods,
            [*self.hypotheses],
            [*self.static],
            self.plan.classes,
        )
        return [self.plan.task(step, "score", self.label)]
