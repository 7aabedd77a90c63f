"""What is said in an utterance, and by whom."""

from typing import Any, NamedTuple

from ...base.words import Word


class Transcript(NamedTuple):
    """An utterance's id, speaker and words, without its files. The words may have times."""

    id: str
    speaker: str
    words: tuple[Word, ...]

    @classmethod
    def of(cls, utterance: Any) -> "Transcript":
        """Take the transcript of a corpus's `Utterance`."""
        return cls(utterance.id, utterance.speaker, utterance.words)

    @property
    def text(self) -> tuple[str, ...]:
        """The words without their times."""
        return tuple(word.text for word in self.words)
