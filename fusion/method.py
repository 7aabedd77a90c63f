"""What a fusion method is given, and what it returns."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from ..base.arrays import Array
from ..base.errors import AvfuseError
from ..base.parts import FUSION_METHODS, Definition, Instance, Learned, Part
from ..hmm.model.scores import StreamScores, Weighted, made


class Fused:
    """scores: (frames, states). exponents: (frames, streams), where the method works through them.

    offsets: (frames, streams), the seconds by which the first stream was late against each.
    apart: lets the streams be in different states, which the search then scores in place of `scores`.
    """

    def __init__(
        self,
        scores: Array | Weighted,
        exponents: Array | None = None,
        offsets: Array | None = None,
        apart: "Apart | None" = None,
    ) -> None:
        self.given, self.exponents, self.offsets, self.apart = scores, exponents, offsets, apart

    @cached_property
    def scores(self) -> Array:
        return made(self.given)


class Apart(NamedTuple):
    """first, others: (frames, states), whose sum is the fused score. limit: in states."""

    first: Array
    others: Array
    limit: int


class Errors(Protocol):
    def __call__(self, exponents: Array, scores: StreamScores | None = None) -> Sequence[int]:
        """The word errors under each row of static exponents (settings, streams), or with other scores."""


class HeldOut(NamedTuple):
    """A training utterance, scored by models that were trained without it. errors: None without labels."""

    scores: StreamScores
    words: int
    errors: Errors | None


class LearningMethod(Protocol):
    """A method that learns nothing needs only `__call__`, or is a plain function of the scores.

    `learn` may also name `degraded`: the same speech in noise, and with damaged pictures.
    """

    def learn(self, held_out: Iterable[HeldOut]) -> Learned: ...

    def __call__(self, scores: StreamScores, learned: Learned) -> Array | Fused: ...


def fusion_method(name: str, like: str | None = None) -> Callable[[Definition], Definition]:
    """Registers a fusion method. like: another, whose settings and learned arrays this one shares."""
    return FUSION_METHODS.register(name, like=like)


def needs_arrays(method: Part) -> bool:
    """Whether it works only with what was learned or trained for it."""
    return "learned" in method.inputs and (method.learns or method.is_built_in)


def family(method: Part) -> str:
    """The name under which its settings and what it learned are kept."""
    return method.traits["like"] or method.name


def by_exponents(scores: StreamScores, exponents: Array) -> Fused:
    """The weighted sum of the log densities (Gurban et al., eq. 1). exponents: (streams,), or by frame."""
    by_frame = np.empty((len(scores), scores.frames)).T
    by_frame[:] = exponents
    return Fused(Weighted(scores, by_frame), by_frame)


def alone(scores: StreamScores, stream: int) -> Fused:
    fused = by_exponents(scores, np.arange(len(scores)) == stream)
    fused.scores = scores.stacked[stream]
    return fused


def fuse(method: Instance, scores: StreamScores) -> Fused:
    """The kernels check no bounds, so a plug-in's result is checked here."""
    result = method(scores)
    if method.part.is_built_in:
        return result if isinstance(result, Fused) else Fused(result)
    with method.part.blamed():
        fused, exponents = (result.scores, result.exponents) if isinstance(result, Fused) else (result, None)
        fused = np.array(fused, scores.stacked.dtype, order="C")
        exponents = None if exponents is None else np.broadcast_to(exponents, (scores.frames, len(scores)))
    if fused.shape != (scores.frames, scores.states) or not (fused < np.inf).all():
        found = (
            "NaN or infinity" if fused.shape == (scores.frames, scores.states) else f"the shape {fused.shape}"
        )
        raise AvfuseError(
            f"{method.part} returned {found}.\n"
            f"Return log scores of the shape (frames, states), here ({scores.frames}, {scores.states})."
        )
    return Fused(fused, exponents)
