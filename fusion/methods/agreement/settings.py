"""The settings of `agreement`. A model stores them, so changing a default changes no stored model."""

from dataclasses import dataclass
from typing import Annotated

from annotated_types import Interval

Seconds = Annotated[float, Interval(gt=0, le=60)]


@dataclass(frozen=True)
class Settings:
    """moment, word, stretch: seconds over which cues are averaged. offset: how far to look for one first.

    sharpness: frames are not independent, so scores are scaled by this before posteriors are compared.
    offset_evidence: in nats, how much better the streams must agree when they are shifted.
    leaning: the share of a damaged stream's leaning that is taken out.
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
