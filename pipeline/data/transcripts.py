"""An utterance in two halves, its words and its files, so that a step can be given just one."""

from typing import NamedTuple

from ...base.words import Word
from ...corpus.utterances import Utterance
from ...frontend.recording import Clip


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


def clip_of(utterance: Utterance) -> Clip:
    return Clip(
        utterance.id,
        utterance.sources,
        utterance.start,
        utterance.end,
        utterance.overshoot,
        utterance.channels,
    )
