"""What the aligner makes of a recording and its text. Times are in seconds."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

from ...hmm.matching.segments import UTTERANCES, Segment, segments_of
from ..recognition import Phone

FOREIGN, NOT_SAID, OTHER_SPEECH = "the text does not belong", "not said", "speech that the text lacks"
POOR_FIT, UNKNOWN_WORD, LONG_PAUSE = "poor fit", "unknown word", "long pause"
MAY_BE_FOREIGN = "the text may not belong"
# From the gravest down.
REASONS = FOREIGN, MAY_BE_FOREIGN, NOT_SAID, OTHER_SPEECH, POOR_FIT, UNKNOWN_WORD, LONG_PAUSE
# The phone of an unknown word, as Kaldi and the Montreal Forced Aligner name it.
SPOKEN_NOISE = "spn"
# A wrong text fits worse than a corpus's median one by so much, and by so many of the fits' deviations.
LEAST_SHORTFALL, DEVIATIONS = 0.12, 5
FEWEST_TO_COMPARE = 10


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


def mean_fit(words: Iterable[AlignedWord]) -> float | None:
    """Average the fits of the words that have one, weighted by their durations. Gives None if none has."""
    judged = [(word.fit, word.end - word.start) for word in words if word.fit is not None]
    seconds = sum(length for _, length in judged)
    return sum(fit * length for fit, length in judged) / seconds if seconds else None


def fit_limits(alignments: Iterable[Alignment]) -> tuple[float, float] | None:
    """Learn from a corpus of mostly right texts the fits under which a text is suspect, and is wrong.

    Gives None where the corpus has too few utterances to tell.
    """
    fits = [fit for each in alignments if (fit := mean_fit(each.words)) is not None]
    if len(fits) < FEWEST_TO_COMPARE:
        return None
    usual = median(fits)
    # For normal values, this is the standard deviation.
    deviation = 1.48 * median(abs(fit - usual) for fit in fits)
    shortfall = max(LEAST_SHORTFALL, DEVIATIONS * deviation)
    return usual - shortfall / 2, usual - shortfall
