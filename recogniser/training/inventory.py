"""Which models there are and how many states each has, from the training side alone."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from statistics import fmean

import numpy as np

from ...base.arrays import Array
from ...base.words import SILENCE
from ...hmm.search.graph import Lexicon, Pronunciation, whole_words
from ..state_names import state_name
from .settings import Topology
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

    @cached_property
    def state_names(self) -> list[str]:
        """The name of each state, in the order of their numbers."""
        return [state_name(model, at + 1) for model, count in self.states.items() for at in range(count)]

    def fewest_frames(self, words: Iterable[str]) -> int:
        """Count the frames that these words need at the least, or a pause if there are no words."""
        needed = (min(sum(self.states[m] for m in p.models) for p in self.lexicon[word]) for word in words)
        return sum(needed) or self.states[SILENCE]

    def even_states(self, transcript: Transcript, times: Array) -> Array:
        """Label each frame (frames,) with a state, by sharing each word's time evenly among its states."""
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
    """Tell whether every word of these transcripts has times."""
    return all(word.start is not None for transcript in transcripts for word in transcript.words)


def make_inventory(
    transcripts: Iterable[Transcript], durations: Mapping[str, float], model: Topology, listed: Lexicon | None
) -> Inventory:
    """Decide the models and their numbers of states from the training transcripts.

    durations: each utterance's seconds, by its id. listed: a dictionary, for models of phones and not of
    words.
    """
    lengths: dict[str, list[float]] = defaultdict(list)
    for transcript in transcripts:
        for text, start, end in transcript.words:
            timed = start is not None and end is not None
            lengths[text].append(
                (end or 0) - (start or 0) if timed else durations[transcript.id] / len(transcript.words)
            )

    if listed is not None:
        phones = {phone for word in lengths for said in listed.get(word, ()) for phone in said.models}
        states = dict.fromkeys(sorted(phones), model.phone_states) | {SILENCE: model.silence_states}
        sayable = {word: [p for p in ways if states.keys() >= set(p.models)] for word, ways in listed.items()}
        return Inventory(states, {word: ways for word, ways in sayable.items() if ways} | {SILENCE: [PAUSE]})

    states = {
        word: model.word_states.get(word) or _count(fmean(lengths[word]), model) for word in sorted(lengths)
    }
    return Inventory(states | {SILENCE: model.silence_states}, whole_words(states) | {SILENCE: [PAUSE]})


def _count(seconds: float, model: Topology) -> int:
    count, every, least = model.states.count, model.states.every, model.states.least
    return count if every is None else min(count, max(least, round(seconds / every)))
