"""An utterance without its files. A step that is given only these cannot depend on where they are."""

from typing import NamedTuple

from ...base.words import Word
from ...corpus.utterances import Utterance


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
