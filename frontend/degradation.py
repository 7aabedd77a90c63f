"""What a degradation is given, and what it returns."""

from collections.abc import Callable
from typing import Any, Literal, Protocol

from ..base.arrays import Array
from ..base.errors import UsageError
from ..base.parts import DEGRADATIONS, Definition


class Degradation(Protocol):
    """From a `Sound` to new samples, or from `Mouths` to new images, of the same shape."""

    def __call__(self, track: Any) -> Array: ...


def degradation(name: str, strikes: Literal["audio", "video"]) -> Callable[[Definition], Definition]:
    """Registers a degradation, which a condition names as its `noise` or its `video`."""
    if strikes not in ("audio", "video"):
        raise UsageError(f'the degradation "{name}" strikes "{strikes}".\nGive audio or video.')
    return DEGRADATIONS.register(name, strikes=strikes)
