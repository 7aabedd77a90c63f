"""The settings of `agreement`. A model stores them, so changing a default changes no stored model."""

from dataclasses import dataclass
from typing import Annotated

from annotated_types import Interval

Seconds = Annotated[float, Interval(gt=0, le=60)]


@dataclass(frozen=True)
class Settings:
    """The constants of `agreement`.

    moment, word, stretch: the seconds over which cues are averaged.
    sharpness: the factor of the scores before posteriors are compared, as frames are not independent.
    offset: how many seconds the streams are first shifted by, to see whether they are out of step.
    offset_evidence: in nats, how much better the streams must agree when they are shifted.
    leaning: the share that is removed of a damaged stream's bias toward some states.
    pause_margin: in nats, how far the sound may score a pause under its best state; None sets no limit.
    """

    moment: Seconds = 0.15
    word: Seconds = 0.5
    stretch: Seconds = 3.0
    sharpness: Annotated[float, Interval(gt=0, le=1)] = 0.125
    offset: Annotated[float, Interval(ge=0, le=2)] = 0.4
    offset_evidence: Annotated[float, Interval(ge=0)] = 4.0
    leaning: Annotated[float, Interval(ge=0, le=1)] = 0.5
    pause_margin: Annotated[float, Interval(gt=0)] | None = 17.0
