"""Which models there are and how many states each has, from the training side alone."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate
from pathlib import Path
from statistics import fmean

import numpy as np

from ...base.arrays import Array
from ...base.words import SILENCE, SILENCE_LABELS, normal_word
from ...corpus.dictionaries import Dictionary, read_pronunciations
from ...hmm.search.graph import Pronunciation, whole_words
from ...recipe.schema import Model
from ..engine.tasks import content_digest
from .transcripts import Transcript

PAUSE = Pronunciation((SILENCE,), "")
UNKNOWN = -1


@dataclass(frozen=True)
class Inventory:
    """The models of a training side.

    states: by model, in the order that states are numbered. lexicon: all words that can be said.
    """

    states: dict[str, int]
    lexicon: dict[str, list[Pronunciation]]

    @cached_property
    def _first_state(self) -> dict[str, int]:
        return dict(zip(self.states, accumulate(self.states.values(), initial=0), strict=False))

    def fewest_frames(self, words: Iterable[str]) -> int:
        needed = (min(sum(self.states[m] for m in p.models) for p in self.lexicon[word]) for word in words)
        return sum(needed) or self.states[SILENCE]

    def even_states(self, transcript: Transcript, times: Array) -> Array:
        """(frames,): each frame's state, were every word and pause shared evenly among its states."""
        labels, silence = np.full(len(times), UNKNOWN), self._numbers(SILENCE)
        edges = np.searchsorted(times, [(word.start or 0, word.end or 0) for word in transcript.words])
        for word, (first, after) in zip(transcript.words, edges.tolist(), strict=True):
            labels[first:after] = _spread(self._numbers(word.text), after - first)
        pauses = np.flatnonzero(np.diff(labels == UNKNOWN, prepend=False, append=False))
        for first, after in pauses.reshape(-1, 2).tolist():
            labels[first:after] = _spread(silence, after - first)
        return labels

    def _numbers(self, word: str) -> list[int]:
        """The states of its first pronunciation."""
        models = self.lexicon[word][0].models
        return [self._first_state[model] + state for model in models for state in range(self.states[model])]


def _spread(states: list[int], frames: int) -> list[int]:
    return [states[(2 * frame + 1) * len(states) // (2 * frames)] for frame in range(frames)]


def has_times(transcripts: Iterable[Transcript]) -> bool:
    return all(word.start is not None for transcript in transcripts for word in transcript.words)


def make_inventory(
    transcripts: Iterable[Transcript], durations: Mapping[str, float], model: Model
) -> Inventory:
    lengths: dict[str, list[float]] = defaultdict(list)
    for transcript in transcripts:
        for text, start, end in transcript.words:
            timed = start is not None and end is not None
            lengths[text].append(
                (end or 0) - (start or 0) if timed else durations[transcript.id] / len(transcript.words)
            )

    if model.dictionary:
        listed = pronunciations(model.dictionary)
        phones = {phone for word in lengths for said in listed.get(word, ()) for phone in said.models}
        states = dict.fromkeys(sorted(phones), model.phone_states) | {SILENCE: model.silence_states}
        sayable = {word: [p for p in ways if states.keys() >= set(p.models)] for word, ways in listed.items()}
        return Inventory(states, {word: ways for word, ways in sayable.items() if ways} | {SILENCE: [PAUSE]})

    states = {
        word: model.word_states.get(word) or _count(fmean(lengths[word]), model) for word in sorted(lengths)
    }
    return Inventory(states | {SILENCE: model.silence_states}, whole_words(states) | {SILENCE: [PAUSE]})


def _count(seconds: float, model: Model) -> int:
    count, every, least = model.states.count, model.states.every, model.states.least
    return count if every is None else min(count, max(least, round(seconds / every)))


def pronunciations(path: Path) -> dict[str, list[Pronunciation]]:
    """Without silence models, since a pause is allowed between any two words.

    A word that is only silence has the pronunciation PAUSE. A line with no models at all counts for nothing.
    """
    return _pronunciations(path, content_digest(path))


def undecoded_lines(path: Path) -> list[int]:
    """Give the numbers of a dictionary's lines that are left out, as they are not UTF-8."""
    return _dictionary(path, content_digest(path)).undecoded


@cache
def _dictionary(path: Path, _: str) -> Dictionary:
    return read_pronunciations(path)


@cache
def _pronunciations(path: Path, digest: str) -> dict[str, list[Pronunciation]]:
    lexicon: dict[str, dict[tuple[str, ...], Pronunciation]] = defaultdict(dict)
    for spelled, models, probability in (each for each in _dictionary(path, digest).entries if each.phones):
        word, phones = normal_word(spelled), tuple(m for m in models if m.lower() not in SILENCE_LABELS)
        way = Pronunciation(phones, word, math.log(probability)) if phones else PAUSE
        lexicon[word].setdefault(phones, way)
    return {
        word: [way for way in ways.values() if way.output] or [PAUSE]
        for word, ways in sorted(lexicon.items())
    }
