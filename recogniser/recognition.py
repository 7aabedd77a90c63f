"""What a recogniser makes of a recording. Times are in seconds."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ..base.arrays import Array
from .decoder import RecognisedWord


class Alternative(NamedTuple):
    """One text of an n-best list. score: its fused log likelihood, with the penalties."""

    text: str
    score: float


class Phone(NamedTuple):
    """A phone of an alignment, with its start and end in seconds."""

    phone: str
    start: float
    end: float


@dataclass(frozen=True)
class Recognition:
    """The result of recognising one recording: its words, and the method that found them.

    weights: each stream's exponents (frames,), where the method has any. notes: remarks for the user.
    phones: those of an alignment, where the model has phones.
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
        """The words, joined by spaces."""
        return " ".join(word.word for word in self.words)
