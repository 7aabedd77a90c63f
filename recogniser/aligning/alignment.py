"""What the aligner makes of a recording and its text. Times are in seconds."""

from dataclasses import dataclass
from typing import NamedTuple

from ...hmm.matching.segments import UTTERANCES, Segment, segments_of
from ..recognition import Phone

FOREIGN, NOT_SAID, OTHER_SPEECH = "the text does not belong", "not said", "speech that the text lacks"
POOR_FIT, UNKNOWN_WORD, LONG_PAUSE = "poor fit", "unknown word", "long pause"
# From the gravest down.
REASONS = FOREIGN, NOT_SAID, OTHER_SPEECH, POOR_FIT, UNKNOWN_WORD, LONG_PAUSE
# The phone of an unknown word, as Kaldi and the Montreal Forced Aligner name it.
SPOKEN_NOISE = "spn"


class AlignedWord(NamedTuple):
    """A word of the text that is said, with its start and end.

    fit: 1 if its states are the best in all its frames, and 0 if they are like the median; None if the word
    has no model.
    """

    word: str
    start: float
    end: float
    fit: float | None


class Doubt(NamedTuple):
    """A place to check, with one of the `REASONS`, and the words of the text that it is about, if any."""

    reason: str
    start: float
    end: float
    text: str = ""

    def __str__(self) -> str:
        when = f"at {self.start:.2f} s" if self.start == self.end else f"{self.start:.2f} to {self.end:.2f} s"
        shown = self.text if len(self.text) <= 60 else f"{self.text[:56]} ..."
        return f'{self.reason}: "{shown}", {when}' if shown else f"{self.reason}, {when}"


@dataclass(frozen=True)
class Alignment:
    """The times of a text's words and phones in a recording, and the doubts about them, in order of time.

    fit: that of all words together, where those that are not said count as 0. phones: none for whole-word
    models. A text that does not belong to the recording has no words.
    """

    duration: float
    words: list[AlignedWord]
    phones: list[Phone]
    doubts: list[Doubt]
    fit: float

    @property
    def is_foreign(self) -> bool:
        """True where the text does not belong to the recording."""
        return any(doubt.reason == FOREIGN for doubt in self.doubts)

    def utterances(self) -> list[Segment]:
        """Cut the recording in its pauses into utterances, which leave out the speech that the text lacks."""
        avoided = [(doubt.start, doubt.end) for doubt in self.doubts if doubt.reason == OTHER_SPEECH]
        return segments_of(
            [(word.start, word.end) for word in self.words], avoided, self.duration, UTTERANCES
        )
