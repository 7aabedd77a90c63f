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
    """A Gaussian with a diagonal covariance. Its mean and variance are (width,)."""

    mean: Parameter
    variance: Parameter
    name: str | None = None


@dataclass(eq=False)
class Mixture:
    """The density of one stream in one state: Gaussians, and their weights (gaussians,)."""

    weights: Array
    gaussians: list[Gaussian]


@dataclass(eq=False)
class State:
    """An emitting state, with a mixture for each stream. Without stored exponents, each stream counts 1."""

    mixtures: list[Mixture]
    exponents: Parameter | None = None
    name: str | None = None


@dataclass(eq=False)
class Hmm:
    """The model of a word or phone: its emitting states and its transitions.

    transitions: (states + 2, states + 2) probabilities, with an entry and an exit state that do not emit.
    """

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
        """List the physical models, each once however many names it has."""
        return distinct(self.models.values())

    def states(self) -> list[State]:
        """List the states of all models, with each tied state once."""
        return distinct(state for hmm in self.hmms() for state in hmm.states)


def distinct(items: Iterable[Item]) -> list[Item]:
    """List each item once, in order of first appearance."""
    return list(dict.fromkeys(items))


def numbered(items: Iterable[Item]) -> dict[Item, int]:
    """Number the distinct items from 0, in order of first appearance."""
    return {item: index for index, item in enumerate(distinct(items))}
