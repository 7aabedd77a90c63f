"""Aligning a text with a recording in two passes.

The first finds which words are said, and about where, while a filler takes all other speech. The second
places the words and phones of each phrase exactly, with the models' transitions, contexts and pauses.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby, pairwise

import numpy as np

from ...base.arrays import Array
from ...base.progress import tell_progress
from ...base.words import SILENCE
from ...frontend.recording import Recording
from ...frontend.windows import Windows
from ...hmm.matching.filler import FILLER_FIT, Fits, fits_of
from ...hmm.matching.matcher import Found, Match, Ways, match_text
from ...hmm.matching.segments import Cutting, segments_of
from ...hmm.model.triphones import split_contexts
from ...hmm.search.boundaries import expected_edges
from ...hmm.search.graph import Pronunciation, transcript
from ...hmm.search.network import compile_network
from ...hmm.search.spelling import contexts_of
from ...hmm.search.viterbi import best_path
from ..decoder import Decoder
from ..recognition import Phone
from .alignment import (
    FOREIGN,
    LONG_PAUSE,
    MAY_BE_FOREIGN,
    NOT_SAID,
    OTHER_SPEECH,
    POOR_FIT,
    SPOKEN_NOISE,
    UNKNOWN_WORD,
    AlignedWord,
    Alignment,
    Doubt,
    mean_fit,
)

# The phrases of the second pass, in seconds.
PHRASES = Cutting(pause=0.5, margin=0.25, longest=10.0)
# The second pass scores a frame by its fit times this, in nats for each second. That is a fifth of the log
# density of usual cepstra, since neighbouring frames are far from independent.
SHARPNESS = 500.0
# In seconds. A shorter word has too few frames to be doubted for its fit.
SHORTEST_JUDGED, SHORTEST_LONG_PAUSE = 0.15, 5.0
# A text belongs to a recording that says this share of it, or so many of its words in a row.
LEAST_SHARE_SAID, WORDS_IN_A_ROW = 0.6, 10
# So does a text of which a shorter row of words makes up this share of the recording's speech.
FEWEST_IN_A_ROW, LEAST_SHARE_OF_SPEECH = 3, 0.8
# Another sentence, forced on a recording, fits about so well at best. A poor model fits its own no better.
WRONG_TEXTS_FIT = 0.8
# So many words in a row may be misread, and each as a word of so many seconds.
MOST_MISREAD, LONGEST_MISREAD = 2, 1.0


def align_text(
    decoder: Decoder,
    words: Sequence[str],
    windows: Windows,
    score: Callable[[Recording], Array | None],
    least_fit: float | None = None,
) -> Alignment:
    """Align words with a recording. They are spelled as in the decoder's lexicon, or else are unknown.

    score: gives a window's fused scores (frames, states), or None if it holds no speech.
    least_fit: where it is known how well right texts fit these models, one that fits worse does not belong.
    """
    fits, rate = _TakeFits(decoder, windows, score), decoder.frame_rate
    filler_fit = max(FILLER_FIT, least_fit or 0)
    match = match_text([_ways(decoder, word) for word in words], fits.blocks(), rate, filler_fit)
    known = [found for found in match.words if words[found.number] in decoder.lexicon]
    foreign = Alignment(windows.duration, [], [], [Doubt(FOREIGN, 0.0, windows.duration, " ".join(words))], 0)
    if len(known) < LEAST_SHARE_SAID * sum(word in decoder.lexicon for word in words) and not _has_row(match):
        return foreign

    match = _with_misread_words(match, len(words), windows.frames, rate)
    known = [found for found in match.words if words[found.number] in decoder.lexicon]

    def seconds(edge: float) -> float:
        return decoder.manifest.front_end.clock.edge_time(edge, windows.duration)

    aligned, phones = [], []
    unknown = [found for found in match.words if words[found.number] not in decoder.lexicon]
    for number, start, end in unknown:
        aligned.append(AlignedWord(words[number], seconds(start), seconds(end), None))
        phones.append(Phone(SPOKEN_NOISE, seconds(start), seconds(end)))
    avoided = [*match.other_speech, *(found[1:] for found in unknown)]
    for phrase in segments_of(
        [found[1:] for found in known], avoided, windows.frames, PHRASES.in_frames(rate)
    ):
        first, said = int(phrase.start), known[phrase.words]
        own = fits.between(first, int(phrase.end))
        placed = _placed(decoder, [words[found.number] for found in said], own)
        for found, (names, edges, word_fit) in zip(
            said, placed or (_evenly(each, first) for each in said), strict=True
        ):
            times = [seconds(first + edge) for edge in edges]
            aligned.append(AlignedWord(words[found.number], times[0], times[-1], word_fit))
            phones += map(Phone, names, times, times[1:])
    aligned.sort(key=lambda word: word.start)
    fit = mean_fit(aligned)
    if fit is not None and least_fit is not None and fit < least_fit:
        return foreign
    doubts = [
        *(Doubt(OTHER_SPEECH, seconds(start), seconds(end)) for start, end in match.other_speech),
        *_not_said(words, match, aligned),
        *_about_words(aligned),
    ]
    if fit is not None and fit < WRONG_TEXTS_FIT:
        text = " ".join(word.word for word in aligned)
        doubts.append(Doubt(MAY_BE_FOREIGN, aligned[0].start, aligned[-1].end, text))
    doubts += _long_pauses(aligned, doubts)
    return Alignment(
        windows.duration,
        aligned,
        sorted(phones, key=lambda phone: phone.start) if decoder.has_phones else [],
        sorted(doubts, key=lambda doubt: doubt.start),
        (fit or FILLER_FIT) * len(aligned) / len(words) if words else float(not doubts),
    )


class _TakeFits:
    """The fits of a recording's frames. They are made window by window, and only the last few are kept."""

    def __init__(
        self, decoder: Decoder, windows: Windows, score: Callable[[Recording], Array | None]
    ) -> None:
        self._decoder, self._windows, self._score = decoder, windows, score
        self._block = lru_cache(4)(self._fits)

    def _fits(self, number: int) -> Fits:
        if self._windows.count > 1:
            tell_progress(f"window {number + 1} of {self._windows.count}")
        (recording, own), pauses = self._windows.window(number), self._decoder.pauses
        if (scores := self._score(recording)) is None:
            scores = np.full((own.stop, len(self._decoder.table.states)), -1, np.float32)
            scores[:, pauses] = 0
        return Fits(*(each[own] for each in fits_of(scores, pauses)))

    def blocks(self) -> Iterator[Fits]:
        return map(self._block, range(self._windows.count))

    def between(self, start: int, end: int) -> Array:
        size, last = self._windows.size, self._windows.count - 1
        numbers = range(min(start // size, last), min((end - 1) // size, last) + 1)
        states = np.concatenate([self._block(number).states for number in numbers])
        return states[start - numbers[0] * size : end - numbers[0] * size]


def _ways(decoder: Decoder, word: str) -> Ways:
    """Give the states of a word's pronunciations, as between two pauses, less those that may be skipped."""
    table, tying = decoder.table, decoder.speller.tying

    def states(way: Pronunciation) -> list[int]:
        around = ["", *way.models, ""]
        names = map(tying.name, around, way.models, around[2:]) if tying else way.models
        hmms = [table.models.models[name] for name in names]
        return [
            state
            for hmm in [h for h in hmms if h not in table.tees] or hmms
            for state in table.states_of[hmm]
        ]

    return [row for way in decoder.lexicon.get(word, ()) if (row := states(way))]


def _has_row(match: Match) -> bool:
    """Tell whether more of a text is said in a row than fits any speech by chance."""
    rows = groupby(enumerate(match.words), key=lambda each: each[1].number - each[0])
    row = max(([found for _, found in own] for _, own in rows), key=len, default=[])
    in_row, said, other = (sum(span[-1] - span[-2] for span in spans) for spans in (row, *match))
    is_most = len(row) >= FEWEST_IN_A_ROW and in_row >= LEAST_SHARE_OF_SPEECH * (said + other)
    return is_most or len(row) >= WORDS_IN_A_ROW


def _with_misread_words(match: Match, length: int, frames: int, rate: float) -> Match:
    """Where a word or two of a text of this length give way to as much other speech, put them on it.

    They are misread or mistyped, and their fit will show that.
    """
    words, others = [*match.words], [*match.other_speech]
    for before, after in pairwise([Found(-1, 0, 0), *match.words, Found(length, frames, frames)]):
        if 0 < (count := after.number - before.number - 1) <= MOST_MISREAD:
            inside = [span for span in others if before.end <= span[0] < after.start]
            if len(inside) == 1 and inside[0][1] - inside[0][0] <= count * LONGEST_MISREAD * rate:
                edges = np.linspace(*inside[0], count + 1).astype(int).tolist()
                words += map(Found, range(before.number + 1, after.number), edges, edges[1:])
                others.remove(inside[0])
    return Match(sorted(words), others)


# A word's phones, the frames at which they start and the last one ends, and the word's fit.
_Placed = tuple[list[str], list[float], float]


def _placed(decoder: Decoder, words: Sequence[str], fits: Array) -> list[_Placed] | None:
    """Force a phrase's words on its frames' fits (frames, states). Gives None if no path fits the frames."""
    table, scores = decoder.table, (fits - 1) * np.float32(SHARPNESS / decoder.frame_rate)
    graph = transcript(words).with_optional(SILENCE)
    network = compile_network(graph, decoder.lexicon, table, contexts_of(decoder.speller.tying))
    if not (path := best_path(network, table, scores)):
        return None
    edges, along = expected_edges(path, table, scores).tolist(), fits[np.arange(len(fits)), path.states()]
    placed, own = [], []
    for (model, start, end), begins, ends in zip(path.models(), edges, edges[1:], strict=False):
        # HTK's dictionaries end each word with a short pause, which is no part of it.
        if model.word != SILENCE and not {*table.states_of[model.hmm]} <= {*decoder.pauses}:
            own.append(
                (split_contexts(model.pronunciation.models[model.position])[1], begins, ends, start, end)
            )
        if model.is_last and model.word != SILENCE:
            names, starts, stops, firsts, afters = zip(*own or [("", begins, ends, start, end)], strict=True)
            placed.append(([*names], [*starts, stops[-1]], float(along[firsts[0] : afters[-1]].mean())))
            own = []
    return placed


def _evenly(found: Found, first: int) -> _Placed:
    return [SPOKEN_NOISE], [found.start - first, found.end - first], 0.0


def _not_said(words: Sequence[str], match: Match, aligned: Sequence[AlignedWord]) -> Iterator[Doubt]:
    numbers = [-1, *(found.number for found in match.words), len(words)]
    times = [aligned[0].start if aligned else 0.0, *(word.end for word in aligned)]
    for (before, after), time in zip(pairwise(numbers), times, strict=True):
        if after - before > 1:
            yield Doubt(NOT_SAID, time, time, " ".join(words[before + 1 : after]))


def _about_words(aligned: Sequence[AlignedWord]) -> Iterator[Doubt]:
    for word, start, end, fit in aligned:
        if fit is None:
            yield Doubt(UNKNOWN_WORD, start, end, word)
        elif fit < FILLER_FIT and end - start >= SHORTEST_JUDGED:
            yield Doubt(POOR_FIT, start, end, word)


def _long_pauses(aligned: Sequence[AlignedWord], doubts: Sequence[Doubt]) -> list[Doubt]:
    spans = sorted(each[1:3] for each in (*aligned, *doubts))
    return [
        Doubt(LONG_PAUSE, start, end)
        for (_, start), (end, _) in pairwise(spans)
        if end - start >= SHORTEST_LONG_PAUSE
    ]
