"""What a degradation is given, and what it returns."""

from collections.abc import Callable
from typing import Literal

from ..base.errors import UsageError
from ..base.parts import DEGRADATIONS, Definition


def degradation(name: str, strikes: Literal["audio", "video"]) -> Callable[[Definition], Definition]:
    """Registers a degradation, which a condition names as its `noise` or its `video`."""
    if strikes not in ("audio", "video"):
        raise UsageError(f'the degradation "{name}" strikes "{strikes}".\nGive audio or video.')
    return DEGRADATIONS.register(name, strikes=strikes)
