"""The tasks of an experiment with HMMs."""

import sys
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from ..corpus.splits import FEWEST_SPEAKERS_TO_HOLD_OUT, Split, held_out
from ..corpus.utterances import Word
from .conditions import Condition
from .design import has_times
from .experiment import Experiment
from .front_end_settings import FrontEndSettings
from .inputs import Bundle, Transcript
from .model_folder import Decoding, Manifest
from .plan import Plan, SplitPlan
from .schema import AUTO, Audio, Train
from .stream_weights import named_weights
from .tasks import Task

HELD_OUT_PARTS = 5
# More parts are held out in turn, each with models of its own, until they hold this many words.
HELD_OUT_WORDS = 500
# Where there is too little to choose one by, or only whole texts are chosen among.
USUAL_PENALTY = -10.0


class HmmPlan(Plan):
    splits: list["HmmSplit"]

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment)
        sound = experiment.front_end.sound
        unreduced = sound and sound.model_copy(update={"lda": None, "shrinkage": 0.0})
        front_end = FrontEndSettings(frame_rate=self.recipe.frame_rate, audio=unreduced)
        self.audio = [
            self.task(
                "audio.audio_features",
                "features",
                f"audio from {group[0].id}",
                media=media,
                front_end=front_end,
                **self.training_noise,
            )
            for group, media in zip(self.groups, self.media, strict=True)
            if front_end.sound
        ]
        self.splits = [HmmSplit(self, split) for split in experiment.splits]

    @property
    def training_noise(self) -> dict[str, Any]:
        conditions = self.experiment.training_conditions
        is_random = conditions != (Condition(),) or self.experiment.hybrid
        return {"conditions": conditions, "seed": self.recipe.seed if is_random else 0}

    def outcomes(self, done: Sequence[SplitPlan]) -> list[dict[str, Any]]:
        experiment = self.experiment
        static = {name: getattr(experiment, name) for name in ("wants_oracle", "diagonal", "surface")}
        return [self._outcome(done, 0, experiment.conditions, experiment.methods) | static]


class HmmSplit(SplitPlan):
    """A split; or with `within`, a part held out of that split's training side."""

    def __init__(self, plan: HmmPlan, split: Split, within: "HmmSplit | None" = None) -> None:
        super().__init__(plan, split)
        self.plan, self.within = plan, within
        if within:
            self.label = f"{within.label}, without part {split.name}"

    @cached_property
    def references(self) -> Bundle[Transcript]:
        return Bundle(map(Transcript.of, self.split.test))

    @cached_property
    def _transcripts(self) -> Bundle[Transcript]:
        transcripts = map(Transcript.of, self.split.train)
        if self.recipe.train.start == "flat":
            return Bundle(t._replace(words=tuple(map(Word, t.text))) for t in transcripts)
        return Bundle(transcripts)

    def _side(
        self, front_end: FrontEndSettings, times: Task | None, has_sound: bool = True
    ) -> dict[str, Any]:
        """What `TrainingSet` takes."""
        speakers = len({utterance.speaker for utterance in self.split.train})
        unseen = self.experiment.split_by in ("speaker", None)
        return {
            "front_end": front_end,
            "model": self.recipe.model.model_copy(update={"mixtures": 1}),
            "transcripts": self._transcripts,
            "media": self.plan.shards(self.plan.media, self.split.train),
            "audio": self.plan.shards(self.plan.audio, self.split.train) if has_sound else [],
            "times": times,
            "by_speaker": unseen and speakers >= FEWEST_SPEAKERS_TO_HOLD_OUT,
            **self.plan.training_noise,
        }

    @cached_property
    def word_times(self) -> Task | None:
        """A part takes its split's, which come from the training side too."""
        if self.within:
            return self.within.word_times
        if has_times(self._transcripts):
            return None
        train = Train(**self.recipe.train.model_dump(include={"smoothing", "variance_floor", "beam"}))
        side = self._side(self.experiment.front_end, None)
        return self.plan.task(
            "word_times.find_word_times", "features", f"times, {self.label}", train=train, **side
        )

    @cached_property
    def learned(self) -> list[Task]:
        """What the front ends learn. With `video.realign`, the lips' LDA is learned again from alignments."""
        front_end = self.experiment.front_end
        video, sound = front_end.lips, front_end.sound
        learned = {
            name: self._learn(name, "", None)
            for name, stream in front_end.all_streams().items()
            if stream is video or stream.wants_lda(3 * sound.coefficients if stream is sound else sys.maxsize)
        }
        for round_ in range(1, video.realign + 1 if video and video.lda else 0):
            alignment = self._train("features", f"alignment {round_}, ", list(learned.values()), align=True)
            learned["video"] = self._learn("video", f" {round_}", alignment)
        return list(learned.values())

    def _learn(self, stream: str, label: str, alignment: Task | None) -> Task:
        whole = self.experiment.front_end
        settings = whole.all_streams()[stream].model_copy(update={"realign": 0} if stream == "video" else {})
        # Of the audio's settings, only the window matters to another stream: it sets the frame times.
        alone: dict[str, Any] = {"audio": whole.sound and Audio(window=whole.sound.window)}
        alone |= {"streams": {stream: settings}} if stream in whole.streams else {stream: settings}
        side = self._side(
            FrontEndSettings(frame_rate=whole.frame_rate, **alone), self.word_times, stream == "audio"
        )
        label = f"{stream}{label}, {self.label}"
        return self.plan.task(
            "streams.learn_stream", "features", label, stream=stream, alignment=alignment, **side
        )

    def _train(self, stage: str, label: str, learned: list[Task], align: bool) -> Task:
        side = self._side(self.experiment.front_end, self.word_times)
        return self.plan.task(
            "train.train_models",
            stage,
            label + self.label,
            train=self.recipe.train.model_copy(update={"conditions": ()}),
            learned=learned,
            align=align,
            hybrid={
                name: s.model_copy(update={"scale": 1.0})
                for name, s in self.experiment.hybrid.items()
                if not align
            },
            **side | ({} if align else {"model": self.recipe.model}),
        )

    @cached_property
    def trained(self) -> Task:
        return self._train("train", "", self.learned, align=False)

    @property
    def _chooses_penalty(self) -> bool:
        return self.recipe.decode.penalty == AUTO and not self.experiment.language.is_isolated

    @cached_property
    def parts(self) -> list["HmmSplit"]:
        """What the penalty is chosen on, and the fusion calibrated."""
        if self.within or not (len(self.experiment.streams) > 1 or self._chooses_penalty):
            return []
        parts: list[HmmSplit] = []
        for part in map(self.experiment.copies.purged, held_out(self.split.train, HELD_OUT_PARTS)):
            enough = sum(len(u.words) for done in parts for u in done.split.test) >= HELD_OUT_WORDS
            if not enough and any(utterance.words for utterance in part.train):
                parts.append(HmmSplit(self.plan, part, self))
        return parts

    @property
    def features(self) -> list[Task]:
        times = [self.word_times] if self.word_times else []
        return [*self.plan.audio, *times, *(task for side in (self, *self.parts) for task in side.learned)]

    @property
    def models(self) -> list[Task]:
        return [self.model]

    @cached_property
    def model(self) -> Task:
        given = self.recipe.decode.penalty
        penalty: float | Task = USUAL_PENALTY if isinstance(given, str) else given
        if self.parts and self._chooses_penalty:
            arguments = {"parts": self._held_out(0.0), **self._language}
            penalty = self.plan.task(
                "calibrate.choose_penalty", "calibrate", f"penalty, {self.label}", **arguments
            )
        calibration = None
        if self.parts and len(self.experiment.streams) > 1:
            parts = self._held_out(penalty)
            calibration = self.plan.task("calibrate.calibrate", "calibrate", self.label, parts=parts)
        return self._package(penalty, calibration)

    @cached_property
    def _language(self) -> dict[str, Any]:
        language = self.experiment.language
        return {"language": language, "choices": Bundle(language.choices(u.text for u in self.split.train))}

    def _held_out(self, penalty: float | Task) -> list[dict[str, Any]]:
        return [
            {
                "model": part._package(penalty, None),
                "references": part.references,
                "media": self.plan.shards(self.plan.media, part.split.test),
            }
            for part in self.parts
        ]

    def _package(self, penalty: float | Task, calibration: Task | None) -> Task:
        decode, experiment = self.recipe.decode, self.experiment
        weights = named_weights(decode.weight, experiment.streams)
        return self.plan.task(
            "package.package_model",
            "package",
            self.label,
            models=self.trained,
            learned=self.learned,
            calibration=calibration,
            **self._language,
            penalty=penalty,
            manifest=Manifest(
                synthetic=experiment.synthetic,
                front_end=experiment.front_end,
                decoding=Decoding(beam=decode.beam, weights=weights, window=decode.window),
                hybrid={name: settings.scale for name, settings in experiment.hybrid.items()},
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
    def scores(self) -> list[Task]:
        arguments = {"methods": self.experiment.methods, "hypotheses": self.hypotheses, "static": self.static}
        return [
            self.plan.task(
                "score.score_split",
                "score",
                self.label,
                name=self.name,
                references=self.references,
                **arguments,
            )
        ]
