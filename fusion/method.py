"""What a fusion method is given, and what it returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from ..base.arrays import Array
from ..base.errors import AvfuseError
from ..base.parts import FUSION_METHODS, Definition, Instance, Part
from ..hmm.model.scores import StreamScores, Weighted, made


class Fused:
    """The result of a fusion method: one log score for each frame and state.

    exponents: (frames, streams), where the method weights the streams.
    offsets: (frames, streams), the seconds by which the first stream was late against each.
    asynchronous: is searched in place of `scores`, where the streams may be in different states.
    """

    def __init__(
        self,
        scores: Array | Weighted,
        exponents: Array | None = None,
        offsets: Array | None = None,
        asynchronous: "Asynchronous | None" = None,
    ) -> None:
        self.given, self.exponents, self.offsets, self.asynchronous = scores, exponents, offsets, asynchronous

    @cached_property
    def scores(self) -> Array:
        """The fused log scores (frames, states)."""
        return made(self.given)


class Asynchronous(NamedTuple):
    """The two parts of a fused score whose streams may be up to `limit` states out of step.

    first, others: (frames, states), the weighted scores of the first stream and of all the others.
    """

    first: Array
    others: Array
    limit: int


class Errors(Protocol):
    """Counts the word errors that decoding a held-out utterance makes."""

    def __call__(self, exponents: Array, scores: StreamScores | None = None) -> Sequence[int]:
        """The word errors under each row of static exponents (settings, streams), or with other scores."""


@dataclass(frozen=True)
class HeldOut:
    """A training utterance, scored by models that were trained without it.

    words: how many its transcript `text` has. errors: counts word errors; None without a transcript.
    """

    scores: StreamScores
    words: int
    errors: Errors | None
    text: tuple[str, ...] = ()
    align: Callable[[], Array | None] = lambda: None

    @cached_property
    def alignment(self) -> Array | None:
        """The state of each frame (frames,) in a forced alignment; None if the models cannot say the text.

        The states are numbered as in `scores.state_names`. A degraded utterance has its clean alignment.
        """
        return self.align()


def fusion_method(name: str, like: str | None = None) -> Callable[[Definition], Definition]:
    """Register a fusion method, which turns the streams' scores into one (frames, states).

    A class may also have `learn(held_out)`, which may name `degraded`: the same speech, damaged.
    like: another method, whose settings and learned arrays this one shares.
    """
    return FUSION_METHODS.register(name, like=like)


def needs_arrays(method: Part) -> bool:
    """Tell whether a method works only with arrays that were learned or trained for it."""
    return "learned" in method.inputs and (method.learns or method.is_built_in)


def family(method: Part) -> str:
    """Give the name under which a method's settings and learned arrays are stored."""
    return method.traits["like"] or method.name


def by_exponents(
    scores: StreamScores, exponents: Array | float = 1.0, by_state: Array | None = None
) -> Fused:
    """Fuse the streams as the weighted sum of their log densities (Gurban et al., eq. 1).

    exponents: (streams,), or (frames, streams). by_state: (states, streams), a further factor for each state.
    With `by_state`, the exponents that the result shows are those of each frame's best state.
    """
    by_frame = np.empty((len(scores), scores.frames)).T
    by_frame[:] = exponents
    if by_state is None:
        return Fused(Weighted(scores, by_frame), by_frame)
    if (by_state := np.asarray(by_state)).shape != (shape := (scores.states, len(scores))):
        raise ValueError(f"by_state has the shape {by_state.shape}, and (states, streams) is {shape}")
    # Scores count from the frame's best. Else a state would gain by favouring the stream of higher level.
    best = scores.stacked.max(axis=2)
    fused = np.einsum("stq,ts,qs->tq", scores.stacked - best[:, :, None], by_frame, by_state)
    by_frame *= by_state[fused.argmax(axis=1)]
    return Fused((fused + np.vecdot(by_frame, best.T)[:, None]).astype(best.dtype), by_frame)


def alone(scores: StreamScores, stream: int) -> Fused:
    """Take the scores of the stream with this number as the fused ones."""
    fused = by_exponents(scores, np.arange(len(scores)) == stream)
    fused.scores = scores.stacked[stream]
    return fused


def fuse(method: Instance, scores: StreamScores) -> Fused:
    """Run a fusion method. A plug-in's result is checked here, as the kernels check no bounds."""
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
