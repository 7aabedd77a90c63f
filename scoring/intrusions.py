"""Counting the words of a competing talker that a recogniser has written down."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from .alignment import align

Text = tuple[str, ...]


class Intrusions(NamedTuple):
    """wrong: the recognised words that are substitutions or insertions. of_talker: those of them that the
    competing talker says. by_chance: how many the talkers of the other utterances say, on average.
    """

    wrong: int
    of_talker: int
    by_chance: float


# The talkers of so many other utterances give the count by chance.
OTHER_TALKERS = 20


def count_intrusions(said: Sequence[Text], heard: Sequence[Text], talkers: Sequence[Text]) -> Intrusions:
    """Count a test set's intrusions. Each argument has one text for each utterance.

    With a small vocabulary, many wrong words are in any sentence. So only the excess over chance was heard.
    """
    wrong = [
        Counter(word for spoken, word in align(reference, words) if word is not None and word != spoken)
        for reference, words in zip(said, heard, strict=True)
    ]
    spoken_by = list(map(Counter, talkers))

    def shared(shift: int) -> int:
        return sum((own & spoken_by[(at + shift) % len(wrong)]).total() for at, own in enumerate(wrong))

    others = [shared(shift) for shift in range(1, min(OTHER_TALKERS + 1, len(wrong)))]
    return Intrusions(sum(each.total() for each in wrong), shared(0), sum(others) / max(len(others), 1))
