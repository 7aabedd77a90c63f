"""The settings of speaker adaptation."""

from typing import Annotated, Literal

from pydantic import Field

from ..base.settings import AnyCase, Positive, Section


class Adaptation(Section):
    """by: `speaker` adapts to each test speaker without labels. teacher: whose words a stream learns from.

    rounds: of MLLR. sat_rounds: of speaker-adaptive training. prior, map_prior: in seconds of speech.
    """

    by: Annotated[Literal["none", "speaker"], AnyCase] = "none"
    teacher: Annotated[Literal["all", "own"], AnyCase] = "all"
    rounds: int = Field(default=3, ge=1, le=20)
    sat_rounds: int = Field(default=2, ge=0, le=20)
    prior: Positive = 3.0
    map_prior: Positive = 0.1
