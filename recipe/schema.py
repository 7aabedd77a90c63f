"""What a recipe may say. docs/recipes.md explains each key."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    TypeAdapter,
    ValidationInfo,
    field_validator,
    model_validator,
)

from ..base.errors import did_you_mean
from ..base.parts import CORPUS_READERS, FUSION_METHODS, Choice, Part
from ..base.settings import (
    AnyCase,
    ExistingFile,
    ExistingPath,
    Listed,
    PartSection,
    Positive,
    Section,
    awaits_corpus,
    described,
    fault_at,
    located,
    part_named,
    shorthand,
    unknown_key,
)
from ..frontend.conditions import Condition, Conditions, RepeatableConditions
from ..frontend.settings import HYBRID, Audio, Auto, ScorerSection, Stream, StreamName, Streams, Video
from ..fusion.method import family
from ..fusion.methods.entropy import MAPPINGS
from ..fusion.weights import Weight
from ..hmm.compensation.settings import Compensation
from ..neural.architectures import ARCHITECTURES
from ..recogniser.adaptation_settings import Adaptation
from ..recogniser.training.settings import BIGRAM, ORDERS, Reestimation, Refinement, Spelling, Topology
from ..scoring.results import ORACLE

# As a dictionary: each word is spelled by its letters. As a network: a loop of phones.
LETTERS, PHONES = "letters", "phones"

GivenWeight = Annotated[
    Weight,
    described("Give the first stream's share from 0 to 1, or each one's, as {audio: 0.7, video: 0.3}."),
]


# No white or recorded noise, no room or line, and no patch or jitter: a test in those meets the unknown.
CALIBRATION_CONDITIONS: Any = (
    {"noise": "coloured", "snr": [20, 10, 0, -10]},
    {"noise": "babble", "snr": [5, -10], "voices": 16},
    {"noise": "babble", "snr": 10},
    {"noise": "talker", "snr": [10, 0]},
    {"noise": "burst", "snr": 0},
    {"video": ["grain", "freeze", "reshape"]},
    {"video": "reshape", "strength": 0.4},
    {"video": "freeze", "part": [0.2, 0.5]},
)


class Demo(Section):
    """The section `corpus.demo`: the size of the synthetic corpus."""

    speakers: int = Field(default=36, ge=2, le=99)
    repetitions: int = Field(default=3, ge=1, le=50)


class CorpusSettings(PartSection):
    """The section `corpus`: where the corpus is, and which reader reads it, with that reader's settings."""

    format: Annotated[str, AnyCase] = "list"
    path: ExistingPath | None = None
    labels: ExistingFile | None = None
    label_rate: Positive | None = None
    picture_rate: Annotated[float, Field(ge=1, le=1000)] | None = None
    exclude: Annotated[tuple[str, ...], Listed] = ()
    demo: Demo = Demo()

    @classmethod
    def parts_named(cls, given: Mapping[str, Any]) -> list[Part]:
        """Look up the corpus reader that the section names as its `format`."""
        return [part_named(CORPUS_READERS, "format", given.get("format", "list"))]


class Splits(Section):
    """The section `splits`: how the corpus is divided into training and test sides, by a rule or by lists."""

    by: Annotated[Literal["auto", "speaker", "utterance", "repetition", "all"], AnyCase] = "auto"
    count: int = Field(default=6, ge=2, le=1000)
    within: int | None = Field(default=None, ge=1)
    train_limit: int | None = Field(default=None, ge=1)
    unseen_words: Annotated[Literal["refuse", "score"], AnyCase] = "refuse"
    train: ExistingFile | None = None
    dev: ExistingFile | None = None
    test: ExistingFile | None = None

    @property
    def lists(self) -> dict[str, Path]:
        """The files of utterance ids that are given, by their side: train, dev or test."""
        return {side: path for side in ("train", "dev", "test") if (path := getattr(self, side))}

    @model_validator(mode="after")
    def _whole_lists(self) -> "Splits":
        if self.lists and not (self.train and self.test):
            raise ValueError("lists need both train and test.\nGive a file of ids for each.")
        if self.lists and self.within and not self.dev:
            raise ValueError("with lists, a development run tests the dev list.\nGive one.")
        return self


class Model(Refinement, Topology):
    """The section `model`: the HMMs' units, which are words or phones, and their states and Gaussians."""

    dictionary: Literal["letters"] | Path | None = None

    @field_validator("dictionary", mode="before")
    @classmethod
    def _a_dictionary(cls, given: Any) -> Any:
        if given is None or str(given).lower() == LETTERS:
            return given and LETTERS
        return Path(_existing(given, "Give the path of a pronouncing dictionary, or letters."))


class Train(Reestimation):
    """The section `train`: how Baum-Welch starts and runs, and which degraded data it is given."""

    start: Annotated[Literal["auto", "times", "flat"], AnyCase] = "auto"
    conditions: Conditions = (Condition(),)
    copies: RepeatableConditions = ()
    copies_for_new_speakers: RepeatableConditions = ()


class Decode(Section):
    """The section `decode`: which word sequences the search allows, how it weights them, and calibration."""

    network: str = "loop"
    grammar: str | None = None
    language_model: str | None = None
    language_scale: Annotated[Positive | Auto, described("Give a factor, such as 10, or auto.")] = "auto"
    penalty: Annotated[float | Auto, described("Give a log probability, such as -10, or auto.")] = "auto"
    beam: Positive | None = None
    weight: GivenWeight = None
    window: float = Field(default=0.0, ge=0, le=600)
    compensation: Compensation = Compensation()
    confidence: Annotated[bool | Auto, described("Give true, false or auto.")] = "auto"
    calibrate_under: RepeatableConditions = Field(default=CALIBRATION_CONDITIONS, validate_default=True)

    @field_validator("network", mode="before")
    @classmethod
    def _a_network(cls, given: Any) -> Any:
        if isinstance(given, str) and given.lower() in ("loop", "isolated", PHONES):
            return given.lower()
        return _existing(given, "Give loop, isolated, phones, or the path of an SLF network.")

    @field_validator("language_model", mode="before")
    @classmethod
    def _a_language_model(cls, given: Any) -> Any:
        if given is None or str(given).lower() in ORDERS:
            return given and given.lower()
        return _existing(
            given, "Give the path of an ARPA file, or bigram or trigram to learn one from the training side."
        )

    @model_validator(mode="after")
    def _one_source_of_sentences(self) -> "Decode":
        if self.grammar and self.network == PHONES:
            raise fault_at("grammar", "it is of words, and the network is phones.\nSet grammar to null.")
        if self.language_model and (self.grammar or self.network not in ("loop", PHONES)):
            raise fault_at(
                "language_model",
                "it takes the place of a grammar or network.\nSet grammar to null, and network to loop.",
            )
        return self

    @property
    def language_model_in_use(self) -> str | None:
        """The language model that is named, or else for a loop of phones their bigram."""
        return self.language_model or (BIGRAM if self.network == PHONES else None)

    @field_validator("grammar", mode="before")
    @classmethod
    def _a_grammar(cls, given: Any) -> Any:
        if given is None or is_grammar_text(str(given)):
            return given
        return _existing(given, "Give the path of an HParse grammar, or the grammar itself.")


def is_grammar_text(value: str) -> bool:
    """Tell whether `decode.grammar` holds a grammar itself, and not the path of one."""
    return value.lstrip().startswith(("(", "$")) or "\n" in value


def _existing(given: Any, way_out: str) -> str:
    path = Path(located(given)) if isinstance(given, str | Path) else None
    if path is None or not (path.is_file() or awaits_corpus(path)):
        raise ValueError(f'there is no file "{given}".\n{way_out}')
    return str(path)


class Scoring(Section):
    """The section `scoring`: the classes that words or phones are folded into before errors are counted.

    others: what becomes of units that the map lacks.
    """

    map: ExistingFile | None = None
    others: Annotated[Literal["refuse", "keep"], AnyCase] = "refuse"


class StaticWeights(Section):
    """The grid of exponents that need not sum to one."""

    step: float = Field(default=0.1, ge=0.02, le=1)
    largest: float = Field(default=1.0, gt=0, le=2)


def _network(given: str) -> str:
    if name := {known.lower(): known for known in ARCHITECTURES}.get(given.lower()):
        return name
    raise ValueError(
        f'"{given}" is not a network.\n{did_you_mean(given, ARCHITECTURES)}'
        f"The networks are {', '.join(ARCHITECTURES)}."
    )


Networks = Annotated[tuple[Annotated[str, AfterValidator(_network)], ...], Listed, Field(min_length=1)]


class Learning(Section):
    """The settings of backpropagation in a neural study. repeats: the initialisations in each fold."""

    epochs: int = Field(default=1000, ge=1, le=100_000)
    repeats: int = Field(default=5, ge=1, le=100)
    rate: float = Field(default=0.1, gt=0, le=1)
    momentum: float = Field(default=0.9, ge=0, lt=1)
    decay: float = Field(default=0.003, ge=0, le=10)
    batch: int = Field(default=128, ge=1)


class Neural(Learning):
    """The section `neural`: the study of Talle et al. With this section, a recipe trains no HMMs.

    segments: each word's initial and final segment, which are the networks' classes.
    """

    segments: dict[Spelling, tuple[str, str]] = Field(min_length=2)
    networks: Networks = tuple(ARCHITECTURES)
    in_noise: Networks = ("A-frame", "V", "AV-H", "AV-O", "AV-confusion", "AV-O-motion")
    noise_epochs: int = Field(default=200, ge=1, le=100_000)


def _named_hybrid(given: Any) -> Any:
    return given | {"name": HYBRID} if isinstance(given, dict) else given


class Recipe(Streams):
    """A whole experiment, checked: its corpus, streams, models, training, conditions and methods."""

    name: str = Field(min_length=1, max_length=1000)
    description: str = ""
    seed: int = 0
    audio: Audio | None = Audio()
    video: Video | None = Video()
    corpus: Annotated[CorpusSettings, shorthand("path")] = CorpusSettings()
    vocabulary: tuple[Spelling, ...] | None = None
    splits: Annotated[Splits, shorthand("by")] = Splits()
    model: Model = Model()
    train: Train = Train()
    adapt: Annotated[Adaptation, shorthand("by")] = Adaptation()
    trained: ExistingPath | None = None
    decode: Decode = Decode()
    scoring: Scoring = Scoring()
    conditions: Conditions = (Condition(),)
    hybrid: dict[StreamName, Annotated[ScorerSection, BeforeValidator(_named_hybrid)]] = {}
    neural: Neural | None = None
    methods: Annotated[tuple[Spelling, ...], Listed, Field(min_length=1)] = ("audio", "video", "fixed")
    fusion: dict[Spelling, dict[str, Any]] = {}
    static_weights: StaticWeights | None = None

    @field_validator("methods")
    @classmethod
    def _known_methods(cls, methods: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        others = ("audio", "video", *info.data.get("streams", ()), ORACLE)
        for name in methods if "streams" in info.data else ():
            if name not in others and not FUSION_METHODS.get(name):
                raise ValueError(FUSION_METHODS.missing(name, *others))
        return methods

    @field_validator("streams")
    @classmethod
    def _free_names(cls, streams: dict[str, Stream]) -> dict[str, Stream]:
        for name in streams.keys() & {"audio", "video", ORACLE, *FUSION_METHODS.names()}:
            raise ValueError(f'"{name}" is taken.\nChoose another name.')
        return streams

    @field_validator("fusion")
    @classmethod
    def _methods_settings(cls, given: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
        """Only what the recipe says is kept, since `decode` has settings of some methods too."""
        checked = {}
        for name, settings in given.items():
            method = part_named(FUSION_METHODS, name, name)
            if family(method) != name:
                raise fault_at(name, f"it has the settings of {family(method)}.\nGive them there.")
            for key in settings.keys() - method.settings.model_fields.keys():
                raise fault_at(name, f"{key}: {unknown_key(key, method.settings.model_fields)}")
            found = TypeAdapter(dict[str, method.settings]).validate_python({name: settings})[name]  # type: ignore[name-defined]
            checked[name] = {key: getattr(found, key) for key in settings}
        return checked

    @model_validator(mode="after")
    def _methods_have_their_settings(self) -> "Recipe":
        for method in filter(None, map(FUSION_METHODS.parts.get, self.methods)):
            given = self.fusion.get(family(method), {})
            for key in (
                k for k, f in method.settings.model_fields.items() if f.is_required() and k not in given
            ):
                raise ValueError(f"fusion.{family(method)}.{key}: a value is missing.\nAdd it.")
        return self

    @model_validator(mode="after")
    def _streams_are_tied_alike(self) -> "Recipe":
        if self.model.triphones and self.train.streams == "separate":
            raise ValueError(
                "model.triphones: streams that are trained apart would be tied apart.\nTrain them jointly."
            )
        return self

    @model_validator(mode="after")
    def _triphones_have_phones(self) -> "Recipe":
        if self.model.triphones and not (self.model.dictionary or self.decode.network == PHONES):
            raise ValueError(
                "model.triphones: they are made of a dictionary's phones.\nGive model.dictionary."
            )
        return self

    @model_validator(mode="after")
    def _a_study_counts_words(self) -> "Recipe":
        if self.neural and (self.scoring.map or self.decode.network == PHONES):
            raise ValueError(
                "neural: a study counts its own classes.\nRemove scoring.map and decode.network."
            )
        return self

    def method(self, name: str) -> Choice:
        """Give a fusion method with all its settings: those of `decode` and `fusion`, and its defaults."""
        method = FUSION_METHODS[name]
        in_decode: dict[str, dict[str, Any]] = {
            name: {"weight": self.decode.weight} for name in ("fixed", "coupled")
        }
        in_decode |= {mapping: {"window": self.decode.window} for mapping in MAPPINGS}
        return method.choose(in_decode.get(name, {}) | self.fusion.get(family(method), {}))
