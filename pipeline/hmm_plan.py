"""The tasks of an experiment with HMMs."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from ..corpus.splits import Split, held_out
from .conditions import Condition
from .design import has_times
from .experiment import Experiment
from .front_end_settings import FrontEndSettings
from .inputs import Bundle, Transcript
from .model_folder import Decoding, Manifest
from .plan import Plan, SplitPlan
from .schema import Audio, Video
from .tasks import Task

HELD_OUT_PARTS = 5
# More parts are held out in turn, each with models of its own, until they hold this many words.
HELD_OUT_WORDS = 500
# Where there is nothing but lips to align by, the first models use this many coefficients.
COEFFICIENTS_FOR_ALIGNING = 12


class HmmPlan(Plan):
    splits: list["HmmSplit"]

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment)
        front_end = FrontEndSettings(frame_rate=self.recipe.frame_rate, audio=experiment.front_end.audio)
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

    def __init__(self, plan: HmmPlan, split: Split, within: str | None = None) -> None:
        super().__init__(plan, split)
        self.plan, self.is_part = plan, within is not None
        if within:
            self.label = f"split {within}, without part {split.name}"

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
            hybrid={
                name: s.model_copy(update={"scale": 1.0})
                for name, s in self.experiment.hybrid.items()
                if not align
            },
            **self._training,
        )

    @cached_property
    def trained(self) -> Task:
        return self._train("train", "", self.experiment.front_end, self.lips, align=False)

    @cached_property
    def parts(self) -> list["HmmSplit"]:
        """What the fusion is calibrated on. One stream needs none."""
        parts: list[HmmSplit] = []
        for part in (
            []
            if self.is_part or len(self.experiment.streams) == 1
            else held_out(self.split.train, HELD_OUT_PARTS)
        ):
            if sum(len(u.words) for done in parts for u in done.split.test) < HELD_OUT_WORDS:
                parts.append(HmmSplit(self.plan, part, self.name))
        return parts

    @property
    def features(self) -> list[Task]:
        return [*self.plan.audio, *(side.lips for side in (self, *self.parts) if side.lips)]

    @property
    def models(self) -> list[Task]:
        return [self.model]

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
                hybrid={name: settings.scale for name, settings in self.experiment.hybrid.items()},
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
