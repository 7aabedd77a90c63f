"""What a recogniser makes of a recording. Times are in seconds."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ..base.arrays import Array
from .decoder import RecognisedWord


class Alternative(NamedTuple):
    """score: its fused log likelihood, with the penalties."""

    text: str
    score: float


class Phone(NamedTuple):
    phone: str
    start: float
    end: float


@dataclass(frozen=True)
class Recognition:
    """weights: (frames,) for each stream, where the method works through them. notes: for the user.

    phones: of an alignment, where the model has them.
    """

    duration: float
    method: str
    words: list[RecognisedWord]
    weights: dict[str, Array]
    notes: list[str]
    alternatives: list[Alternative] = field(default_factory=list)
    phones: list[Phone] = field(default_factory=list)

    @property
    def text(self) -> str:
        return " ".join(word.word for word in self.words)
