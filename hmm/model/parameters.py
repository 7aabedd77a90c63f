"""A set of models as a graph of objects. Two users of one object are tied.

A tied object may carry a name, under which model files store it once.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

# The tools that handle only text use this module, and must not wait for numpy.
if TYPE_CHECKING:
    from ...base.arrays import Array

Item = TypeVar("Item", bound=Hashable)


@dataclass(eq=False)
class Parameter:
    """A mean, a variance, a vector of stream exponents or a transition matrix."""

    values: Array
    name: str | None = None


@dataclass(eq=False)
class Gaussian:
    mean: Parameter
    variance: Parameter
    name: str | None = None


@dataclass(eq=False)
class Mixture:
    weights: Array
    gaussians: list[Gaussian]


@dataclass(eq=False)
class State:
    """One mixture per stream. Without stored exponents, every stream counts 1."""

    mixtures: list[Mixture]
    exponents: Parameter | None = None
    name: str | None = None


@dataclass(eq=False)
class Hmm:
    """transitions: (states + 2, states + 2) probabilities; the first and last state do not emit."""

    name: str
    states: list[State]
    transitions: Parameter


@dataclass(eq=False)
class ModelSet:
    """Models by the names that transcripts use; several names may share one model.

    widths: columns in each stream. floors: the least variances of a stream, by its index.
    """

    widths: tuple[int, ...]
    models: dict[str, Hmm]
    floors: dict[int, Array] = field(default_factory=dict)

    def hmms(self) -> list[Hmm]:
        return distinct(self.models.values())

    def states(self) -> list[State]:
        return distinct(state for hmm in self.hmms() for state in hmm.states)


def distinct(items: Iterable[Item]) -> list[Item]:
    """Each item once, in order of first appearance."""
    return list(dict.fromkeys(items))


def numbered(items: Iterable[Item]) -> dict[Item, int]:
    return {item: index for index, item in enumerate(distinct(items))}
