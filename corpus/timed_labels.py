"""Lines of `start end word`, and cutting a long recording in the pauses between them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from ..base.errors import AvfuseError, place
from ..base.words import Word
from .utterances import Utterance

HTK_UNITS_PER_SECOND = 1e7
GRID_UNITS_PER_SECOND = 25_000
# In seconds: a longer recording is cut into utterances.
LONGEST_UNCUT = 12.0
MOST_WORDS = 10
# Seconds of silence kept before and after a string of words, where there are so many.
MARGIN = 1.0
OVERLAP_TOLERATED = 0.05


def parse_timed(lines: Iterable[tuple[int, str]], path: Path, units_per_second: float) -> list[Word]:
    """Read numbered lines of `start end word` as words with times in seconds, and check their order."""
    words = []
    for number, line in lines:
        fields = line.split()
        try:
            start, end, text = float(fields[0]), float(fields[1]), fields[2]
        except (IndexError, ValueError):
            if not fields:
                continue
            start = end = math.nan
        if not math.isfinite(start + end):
            raise AvfuseError(
                f'{place(path, number)}: "{line.strip()[:60]}" is not a start, an end and a word.\n'
                "Correct the line: it has two numbers and a word, with spaces between."
            )
        words.append(Word(text, start / units_per_second, end / units_per_second))
        check_order(words[-2:], place(path, number))
    return words


def check_order(words: Sequence[Word], origin: str) -> None:
    """Refuse words that end before they start, or that start well before the previous word ends."""
    clock = 0.0
    for text, start, end in map(_timed, words):
        if end < start or start < max(0.0, clock - OVERLAP_TOLERATED):
            raise AvfuseError(
                f'{origin}: "{text}" runs from {start:g} s to {end:g} s, which is out of order.\n'
                "Correct the times: each word ends after it starts, and follows the one before."
            )
        clock = end


def shifted(words: Iterable[Word], seconds: float) -> tuple[Word, ...]:
    """Add so many seconds to the times of all the words."""
    return tuple(Word(text, start + seconds, end + seconds) for text, start, end in map(_timed, words))


def cut_in_pauses(whole: Utterance, latest: float = math.inf) -> list[Utterance]:
    """Cut a long utterance into strings of five to ten words, at the middle of its longest pauses.

    A long gap always parts two strings. latest: the time in seconds beyond which no piece may reach.
    """
    words = [_timed(word) for word in whole.words]
    pauses = [after[1] - before[2] for before, after in pairwise(words)]
    cuts = [0]
    while len(words) - cuts[-1] > MOST_WORDS:
        last = min(cuts[-1] + MOST_WORDS, len(words) - MOST_WORDS // 2)
        places = range(cuts[-1] + MOST_WORDS // 2, last + 1)
        cuts.append(max(places, key=lambda cut: (round(pauses[cut - 1], 3), cut)))
    # What lies in a long gap is not labelled, and may be anything.
    cuts = sorted({*cuts, len(words), *(at + 1 for at, pause in enumerate(pauses) if pause > 4 * MARGIN)})

    halves = [MARGIN, *(min(pause / 2, 2 * MARGIN) for pause in pauses), MARGIN]
    pieces = []
    for number, (first, after) in enumerate(pairwise(cuts), 1):
        start = max(0.0, words[first][1] - halves[first])
        pieces.append(
            replace(
                whole,
                id=f"{whole.id}_{number:02d}" if len(cuts) > 2 else whole.id,
                words=shifted(whole.words[first:after], -start),
                start=start,
                end=min(words[after - 1][2] + halves[after], latest),
                overshoot=math.inf,
            )
        )
    return pieces


def _timed(word: Word) -> tuple[str, float, float]:
    assert word.start is not None and word.end is not None
    return word.text, word.start, word.end
