"""Finding which words of a text are said in a recording, and about where, in one pass over its scores."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from .filler import Fits
from .kernels import FILLER, FIRST_STATE, FRAMES, Costs, Spelling, Tokens, advance, compacted

# In seconds times fit. So a tenth of a second that fits no better than the median state is worth a skip.
COSTS = Costs(other_speech=0.06, first_skip=0.07, further_skip=0.01)
# The search keeps so many words behind and ahead of its best path, so its time grows only with the frames.
WORDS_BEHIND, WORDS_AHEAD = 300, 700
FRAMES_AT_ONCE = 500
# In seconds: an unknown word lasts so long at least. Other speech does too, and has no longer pause in it.
SHORTEST_UNKNOWN_WORD, SHORTEST_OTHER_SPEECH, LONGEST_HOLE = 0.09, 0.25, 0.4

# A word's pronunciations, each as the numbers of its states. An unknown word has none.
Ways = Sequence[Sequence[int]]


class Found(NamedTuple):
    """A word that is said: its number in the text, its first frame, and the frame after its last."""

    number: int
    start: int
    end: int


class Match(NamedTuple):
    """The words that are said, and the stretches (first frame, frame after) of speech that the text lacks."""

    words: list[Found]
    other_speech: list[tuple[int, int]]


def match_text(text: Sequence[Ways], blocks: Iterable[Fits], frame_rate: float, filler_fit: float) -> Match:
    """Find a text's words in a recording, whose fits come block by block.

    The filler takes the speech that the text lacks, and stands in for unknown words. Words may be left out.
    """
    costs = Costs(*(cost * frame_rate for cost in COSTS))
    search, leads = TextSearch(_spelled(text, round(SHORTEST_UNKNOWN_WORD * frame_rate)), costs), []
    for states, pause in blocks:
        filler = np.full(len(pause), filler_fit, np.float32)
        search.advance(np.column_stack([pause, filler, states]).astype(np.float32, copy=False))
        leads.append(filler - pause)
    words = search.words()
    return Match(words, _other_speech(np.concatenate(leads), words, costs.other_speech, frame_rate))


def _spelled(text: Sequence[Ways], unknown_frames: int) -> Spelling:
    unknown = [[FILLER - FIRST_STATE] * max(unknown_frames, 1)]
    rows = [row for ways in text for row in ways or unknown]
    return Spelling(
        np.cumsum([0, *(len(ways) or 1 for ways in text)]),
        np.cumsum([0, *map(len, rows)]),
        np.array([FIRST_STATE + state for row in rows for state in row], np.uint32),
    )


class TextSearch:
    """The paths through a text, as the frames arrive."""

    def __init__(self, spelling: Spelling, costs: Costs) -> None:
        self.spelling, self.costs, self.length = spelling, costs, len(spelling.first_row) - 1
        sizes = len(spelling.columns), self.length + 1, self.length + 1
        self._nodes, self._junctions, self._others = (
            Tokens(np.full(size, -np.inf), np.zeros(size, np.int64)) for size in sizes
        )
        self._junctions.values[:] = -self._skip_costs(np.arange(self.length + 1))
        self._low, self._high = 0, min(self.length, WORDS_BEHIND + WORDS_AHEAD)
        self._junctions.values[self._high + 1 :] = -np.inf
        # Record 0 stands for the start.
        self._records, self._frames = np.zeros((1, 4), np.int32), 0

    def _skip_costs(self, words: Array) -> Array:
        return np.where(words > 0, self.costs.first_skip + (words - 1) * self.costs.further_skip, 0)

    def advance(self, scores: Array) -> None:
        """Take the next scores (frames, columns): those of the pause and the filler, and then the states'."""
        tokens = self._nodes, self._junctions, self._others
        for at in range(0, len(scores), FRAMES_AT_ONCE):
            part, count, band = scores[at : at + FRAMES_AT_ONCE], len(self._records), (self._low, self._high)
            records = np.empty((count + len(part) * (self._high - self._low), 4), np.int32)
            records[:count] = self._records
            count = advance(self.spelling, self.costs, *tokens, records, count, part, self._frames, *band)
            self._frames += len(part)
            self._move_band()
            self._keep_wanted(records, count)

    def _move_band(self) -> None:
        best = self._low + int(self._others.values[self._low : self._high + 1].argmax())
        self._low = max(self._low, min(best - WORDS_BEHIND, self.length - WORDS_BEHIND - WORDS_AHEAD))
        self._high = min(self.length, self._low + WORDS_BEHIND + WORDS_AHEAD)

    def _keep_wanted(self, records: Array, count: int) -> None:
        """Forget the words that no path in the band leads back to."""
        first, after = self.spelling.first_node[self.spelling.first_row[[self._low, self._high]]]
        inside = self._nodes.origins[first:after]
        between = [each.origins[self._low : self._high + 1] for each in (self._junctions, self._others)]
        wanted = np.concatenate([inside // FRAMES, *between])
        number = compacted(records, count, wanted)
        inside[:] = number[inside // FRAMES] * FRAMES + inside % FRAMES
        for origins in between:
            origins[:] = number[origins]
        self._records = records[: number[wanted].max() + 1].copy()

    def words(self) -> list[Found]:
        """Give the words of the best path. It leaves out all that it has not reached."""
        band = np.arange(self._low, self._high + 1)
        last = band[(self._junctions.values[band] - self._skip_costs(self.length - band)).argmax()]
        found, record = [], self._junctions.origins[last]
        while record:
            *word, record = self._records[record].tolist()
            found.append(Found(*word))
        return found[::-1]


def _other_speech(lead: Array, words: Sequence[Found], cost: float, rate: float) -> list[tuple[int, int]]:
    """Find the stretches outside the words where the filler leads silence. lead: (frames,), by how much."""
    edges = [0, *(edge for word in words for edge in word[1:]), len(lead)]
    found = []
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        if end - start >= SHORTEST_OTHER_SPEECH * rate:
            spoken = start + np.flatnonzero(lead[start:end] > 0)
            for run in np.split(spoken, 1 + np.flatnonzero(np.diff(spoken) > LONGEST_HOLE * rate)):
                if len(run) >= SHORTEST_OTHER_SPEECH * rate and lead[run].sum() > cost:
                    found.append((int(run[0]), int(run[-1]) + 1))
    return found
