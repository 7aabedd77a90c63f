"""An n-gram model as an automaton, whose states are the histories that it knows."""

from typing import Any, NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.compiler.compiling import inlined

NO_HISTORY = 0


class Histories(NamedTuple):
    """An n-gram model over a lexicon's entries, which are its pronunciations and, last, the sentence's end.

    The n-grams of history h are first[h] to first[h + 1], in the order of their `entries`. Each has a log
    probability, and leads to the history `following`. NO_HISTORY has all entries.
    shorter, back_offs: by history, the one that it backs off to, and the log weight of doing so.
    """

    first: Array
    entries: Array
    log_probabilities: Array
    following: Array
    shorter: Array
    back_offs: Array
    start: int


@inlined
def first_from(model: Histories, history: Any, entry: Any) -> Any:
    """Find a history's first n-gram whose entry is not below this one."""
    low, high = np.int64(model.first[history]), np.int64(model.first[history + 1])
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if model.entries[middle] < entry else (low, middle)
    return low


@inlined
def advance(model: Histories, history: Any, entry: Any) -> tuple[float, Any]:
    """Give an entry's log probability after a history, and the history that follows it."""
    paid, state = 0.0, np.int64(history)
    while state != NO_HISTORY:
        at = first_from(model, state, entry)
        if at < model.first[state + 1] and model.entries[at] == entry:
            return paid + model.log_probabilities[at], np.int64(model.following[at])
        paid, state = paid + model.back_offs[state], np.int64(model.shorter[state])
    return paid + model.log_probabilities[entry], np.int64(model.following[entry])


@inlined
def look_ahead(
    model: Histories, history: Any, low: Any, high: Any, unigram: float
) -> tuple[Any, float, float]:
    """Anticipate the language model for a word that will be one of the entries from `low` up to `high`.

    A history that lists none of them backs off at once, so that its paths merge with others early.
    unigram: the best of those entries without a history.
    Returns the history that remains, the back-off weights paid, and the best log probability still to come.
    """
    state, kept, paid, further, best = np.int64(history), np.int64(NO_HISTORY), 0.0, 0.0, -np.inf
    while state != NO_HISTORY:
        at, last = first_from(model, state, low), model.first[state + 1]
        while at < last and model.entries[at] < high:
            kept = state if kept == NO_HISTORY else kept
            best = max(best, further + model.log_probabilities[at])
            at += 1
        if kept == NO_HISTORY:
            paid += model.back_offs[state]
        else:
            further += model.back_offs[state]
        state = np.int64(model.shorter[state])
    return kept, paid, max(best, further + unigram)
