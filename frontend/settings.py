"""The settings that turn recordings into features. A model stores them all."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError, field_validator, model_validator

from ..base.arrays import Array
from ..base.errors import UsageError
from ..base.parts import FRONT_ENDS, STREAM_SCORERS, Choice, Instance, Part
from ..base.settings import (
    AnyCase,
    PartSection,
    Positive,
    Section,
    described,
    fault_at,
    located,
    part_named,
    shorthand,
)
from .media_settings import CropSettings, MediaSettings, Place, TrackerSection

# As `remove_mean`: take the mean of the loud frames alone. A few words' mean would hold their vowels.
SPEECH, WORDS_FOR_A_MEAN = "speech", 3
AUTO = "auto"
GAUSSIANS, COMPENSATED, HYBRID, POSTERIORS = "gaussians", "compensated", "hybrid", "posteriors"
USUAL_RATE = 16_000
# With `lda: auto`, features of more columns are reduced. Their scores would drown the other streams'.
WIDEST_UNREDUCED = 100
# Noise adds filter by filter, and thirteen cepstra blur the filters together. But the further ones hold the
# pitch and other traits of a voice, so only speakers who were trained on gain by them.
CEPSTRA_FOR_KNOWN_SPEAKERS = 20

Auto = Annotated[Literal["auto"], AnyCase]
StreamName = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")]


class TrainingSize(NamedTuple):
    """What settles the streams' `auto`s: a training side's counts, whether no test speaker is in it, and
    whether it has dozens of speakers.
    """

    words: int
    utterances: int
    new_speakers: bool = False
    many_voices: bool = False


class Splice(Section):
    """The context that splicing gives a frame: so many frames side by side, `step` seconds apart."""

    frames: int = Field(ge=1, le=31)
    step: float = Field(default=0.04, gt=0, le=1)

    def __str__(self) -> str:
        return f"{self.frames} frames {self.step:g} s apart"

    def offsets(self, frame_rate: float) -> tuple[int, ...]:
        """Give the distances of the spliced frames from the middle one, in frames."""
        places = (index - (self.frames - 1) / 2 for index in range(self.frames))
        return tuple(round(place * self.step * frame_rate) for place in places)


# `splice: auto` takes these frames where the training side has enough words for an LDA of so many columns.
WIDE_CONTEXT, WORDS_FOR_WIDE_CONTEXT = Splice(frames=7, step=0.07), 200


@dataclass(frozen=True)
class Projection:
    """How a stream's LDA and MLLT are learned. is_video: `lda: auto` then reduces any number of columns."""

    lda: int | str | None
    shrinkage: float | str
    mllt: bool
    is_video: bool

    def wants_lda(self, columns: int) -> bool:
        """Tell whether the stream gets an LDA, given how many columns it has before that."""
        if self.lda != AUTO:
            return self.lda is not None
        return columns > WIDEST_UNREDUCED or self.is_video


class ScorerSection(PartSection):
    """The part that turns a stream's features into its states' scores. scale: the factor of those scores.

    The scorer's own settings are further keys.
    """

    name: Annotated[str, AnyCase] = GAUSSIANS
    scale: Positive = 1.0

    @classmethod
    def parts_named(cls, given: Mapping[str, Any]) -> list[Part]:
        """Look up the scorer that the section names."""
        return [part_named(STREAM_SCORERS, "name", given.get("name", GAUSSIANS))]

    @model_validator(mode="after")
    def _densities_are_not_scaled(self) -> "ScorerSection":
        if self.scale != 1 and self.name in (GAUSSIANS, COMPENSATED):
            raise fault_at("scale", "Gaussians are weighted by the fusion method alone.\nRemove it.")
        return self

    @property
    def choice(self) -> Choice:
        """The scorer with its settings, ready to be run."""
        return self.choice_of(self.named_parts[0])


def _scorer_named(stream: Mapping[str, Any]) -> str:
    """Give the name of the scorer in a stream's section that is not checked yet, or "" for none."""
    named = stream.get("scorer")
    return str((named.get("name") if isinstance(named, dict) else named) or "").lower()


class Stream(PartSection):
    """The settings of one stream: its front end, and the steps that any stream can take, in their order.

    The front end's own settings are further keys. source: what it reads, if it can read either track.
    """

    front_end: Annotated[str, AnyCase] = "ready"
    source: Annotated[Literal["audio", "video"], AnyCase] = "audio"
    files: Annotated[str | None, BeforeValidator(located)] = None
    frame_rate: Positive | None = None
    remove_mean: Annotated[
        bool | Annotated[Literal["speech", "auto"], AnyCase], described("Give true, false, speech or auto.")
    ] = True
    unit_variance: bool = False
    deltas: bool = True
    delta_window: int = Field(default=2, ge=1, le=50)
    splice: Annotated[
        Annotated[Splice, shorthand("frames")] | Auto | None,
        described("Give frames and step, as {frames: 7, step: 0.04}, or auto or null."),
    ] = None
    lda: Annotated[Annotated[int, Field(ge=1)] | Auto | None, described("Give a width, auto or null.")] = (
        "auto"
    )
    shrinkage: Annotated[Annotated[float, Field(ge=0)] | Auto, described("Give a share, or auto.")] = "auto"
    mllt: bool = False
    scorer: Annotated[ScorerSection | None, shorthand("name")] = None

    @classmethod
    def parts_named(cls, given: Mapping[str, Any]) -> list[Part]:
        """Look up the front end that a stream's section names."""
        return [
            part_named(FRONT_ENDS, "front_end", given.get("front_end", cls.model_fields["front_end"].default))
        ]

    @classmethod
    def is_ignored(cls, key: str, given: Mapping[str, Any]) -> bool:
        """Tell whether a key that the front end lacks may be dropped, because it is another's default.

        So a recipe that spells out a built-in front end's defaults can still take another, or ready features.
        """
        for other in (FRONT_ENDS[name] for name in FRONT_ENDS.names()):
            if other.is_built_in and (field := other.settings.model_fields.get(key)):
                is_ready = cls.parts_named(given)[0].traits["reads"] == ("features",)
                with suppress(ValidationError):
                    if (
                        is_ready
                        or TypeAdapter(field.annotation or Any).validate_python(given[key]) == field.default
                    ):
                        return True
        return False

    @model_validator(mode="before")
    @classmethod
    def _the_front_ends_usual_steps(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        traits, source = (
            cls.parts_named(given)[0].traits,
            given.get("source", cls.model_fields["source"].default),
        )
        scorer = STREAM_SCORERS.get(name) if (name := _scorer_named(given)) else None
        return {
            **traits["steps"].get(source if source in traits["reads"] else traits["reads"][0], {}),
            **(scorer.traits["steps"] if scorer else {}),
            **given,
        }

    @model_validator(mode="after")
    def _settings_fit_together(self) -> "Stream":
        try:
            Instance(self.choice)
        except UsageError as error:
            raise ValueError(error) from None
        if self.scorer and self.is_compensated and (cause := self.hindrance_to_compensation):
            raise fault_at("scorer", f"the stream cannot be compensated, as {cause}.\nChange either.")
        return self

    @property
    def choice(self) -> Choice:
        """The stream's front end with its settings, ready to be run."""
        return self.choice_of(self.named_parts[0])

    @property
    def reads(self) -> str:
        """The kind of track that the front end reads: "audio", "video" or "features"."""
        possible = self.named_parts[0].traits["reads"]
        return self.source if self.source in possible else possible[0]

    @property
    def is_ready(self) -> bool:
        """True where the stream's features come ready from files, and not from sound or pictures."""
        return self.reads == "features"

    def settled(self, side: TrainingSize) -> "Stream":
        """Give these settings with a value for each `auto` that decides the stream's features."""
        # A stream without derivatives, such as a pretrained network's, is taken to have its own context.
        is_wide = self.deltas and side.words >= WORDS_FOR_WIDE_CONTEXT
        # The speech's own mean holds the speaker's voice, and the pauses' only the room.
        of_speech = side.many_voices and side.words >= WORDS_FOR_A_MEAN * side.utterances
        values = {"splice": WIDE_CONTEXT if is_wide else None, "remove_mean": SPEECH if of_speech else True}
        return self.model_copy(update={key: values[key] for key in values if getattr(self, key) == AUTO})

    @property
    def projection(self) -> Projection:
        """The settings of the stream's LDA and MLLT."""
        return Projection(self.lda, self.shrinkage, self.mllt, self.reads == "video")

    @property
    def scoring(self) -> ScorerSection:
        """The stream's scorer, which is its Gaussians unless it names another."""
        return self.scorer or ScorerSection(name=COMPENSATED if self.is_compensated else GAUSSIANS)

    @property
    def is_compensated(self) -> bool:
        """True where the stream's Gaussians are compensated for each recording's noise."""
        return self.scorer is not None and self.scorer.name == COMPENSATED

    @property
    def hindrance_to_compensation(self) -> str | None:
        """Why this stream cannot be compensated for noise, or None if it can.

        Compensation needs the cepstra and their derivatives as they are.
        """
        if self.scorer and self.scorer.name != COMPENSATED:
            return "a network scores it" if self.scorer.name == HYBRID else "it names another scorer"
        if not hasattr(self.choice.part.definition, "transform"):
            return f'its front end "{self.front_end}" gives no cepstra'
        columns = self.choice.part.definition(**self.choice.settings).count * (3 if self.deltas else 1)
        has_lda = self.projection.wants_lda(columns)
        steps = {"splice": self.splice, "unit_variance": self.unit_variance, "lda": has_lda}
        return next((f"it has `{key}`" for key, is_set in steps.items() if is_set), None)


class Audio(Stream):
    """The settings of the stream "audio", and the rate at which the sound is read for all streams."""

    front_end: Annotated[str, AnyCase] = "mfcc"
    rate: Annotated[int, Field(ge=4000, le=96_000)] | None = None
    compensate: bool = False

    @model_validator(mode="before")
    @classmethod
    def _compensation_leaves_the_cepstra_and_their_mean_open(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        is_switched_on = str(given.get("compensate")).lower() in ("true", "yes", "on")
        is_asked = is_switched_on or _scorer_named(given) == COMPENSATED
        if is_asked and str(given.get("front_end", "mfcc")).lower() == "mfcc" and "filters" not in given:
            return {"coefficients": AUTO, "remove_mean": AUTO, **given}
        return given

    @classmethod
    def is_ignored(cls, key: str, given: Mapping[str, Any]) -> bool:
        """Tell whether a key may be dropped: as in `Stream`, and also compensation's number of cepstra."""
        is_usual = key == "coefficients" and str(given[key]) in (AUTO, str(CEPSTRA_FOR_KNOWN_SPEAKERS))
        return is_usual or super().is_ignored(key, given)

    @property
    def is_compensated(self) -> bool:
        """True with the scorer `compensated`, for which `compensate` is short."""
        return super().is_compensated if self.scorer else self.compensate

    def settled(self, side: TrainingSize) -> Stream:
        """Settle each `auto` as `Stream.settled` does, and the number of cepstra too."""
        settled = super().settled(side)
        if not self.named_parts[0].is_built_in or self.choice.settings.get("coefficients") != AUTO:
            return settled
        cepstra = self.choice.part.definition(**self.choice.settings)
        is_finer = self.is_compensated and not side.new_speakers
        count = min(CEPSTRA_FOR_KNOWN_SPEAKERS, cepstra.filters) if is_finer else cepstra.count
        return settled.model_copy(update={"coefficients": count})


class Video(Stream):
    """The settings of the stream "video", and how the mouth is found and cut out for all streams."""

    front_end: Annotated[str, AnyCase] = "dct"
    source: Annotated[Literal["audio", "video"], AnyCase] = "video"
    mouth: Place = "detect"
    tracker: Annotated[TrackerSection, shorthand("name")] = Field(default_factory=TrackerSection)
    crop: CropSettings = CropSettings()
    realign: int = Field(default=0, ge=0, le=10)

    @field_validator("mouth", mode="before")
    @classmethod
    def _a_region(cls, given: Any) -> Any:
        if isinstance(given, str) and given.lower() in ("detect", "frame"):
            return given.lower()
        if isinstance(given, list | tuple) and len(given) == 4 and all(str(n).isdecimal() for n in given):
            if min(int(number) for number in given[2:]) > 0:
                return given
        raise ValueError("this is not a place for the mouth.\nGive detect, frame, or [x, y, width, height].")


@dataclass(frozen=True)
class Clock:
    """The frame times that all streams share. window: the sound's analysis window, in seconds."""

    frame_rate: float
    window: float | None = None

    @property
    def first_time(self) -> float:
        """The time of the first frame, in seconds: the middle of the sound's first window."""
        return (self.window or 0.0) / 2

    def frame_count(self, duration: float) -> int:
        """Count the frames of a recording of so many seconds. The last may reach past its end."""
        first_ends = self.window or 1 / self.frame_rate
        return max(1, 1 + math.ceil((duration - first_ends) * self.frame_rate - 1e-6))

    def edge_time(self, frames: float, duration: float = math.inf) -> float:
        """Give the time of the boundary after so many frames, which is midway between two frames' times.

        The first frame reaches back to the start of the recording, and the last one to its end.
        """
        if duration < math.inf and frames > self.frame_count(duration) - 1e-3:
            return duration
        return 0.0 if frames < 1e-3 else min(self.first_time + (frames - 0.5) / self.frame_rate, duration)

    def times(self, duration: float) -> Array:
        """Give the time of each frame of a recording of so many seconds, as (frames,)."""
        return self.first_time + np.arange(self.frame_count(duration)) / self.frame_rate


class Streams(Section):
    """The settings of all streams of a recipe or a model, and the frame rate that they share."""

    frame_rate: float = Field(default=100.0, ge=1, le=1000)
    audio: Audio | None = None
    video: Video | None = None
    streams: dict[StreamName, Stream] = {}

    @model_validator(mode="after")
    def _each_reads_a_track_that_there_is(self) -> "Streams":
        for name, stream in self.all_streams().items():
            if name in ("audio", "video") and stream.reads not in (name, "features"):
                raise ValueError(f'{name}: "{stream.front_end}" reads the {stream.reads}.\nChoose another.')
            if not stream.is_ready and not {"audio": self.sound, "video": self.lips}[stream.reads]:
                raise ValueError(
                    f"streams.{name}: it reads the {stream.reads}, which is null or ready features.\n"
                    f"Give the section {stream.reads} a front end that reads it too."
                )
        return self

    def all_streams(self) -> dict[str, Stream]:
        """Give every stream's settings by its name, in the order that the model's streams have."""
        built_in: dict[str, Stream | None] = {"audio": self.audio, "video": self.video}
        return {name: stream for name, stream in (built_in | self.streams).items() if stream}

    def settled(self, side: TrainingSize) -> "Streams":
        """Give every stream as `Stream.settled` does."""
        further = {name: each.settled(side) for name, each in self.all_streams().items()}
        built_in = {name: further.pop(name, None) for name in ("audio", "video")}
        return self.model_copy(update=built_in | {"streams": further})

    @property
    def tracks(self) -> dict[str, str]:
        """The track that each stream reads. A track is named after the stream that has its files."""
        return {
            name: name if stream.is_ready else stream.reads for name, stream in self.all_streams().items()
        }

    @property
    def sound(self) -> Audio | None:
        """The audio stream's settings, or None unless the audio is a waveform."""
        return self.audio if self.audio and not self.audio.is_ready else None

    @property
    def lips(self) -> Video | None:
        """The video stream's settings, or None unless the video is pictures."""
        return self.video if self.video and not self.video.is_ready else None

    @property
    def compensated_tracks(self) -> set[str]:
        """The tracks that are read by a stream whose Gaussians are compensated for noise."""
        return {self.tracks[name] for name, stream in self.all_streams().items() if stream.is_compensated}

    def check_adaptable(self) -> None:
        """Refuse speaker adaptation where a stream's features are scores, which its transforms would mix."""
        for name, stream in self.all_streams().items():
            if stream.scoring.name == POSTERIORS:
                raise UsageError(
                    f"adapt: the {name} is posteriors, which cannot be adapted.\nLeave out either."
                )

    @property
    def clock(self) -> Clock:
        """The frame times to which every stream is interpolated."""
        return Clock(self.frame_rate, getattr(self.sound, "window", None))

    @property
    def media(self) -> MediaSettings:
        """The settings that decide how files are decoded into recordings, before any front end runs."""
        return MediaSettings(
            rate=(self.sound and self.sound.rate) or USUAL_RATE,
            mouth=self.lips.mouth if self.lips else "frame",
            crop=self.lips.crop if self.lips else CropSettings(),
            tracker=self.lips.tracker if self.lips else TrackerSection(),
            ready={name: stream.frame_rate for name, stream in self.all_streams().items() if stream.is_ready},
        )
