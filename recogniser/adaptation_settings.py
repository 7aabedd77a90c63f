"""The settings of speaker adaptation."""

from typing import Annotated, Literal

from pydantic import Field

from ..base.settings import AnyCase, Positive, Section


class SpeakerAdaptation(Section):
    """The settings by which a model is adapted to one speaker.

    teacher: whether a stream learns from the words that all streams found together, or from its own.
    rounds: how often MLLR is estimated. prior, map_prior: the priors' weights, in seconds of speech.
    """

    teacher: Annotated[Literal["all", "own"], AnyCase] = "all"
    rounds: int = Field(default=3, ge=1, le=20)
    prior: Positive = 3.0
    map_prior: Positive = 0.1


class Adaptation(SpeakerAdaptation):
    """The section `adapt`. `by: speaker` adapts to each test speaker without labels.

    sat_rounds: the number of rounds of speaker-adaptive training.
    """

    by: Annotated[Literal["none", "speaker"], AnyCase] = "none"
    sat_rounds: int = Field(default=2, ge=0, le=20)
