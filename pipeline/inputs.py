"""The parts of the utterance list that tasks are given. A task sees only what it may depend on."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from ..corpus.utterances import Utterance, Word
from .tasks import digest

Item = TypeVar("Item")


class Clip(NamedTuple):
    """Where an utterance's signals are, without its words."""

    id: str
    sources: dict[str, Path]
    start: float = 0.0
    end: float | None = None
    open_end: bool = False

    @classmethod
    def of(cls, utterance: Utterance) -> "Clip":
        return cls(utterance.id, utterance.sources, utterance.start, utterance.end, utterance.open_end)


class Transcript(NamedTuple):
    id: str
    speaker: str
    words: tuple[Word, ...]

    @classmethod
    def of(cls, utterance: Utterance) -> "Transcript":
        return cls(utterance.id, utterance.speaker, utterance.words)

    @property
    def text(self) -> tuple[str, ...]:
        return tuple(word.text for word in self.words)


class Bundle(Generic[Item]):
    """A list that is hashed once, however many tasks take it."""

    def __init__(self, items: Iterable[Item]) -> None:
        self.items = tuple(items)

    def __iter__(self) -> Iterator[Item]:
        return iter(self.items)

    def __len__(self) -> int:
        return len(self.items)

    @cached_property
    def fingerprint(self) -> str:
        return digest(self.items)
