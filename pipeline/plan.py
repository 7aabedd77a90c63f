"""The tasks of one experiment. Each is given only the settings that its result depends on."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import groupby
from typing import Any

from ..corpus.splits import Split, held_out
from ..corpus.utterances import Utterance
from .conditions import Condition
from .design import has_times
from .experiment import Experiment
from .front_end_settings import FrontEndSettings
from .inputs import Bundle, Clip, Transcript
from .model_folder import Decoding, Manifest
from .schema import Audio, Recipe, Video
from .tasks import Task

UTTERANCES_PER_SHARD = 40
SPEAKERS_PER_DEMO_TASK = 3
HELD_OUT_PARTS = 5
# More parts are held out in turn, each with models of its own, until they hold this many words.
HELD_OUT_WORDS = 500
# Where there is nothing but lips to align by, the first models use this many coefficients.
COEFFICIENTS_FOR_ALIGNING = 12


def demo_tasks(recipe: Recipe) -> list[Task]:
    demo = recipe.corpus.demo
    numbers = range(1, demo.speakers + 1)
    groups = (
        tuple(numbers[at : at + SPEAKERS_PER_DEMO_TASK])
        for at in range(0, len(numbers), SPEAKERS_PER_DEMO_TASK)
    )
    return [
        Task(
            "demo.synthesise",
            "synthesise",
            f"speakers from {group[0]}",
            {"speakers": group, "repetitions": demo.repetitions},
        )
        for group in groups
    ]


class Plan:
    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.recipe = experiment, experiment.recipe
        self.media: list[Task] = []
        self.audio: list[Task] = []
        self._shard_of: dict[str, int] = {}
        front_end = experiment.front_end
        for index, shard in enumerate(_shards(experiment.corpus.utterances)):
            self._shard_of |= dict.fromkeys((utterance.id for utterance in shard), index)
            label, clips = f"from {shard[0].id}", Bundle(map(Clip.of, shard))
            self.media.append(
                self.task("media.decode_media", "prepare", label, clips=clips, settings=front_end.media)
            )
            if front_end.sound:
                self.audio.append(
                    self.task(
                        "audio.audio_features",
                        "features",
                        f"audio {label}",
                        media=self.media[-1],
                        front_end=FrontEndSettings(frame_rate=front_end.frame_rate, audio=front_end.audio),
                        **self.training_noise,
                    )
                )
        self.splits = [SplitPlan(self, split) for split in experiment.splits]

    def task(self, step: str, stage: str, label: str, **arguments: Any) -> Task:
        return Task(step, stage, f"{self.experiment.name}: {stage} {label}", arguments)

    def shards(self, tasks: list[Task], utterances: Iterable[Utterance]) -> list[Task]:
        """Those of the media or audio tasks that hold the utterances."""
        return [tasks[index] for index in sorted({self._shard_of[u.id] for u in utterances})] if tasks else []

    @property
    def training_noise(self) -> dict[str, Any]:
        conditions = self.experiment.training_conditions
        return {"conditions": conditions, "seed": 0 if conditions == (Condition(),) else self.recipe.seed}

    def outcome(self, done: Sequence["SplitPlan"]) -> dict[str, Any]:
        experiment = self.experiment
        return {
            "variant": experiment.name,
            "streams": experiment.streams,
            "conditions": [condition.label for condition in experiment.conditions],
            "decoded": list(experiment.methods),
            "wants_oracle": experiment.wants_oracle,
            "diagonal": experiment.diagonal,
            "surface": experiment.surface,
            "splits": [split.score for split in done],
            "missing": [split.name for split in self.splits if split not in done],
        }


class SplitPlan:
    """A split; or with `within`, a part held out of that split's training side."""

    def __init__(self, plan: Plan, split: Split, within: str | None = None) -> None:
        self.plan, self.split, self.name = plan, split, split.name
        self.experiment, self.recipe = plan.experiment, plan.recipe
        self.label = f"split {within}, without part {split.name}" if within else f"split {split.name}"
        self.is_part = within is not None

    @cached_property
    def references(self) -> Bundle[Transcript]:
        return Bundle(map(Transcript.of, self.split.test))

    @cached_property
    def _training(self) -> dict[str, Any]:
        return {
            "transcripts": Bundle(map(Transcript.of, self.split.train)),
            "media": self.plan.shards(self.plan.media, self.split.train),
            **self.plan.training_noise,
        }

    @cached_property
    def lips(self) -> Task | None:
        front_end = self.experiment.front_end
        video = front_end.lips
        if video is None:
            return None
        alignment = None
        if video.lda and not has_times(self._training["transcripts"]):
            alignment = self._first_alignment(video)
        for round_ in range(1, video.realign + 1 if video.lda else 0):
            lips = self._lips(f"lips {round_}, ", video, alignment)
            alignment = self._train("features", f"alignment {round_}, ", front_end, lips, align=True)
        return self._lips("lips, ", video, alignment)

    def _first_alignment(self, video: Video) -> Task:
        others = self.experiment.front_end.model_copy(update={"video": None})
        if others.all_streams():
            return self._train("features", "alignment, ", others, None, align=True)
        plain = Video(mouth=video.mouth, coefficients=COEFFICIENTS_FOR_ALIGNING, lda=None)
        front_end = others.model_copy(update={"video": plain})
        return self._train(
            "features", "alignment, ", front_end, self._lips("first lips, ", plain, None), align=True
        )

    def _lips(self, label: str, video: Video, alignment: Task | None) -> Task:
        # Of the audio's settings, only the window matters here: it sets the frame times.
        sound = self.experiment.front_end.sound
        front_end = FrontEndSettings(
            frame_rate=self.recipe.frame_rate,
            audio=sound and Audio(window=sound.window),
            video=video.model_copy(update={"realign": 0}),
        )
        model = self.recipe.model.model_copy(update={"mixtures": 1})
        arguments = {"front_end": front_end, "model": model, "alignment": alignment, **self._training}
        return self.plan.task("lips.learn_lips", "features", label + self.label, **arguments)

    def _train(
        self, stage: str, label: str, front_end: FrontEndSettings, lips: Task | None, align: bool
    ) -> Task:
        return self.plan.task(
            "train.train_models",
            stage,
            label + self.label,
            front_end=front_end,
            model=self.recipe.model.model_copy(update={"mixtures": 1} if align else {}),
            train=self.recipe.train.model_copy(update={"conditions": ()}),
            audio=self.plan.shards(self.plan.audio, self.split.train),
            lips=lips,
            align=align,
            **self._training,
        )

    @cached_property
    def trained(self) -> Task:
        return self._train("train", "", self.experiment.front_end, self.lips, align=False)

    @cached_property
    def parts(self) -> list["SplitPlan"]:
        """What the fusion is calibrated on. One stream needs none."""
        parts: list[SplitPlan] = []
        for part in (
            []
            if self.is_part or len(self.experiment.streams) == 1
            else held_out(self.split.train, HELD_OUT_PARTS)
        ):
            if sum(len(u.words) for done in parts for u in done.split.test) < HELD_OUT_WORDS:
                parts.append(SplitPlan(self.plan, part, self.name))
        return parts

    @property
    def features(self) -> list[Task]:
        return [*self.plan.audio, *(side.lips for side in (self, *self.parts) if side.lips)]

    @cached_property
    def model(self) -> Task:
        decode = self.recipe.decode
        parts = [
            {
                "model": part.model,
                "references": part.references,
                "media": self.plan.shards(self.plan.media, part.split.test),
            }
            for part in self.parts
        ]
        return self.plan.task(
            "package.package_model",
            "package",
            self.label,
            models=self.trained,
            lips=self.lips,
            calibration=self.plan.task("calibrate.calibrate", "calibrate", self.label, parts=parts)
            if parts
            else None,
            language=self.experiment.language,
            manifest=Manifest(
                synthetic=self.experiment.synthetic,
                front_end=self.experiment.front_end,
                decoding=Decoding(beam=decode.beam, weight=decode.weight, window=decode.window),
            ),
        )

    def trial(self, condition: Condition) -> dict[str, Any]:
        talkers = (
            [u for u in self.split.train if u.words]
            if condition.noise == "babble" and not condition.source
            else []
        )
        return {
            "model": self.model,
            "media": self.plan.shards(self.plan.media, [*self.split.test, *talkers]),
            "condition": condition.model_copy(update={"name": None}),
            "seed": self.recipe.seed,
            "talkers": Bundle(utterance.id for utterance in talkers),
        }

    def _for_each_condition(self, step: str, label: str, **arguments: Any) -> list[Task]:
        return [
            self.plan.task(
                step,
                "decode",
                f"{label}{self.label}, {condition.label}",
                **arguments,
                **self.trial(condition),
            )
            for condition in (self.experiment.conditions if self.split.test else ())
        ]

    @cached_property
    def hypotheses(self) -> list[Task]:
        utterances = Bundle(utterance.id for utterance in self.split.test)
        return self._for_each_condition(
            "decode.decode_methods", "", utterances=utterances, methods=self.experiment.methods
        )

    @cached_property
    def static(self) -> list[Task]:
        diagonal, surface = self.experiment.diagonal, self.experiment.surface
        arguments = {"references": self.references, "diagonal": diagonal, "surface": surface}
        return (
            self._for_each_condition("static.decode_static", "static weights, ", **arguments)
            if diagonal
            else []
        )

    @cached_property
    def score(self) -> Task:
        return self.plan.task(
            "score.score_split",
            "score",
            self.label,
            name=self.name,
            references=self.references,
            methods=self.experiment.methods,
            hypotheses=self.hypotheses,
            static=self.static,
        )


def _shards(utterances: Sequence[Utterance]) -> list[list[Utterance]]:
    """Within a speaker, so that a new one redoes no other. A file's utterances stay together."""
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
