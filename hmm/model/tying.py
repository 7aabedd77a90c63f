"""Which model a phone has between any two neighbours, within a word or across a word's edge."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...base.arrays import Array

NO_CONTEXT = 0
# Stands before a neighbour's name where that belongs to another word. No phone holds a space.
ACROSS = " "


@dataclass(frozen=True, eq=False)
class Tying:
    """The tied model of every triphone.

    phones: the first is the pause, which has one model, and as a neighbour is like no neighbour at all.
    models: (contexts, phones, contexts), the number in `names` by left context, phone and right context. A
    context is a phone's number, or `across` of it where the neighbour belongs to another word.
    """

    phones: Sequence[str]
    names: Sequence[str]
    models: Array

    @cached_property
    def number(self) -> dict[str, int]:
        """Each phone's number, which is also its context within a word, and each context across words."""
        within = {phone: at for at, phone in enumerate(self.phones)}
        return within | {ACROSS + name: self.across(at) for name, at in within.items()}

    def across(self, phone: int) -> int:
        """Give the context that a phone makes for the word before or after it."""
        return len(self.phones) + phone if phone else NO_CONTEXT

    def name(self, left: str, phone: str, right: str) -> str:
        """Name the model of a phone between these neighbours. An empty one is the utterance's edge."""
        number = self.number
        return self.names[
            self.models[number.get(left, NO_CONTEXT), number[phone], number.get(right, NO_CONTEXT)]
        ]

    def to_arrays(self) -> dict[str, Array]:
        """Give the tying as named arrays, to be stored."""
        return {"phones": np.array(self.phones), "names": np.array(self.names), "models": self.models}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "Tying":
        """Make the tying that `to_arrays` has stored."""
        return cls(arrays["phones"].tolist(), arrays["names"].tolist(), arrays["models"])
