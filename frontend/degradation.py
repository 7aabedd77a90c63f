"""What a degradation is given, and what it returns."""

from collections.abc import Callable
from typing import Literal

from ..base.errors import UsageError
from ..base.parts import DEGRADATIONS, Definition


def degradation(name: str, strikes: Literal["audio", "video"]) -> Callable[[Definition], Definition]:
    """Register a degradation, which a condition names as its `noise` or its `video`.

    strikes: the track that it degrades. From a `Sound` it makes new samples, or from `Mouths` new images, of
    the same shape.
    """
    if strikes not in ("audio", "video"):
        raise UsageError(f'the degradation "{name}" strikes "{strikes}".\nGive audio or video.')
    return DEGRADATIONS.register(name, strikes=strikes)
