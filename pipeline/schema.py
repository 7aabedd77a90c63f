"""What a recipe may say. docs/recipes.md explains each key."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from ..base.errors import did_you_mean
from ..corpus.spelling import normal_word
from ..neural.architectures import NETWORKS
from .conditions import Condition, Conditions
from .fields import (
    Choice,
    ExistingFile,
    ExistingPath,
    Listed,
    Positive,
    Section,
    Share,
    described,
    located,
    shorthand,
)

AUTO = "auto"
# With `lda: auto`, features of more columns are reduced. Their scores would drown the other streams'.
WIDEST_UNREDUCED = 100

Spelling = Annotated[str, AfterValidator(normal_word)]
Auto = Annotated[Literal["auto"], Choice]
States = Annotated[int, Field(ge=1, le=100)]
StreamName = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")]
Weight = Annotated[
    Share | dict[StreamName, Annotated[float, Field(ge=0)]] | None,
    described("Give the audio's share from 0 to 1, or each stream's, as {audio: 0.7, video: 0.3}."),
]


class Demo(Section):
    speakers: int = Field(default=36, ge=2, le=99)
    repetitions: int = Field(default=3, ge=1, le=50)


class CorpusSettings(Section):
    format: Annotated[Literal["list", "cuave", "grid", "avletters", "fsdd", "demo"], Choice] = "list"
    path: ExistingPath | None = None
    labels: ExistingFile | None = None
    label_rate: Positive | None = None
    exclude: Annotated[tuple[str, ...], Listed] = ()
    demo: Demo = Demo()


class Splits(Section):
    by: Annotated[Literal["auto", "speaker", "utterance", "repetition", "all"], Choice] = "auto"
    count: int = Field(default=6, ge=2, le=1000)
    within: int | None = Field(default=None, ge=1)
    train_limit: int | None = Field(default=None, ge=1)
    unseen_words: Annotated[Literal["refuse", "score"], Choice] = "refuse"


class Splice(Section):
    frames: int = Field(ge=1, le=31)
    step: float = Field(default=0.04, gt=0, le=1)

    def offsets(self, frame_rate: float) -> tuple[int, ...]:
        places = (index - (self.frames - 1) / 2 for index in range(self.frames))
        return tuple(round(place * self.step * frame_rate) for place in places)


class Stream(Section):
    """Ready features. The audio and video streams take these keys too."""

    files: Annotated[str | None, BeforeValidator(located)] = None
    frame_rate: Positive | None = None
    deltas: bool = False
    remove_mean: bool = False
    lda: Annotated[Annotated[int, Field(ge=1)] | Auto | None, described("Give a width, auto or null.")] = (
        "auto"
    )
    shrinkage: Annotated[Annotated[float, Field(ge=0)] | Auto, described("Give a share, or auto.")] = "auto"

    def wants_lda(self, columns: int) -> bool:
        if self.lda != AUTO:
            return self.lda is not None
        return columns > WIDEST_UNREDUCED or getattr(self, "front_end", None) == "dct"

    @property
    def is_ready(self) -> bool:
        return getattr(self, "front_end", "ready") == "ready"

    @model_validator(mode="before")
    @classmethod
    def _ready_features_stay_as_they_are(cls, given: Any) -> Any:
        if isinstance(given, dict) and str(given.get("front_end")).lower() == "ready":
            return {"deltas": False, "remove_mean": False} | given
        return given


class Audio(Stream):
    front_end: Annotated[Literal["mfcc", "htk", "ready"], Choice] = "mfcc"
    rate: Annotated[int, Field(ge=4000, le=96_000)] | None = None
    coefficients: int = Field(default=13, ge=2, le=100)
    filters: int = Field(default=26, ge=2, le=200)
    window: float = Field(default=0.025, ge=0.005, le=0.2)
    deltas: bool = True
    remove_mean: bool = True

    @model_validator(mode="after")
    def _enough_filters(self) -> "Audio":
        if self.coefficients > self.filters:
            raise ValueError("there are more coefficients than filters.\nRaise audio.filters.")
        return self


class Video(Stream):
    front_end: Annotated[Literal["dct", "ready"], Choice] = "dct"
    mouth: Literal["detect", "frame"] | tuple[int, int, int, int] = "detect"
    coefficients: int = Field(default=64, ge=1, le=256)
    splice: Annotated[Splice | None, shorthand("frames")] = None
    realign: int = Field(default=0, ge=0, le=10)
    deltas: bool = True
    remove_mean: bool = True

    @field_validator("mouth", mode="before")
    @classmethod
    def _a_region(cls, given: Any) -> Any:
        if isinstance(given, str) and given.lower() in ("detect", "frame"):
            return given.lower()
        if isinstance(given, list | tuple) and len(given) == 4 and all(str(n).isdecimal() for n in given):
            if min(int(number) for number in given[2:]) > 0:
                return given
        raise ValueError("this is not a place for the mouth.\nGive detect, frame, or [x, y, width, height].")


class StateCount(Section):
    """A fixed count, or with `every`, one state for so many seconds of the word."""

    count: States = 8
    every: Positive | None = None
    least: States = 3


class HybridSettings(Section):
    splice: Annotated[Splice, shorthand("frames")] = Splice(frames=5, step=0.08)
    hidden: int = Field(default=256, ge=1, le=4096)
    epochs: int = Field(default=20, ge=1, le=1000)
    scale: Positive = 1.0


class Model(Section):
    states: Annotated[StateCount, shorthand("count")] = StateCount()
    word_states: dict[Spelling, States] = {}
    silence_states: States = 3
    mixtures: int = Field(default=1, ge=1, le=256)
    dictionary: ExistingFile | None = None
    phone_states: States = 3


class Train(Section):
    start: Annotated[Literal["auto", "times", "flat"], Choice] = "auto"
    streams: Annotated[Literal["joint", "separate"], Choice] = "joint"
    weight: Annotated[Weight | Auto, described("Give auto, the audio's share, or each stream's by name.")] = (
        "auto"
    )
    passes: int = Field(default=8, ge=0, le=1000)
    passes_per_split: int = Field(default=4, ge=0, le=1000)
    smoothing: float = Field(default=1.0, ge=0, le=1000)
    variance_floor: float = Field(default=0.01, gt=0, le=1)
    beam: Positive = 1000.0
    conditions: Conditions = (Condition(),)


class Decode(Section):
    network: str = "loop"
    grammar: str | None = None
    penalty: Annotated[float | Auto, described("Give a log probability, such as -10, or auto.")] = "auto"
    beam: Positive | None = None
    weight: Weight = None
    window: float = Field(default=0.0, ge=0, le=600)

    @field_validator("network", mode="before")
    @classmethod
    def _a_network(cls, given: Any) -> Any:
        if isinstance(given, str) and given.lower() in ("loop", "isolated"):
            return given.lower()
        return _existing(given, "Give loop, isolated, or the path of an SLF network.")

    @field_validator("grammar", mode="before")
    @classmethod
    def _a_grammar(cls, given: Any) -> Any:
        if given is None or is_grammar_text(str(given)):
            return given
        return _existing(given, "Give the path of an HParse grammar, or the grammar itself.")


def is_grammar_text(value: str) -> bool:
    return value.lstrip().startswith(("(", "$")) or "\n" in value


def _existing(given: Any, way_out: str) -> str:
    if not isinstance(given, str) or not Path(located(given)).is_file():
        raise ValueError(f'there is no file "{given}".\n{way_out}')
    return located(given)


class StaticWeights(Section):
    """The grid of exponents that need not sum to one."""

    step: float = Field(default=0.1, ge=0.02, le=1)
    largest: float = Field(default=1.0, gt=0, le=2)


def _network(given: str) -> str:
    if name := {known.lower(): known for known in NETWORKS}.get(given.lower()):
        return name
    raise ValueError(
        f'"{given}" is not a network.\n{did_you_mean(given, NETWORKS)}The networks are {", ".join(NETWORKS)}.'
    )


Networks = Annotated[tuple[Annotated[str, AfterValidator(_network)], ...], Listed, Field(min_length=1)]


class Learning(Section):
    epochs: int = Field(default=1000, ge=1, le=100_000)
    repeats: int = Field(default=5, ge=1, le=100)
    rate: float = Field(default=0.1, gt=0, le=1)
    momentum: float = Field(default=0.9, ge=0, lt=1)
    decay: float = Field(default=0.003, ge=0, le=10)
    batch: int = Field(default=128, ge=1)


class Neural(Learning):
    """segments: each word's initial and final segment. With this section, a recipe trains no HMMs."""

    segments: dict[Spelling, tuple[str, str]] = Field(min_length=2)
    networks: Networks = tuple(NETWORKS)
    in_noise: Networks = ("A-frame", "V", "AV-H", "AV-O", "AV-confusion", "AV-O-motion")
    noise_epochs: int = Field(default=200, ge=1, le=100_000)


class Streams(Section):
    frame_rate: float = Field(default=100.0, ge=1, le=1000)
    audio: Audio | None = Audio()
    video: Video | None = Video()
    streams: dict[StreamName, Stream] = {}

    def all_streams(self) -> dict[str, Stream]:
        """In the order of the model's streams."""
        built_in: dict[str, Stream | None] = {"audio": self.audio, "video": self.video}
        return {name: stream for name, stream in (built_in | self.streams).items() if stream}


class Recipe(Streams):
    name: str = Field(min_length=1, max_length=1000)
    description: str = ""
    seed: int = 0
    corpus: Annotated[CorpusSettings, shorthand("path")] = CorpusSettings()
    vocabulary: tuple[Spelling, ...] | None = None
    splits: Annotated[Splits, shorthand("by")] = Splits()
    model: Model = Model()
    train: Train = Train()
    decode: Decode = Decode()
    conditions: Conditions = (Condition(),)
    hybrid: dict[StreamName, HybridSettings] = {}
    neural: Neural | None = None
    methods: Annotated[tuple[Spelling, ...], Listed, Field(min_length=1)] = ("audio", "video", "fixed")
    static_weights: StaticWeights | None = None
