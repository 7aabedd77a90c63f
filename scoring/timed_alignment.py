"""Aligning recognised words with the reference by their times, to show which of them are right.

HResults' alignment sees only the text. Among a competing talker's words, it may pair a reference word with a
chance repetition of it, and call the true one an insertion. Scores stay with HResults all the same.
"""

from collections.abc import Sequence

import numpy as np

from .alignment import Pair

# Each word with its start and end, in seconds.
Words = Sequence[tuple[str, float, float]]

# A right word may miss the reference's by so many seconds, as lips move before the sound.
SLACK = 0.15


def align_in_time(reference: Words, hypothesis: Words, shifts: Sequence[float] = (0.0,)) -> list[Pair]:
    """Pair only words that coincide in time: as many equal ones as possible, then by their overlap.

    shifts: the seconds by which the hypothesis may come after the reference; each word takes the best.
    Returns pairs as `align` does, with None opposite an insertion or a deletion.
    """
    texts = np.array([word for word, *_ in hypothesis], object)
    starts, ends = np.reshape([times for _, *times in hypothesis], (-1, 2)).T
    # One hit outweighs all overlaps together.
    hit = 1 + (ends - starts + SLACK).sum()
    # best[r, h]: the largest gain from the first r words of the reference and the first h recognised.
    best = np.zeros((len(reference) + 1, len(hypothesis) + 1))
    for r, (word, start, end) in enumerate(reference):
        overlap = np.max([np.minimum(ends, end + s) - np.maximum(starts, start + s) for s in shifts], axis=0)
        gain = overlap + hit * ((texts == word) & (overlap > -SLACK))
        best[r + 1, 1:] = np.maximum.accumulate(np.maximum(best[r, 1:], best[r, :-1] + gain))

    pairs: list[Pair] = []
    r, h = len(reference), len(hypothesis)
    while r or h:
        is_inserted = h > 0 and best[r, h] == best[r, h - 1]
        is_deleted = r > 0 and best[r, h] == best[r - 1, h]
        if is_inserted and is_deleted:
            # Neither has a partner, so the later one comes last.
            is_inserted = hypothesis[h - 1][1] >= reference[r - 1][1]
            is_deleted = not is_inserted
        pairs.append((None if is_inserted else reference[r - 1][0], None if is_deleted else texts[h - 1]))
        r, h = r - (not is_inserted), h - (not is_deleted)
    return pairs[::-1]
