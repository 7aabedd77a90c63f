"""How far a long piece of work has come. The work tells it, and whoever runs the work may listen."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")

_listeners: list[Callable[[str], None]] = []


def tell_progress(text: str) -> None:
    """Say in a few words where the work is, as in "pass 3". It costs nothing if nobody listens."""
    for listener in _listeners:
        listener(text)


def counting(items: Sequence[Item], noun: str) -> Iterator[Item]:
    """Go through the items, and tell of each in turn, as in "utterance 3 of 40"."""
    for number, item in enumerate(items, 1):
        tell_progress(f"{noun} {number} of {len(items)}")
        yield item


@contextmanager
def listening(listener: Callable[[str], None]) -> Iterator[None]:
    """Give the listener all that is told inside the `with` statement."""
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)
