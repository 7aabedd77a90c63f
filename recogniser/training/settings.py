"""The settings of training, grouped by the steps that depend on them. A recipe's sections extend these."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter

from ...base.settings import AnyCase, ExistingFile, Positive, Section, described, shorthand
from ...base.words import normal_word
from ...frontend.settings import Auto
from ...fusion.weights import Weight

# The language models that are estimated from the training transcripts, with their orders.
BIGRAM = "bigram"
ORDERS = {BIGRAM: 2, "trigram": 3}

Spelling = Annotated[str, AfterValidator(normal_word)]
States = Annotated[int, Field(ge=1, le=100)]


class StateCount(Section):
    """How many states a word's model has: `count`, or with `every`, one for so many seconds of the word."""

    count: States = 8
    every: Positive | None = None
    least: States = 3


class Topology(Section):
    """How many states the models have: those of words, of the silence, and of a dictionary's phones."""

    states: Annotated[StateCount, shorthand("count")] = StateCount()
    word_states: dict[Spelling, States] = {}
    silence_states: States = 3
    phone_states: States = 3


class Triphones(Section):
    """The section `model.triphones`: how decision trees tie the states of phones in context.

    gain: the log likelihood that a split must gain. frames: how many frames each side of it must keep.
    across_words: the neighbouring words' phones are contexts too. pronunciations, pauses: learn the
    probabilities of each word's pronunciations, and of a pause after it.
    """

    gain: float = Field(default=500.0, ge=0)
    frames: float = Field(default=100.0, ge=0)
    questions: ExistingFile | None = None
    across_words: bool = True
    pronunciations: bool = True
    pauses: bool = False


def _switched(given: Any) -> Any:
    """Let `true` stand for a section with its defaults, and `false` for no section."""
    return (
        ({} if TypeAdapter(bool).validate_python(given) else None) if isinstance(given, str | bool) else given
    )


class Refinement(Section):
    """How far the models grow beyond single Gaussians and monophones, which are enough to align with."""

    mixtures: Annotated[Annotated[int, Field(ge=1, le=256)] | Auto, described("Give 1 to 256, or auto.")] = 1
    triphones: Annotated[Triphones | None, BeforeValidator(_switched)] = None


class PassLimits(Section):
    """The limits in any Baum-Welch pass: the beam, and the variances' floor as a share of the data's."""

    variance_floor: float = Field(default=0.01, gt=0, le=1)
    beam: Positive = 300.0


class Reestimation(PassLimits):
    """How Baum-Welch trains the models: its passes, the streams' exponents, and the variances' prior."""

    streams: Annotated[Literal["joint", "separate"], AnyCase] = "joint"
    weight: Annotated[
        Weight | Auto, described("Give auto, the first stream's share, or each one's by name.")
    ] = "auto"
    passes: int = Field(default=8, ge=0, le=1000)
    passes_per_split: int = Field(default=4, ge=0, le=1000)
    smoothing: Annotated[Annotated[float, Field(ge=0)] | Auto, described("Give seconds, or auto.")] = "auto"
