"""Utterances that hold the same recording, and so must not stand on both sides of a split."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from .splits import Split
from .utterances import Utterance

# In seconds. Neighbouring segments often share a little of the pause between them.
OVERLAP_TOLERATED = 0.1


class Copies:
    """Finds copies: utterances whose times overlap in files of the same bytes, or in one take."""

    def __init__(self, utterances: Iterable[Utterance], digest: Callable[[Path], str]) -> None:
        self._files = {u.id: {*map(digest, u.sources.values()), *filter(None, [u.take])} for u in utterances}

    def add_pieces(self, whole: str, pieces: Iterable[Utterance]) -> None:
        """Note that these utterances were cut out of the one with this id."""
        self._files |= {piece.id: self._files[whole] for piece in pieces}

    def purged(self, split: Split) -> Split:
        """Remove from a split the training and development utterances that are copies of a test utterance."""
        tested = defaultdict(list)
        for utterance in split.test:
            for file in self._files[utterance.id]:
                tested[file].append(_span(utterance))

        def is_copy(utterance: Utterance) -> bool:
            spans = (span for file in self._files[utterance.id] for span in tested.get(file, ()))
            return any(_overlap(_span(utterance), span) for span in spans)

        train, dev = (tuple(u for u in side if not is_copy(u)) for side in (split.train, split.dev))
        return replace(split, train=train, dev=dev)


def _span(utterance: Utterance) -> tuple[float, float]:
    """Give the times in its file between which an utterance's speech lies, as far as they are known."""
    words = utterance.words
    if words and words[0].start is not None and words[-1].end is not None:
        return utterance.start + words[0].start, utterance.start + words[-1].end
    return utterance.start, math.inf if utterance.end is None else utterance.end


def _overlap(first: tuple[float, float], second: tuple[float, float]) -> bool:
    shared = min(first[1], second[1]) - max(first[0], second[0])
    shorter = min(end - start for start, end in (first, second))
    return shared > min(OVERLAP_TOLERATED, shorter / 2) + 1e-6
