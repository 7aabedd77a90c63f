"""Back-off n-gram language models of any order, and their estimation with Kneser-Ney smoothing."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from .bigram import END, START, Bigram

NOT_LISTED = -1
# The discounts of the counts 1, 2, and 3 or more, where the text is too small to estimate them.
USUAL_DISCOUNTS = (0.5, 1.0, 1.5)


class Grams(NamedTuple):
    """The n-grams of one order: their words' numbers (count, n), and two natural logarithms (count,)."""

    words: Array
    log_probabilities: Array
    back_offs: Array


@dataclass(frozen=True)
class NGram:
    """A back-off language model. An n-gram that is not listed has its history's back-off weight times the
    probability under a history that is one word shorter.

    vocabulary: in the order of the unigrams. Two words may be spelled alike. orders: from the unigrams up.
    """

    vocabulary: tuple[str, ...]
    orders: tuple[Grams, ...]
    start: str = START
    end: str = END

    def words(self) -> list[str]:
        """List the vocabulary, without the symbols for a sentence's start and end."""
        return [word for word in self.vocabulary if word not in (self.start, self.end)]

    def respelled(self, spell: Callable[[str], str]) -> "NGram":
        """Give the words new spellings. "The" and "the" may become alike, and each keeps its n-grams."""
        ends = (self.start, self.end)
        return replace(self, vocabulary=tuple(w if w in ends else spell(w) for w in self.vocabulary))

    def restricted(self, known: Collection[str]) -> "NGram":
        """Leave out the words that are not known, and their n-grams."""
        is_kept = np.array([word in known or word in (self.start, self.end) for word in self.vocabulary])
        number, orders = (is_kept.cumsum() - 1).astype(np.int32), []
        for words, log_probabilities, back_offs in self.orders:
            rows = is_kept[words].all(axis=1)
            orders.append(Grams(number[words[rows]], log_probabilities[rows], back_offs[rows]))
        vocabulary = tuple(word for word, kept in zip(self.vocabulary, is_kept, strict=True) if kept)
        return replace(self, vocabulary=vocabulary, orders=tuple(orders))

    def rows_of(self, sequences: Array) -> Array:
        """Find word sequences (count, n) among the n-grams. Gives each one's row there, or NOT_LISTED."""
        rows, size = sequences[:, 0].astype(np.int64), len(self.vocabulary)
        for length in range(2, sequences.shape[1] + 1):
            listed = self.orders[length - 1].words
            keys = np.append(self.rows_of(listed[:, :-1]) * size + listed[:, -1], np.iinfo(np.int64).max)
            order, wanted = keys.argsort(), rows * size + sequences[:, length - 1]
            found = order[keys[order].searchsorted(wanted)]
            rows = np.where((keys[found] == wanted) & (rows != NOT_LISTED), found, NOT_LISTED)
        return rows

    def bigram(self) -> Bigram:
        """Give the unigrams and bigrams, as HTK's networks need them."""
        name, (_, singles, back_offs) = self.vocabulary, self.orders[0]
        pairs = {
            (name[first], name[second]): weight
            for grams in self.orders[1:2]
            for (first, second), weight in zip(grams.words.tolist(), grams[1].tolist(), strict=True)
        }
        weights = {word: weight for word, weight in zip(name, back_offs.tolist(), strict=True) if weight}
        return Bigram(dict(zip(name, singles.tolist(), strict=True)), weights, pairs, self.start, self.end)

    def to_arrays(self) -> dict[str, Array]:
        """Give the model as named arrays, to be stored."""
        arrays = {
            "vocabulary": np.frombuffer("\n".join((self.start, self.end, *self.vocabulary)).encode(), "B")
        }
        for order, grams in enumerate(self.orders, 1):
            arrays[f"{order}.words"] = grams.words
            arrays[f"{order}.logarithms"] = np.array(grams[1:], np.float32)
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "NGram":
        """Make the model that `to_arrays` has stored."""
        start, end, *vocabulary = arrays["vocabulary"].tobytes().decode().split("\n")
        count = sum(name.endswith(".words") for name in arrays)
        orders = (Grams(arrays[f"{n}.words"], *arrays[f"{n}.logarithms"]) for n in range(1, count + 1))
        return cls(tuple(vocabulary), tuple(orders), start, end)


def kneser_ney(sentences: Iterable[Sequence[str]], words: Iterable[str], order: int) -> NGram:
    """Estimate an n-gram model with interpolated, modified Kneser-Ney smoothing (Chen and Goodman, 1998).

    words: the vocabulary. Those that no sentence has share what the unigrams set aside for the unseen.
    """
    vocabulary = (START, END, *sorted({*words} - {START, END}))
    counts = _adjusted_counts(sentences, {word: at for at, word in enumerate(vocabulary)}, order)
    uniform = 1 / (len(vocabulary) - 1)
    probabilities: list[dict[tuple[int, ...], float]] = []
    set_aside: dict[tuple[int, ...], float] = {}
    for counted in counts:
        discounts, totals, taken = (
            _discounts(counted.values()),
            Counter[tuple[int, ...]](),
            defaultdict[tuple[int, ...], float](float),
        )
        for gram, count in counted.items():
            totals[gram[:-1]] += count
            taken[gram[:-1]] += discounts[min(count, 3) - 1]
        set_aside |= {history: taken[history] / total for history, total in totals.items()}
        own = {
            gram: (count - discounts[min(count, 3) - 1]) / totals[gram[:-1]]
            + set_aside[gram[:-1]] * (probabilities[-1][gram[1:]] if probabilities else uniform)
            for gram, count in sorted(counted.items())
        }
        unseen = set_aside.get((), 1.0) * uniform
        probabilities.append(
            own if probabilities else {(w,): own.get((w,), unseen) for w in range(len(vocabulary))}
        )

    orders = [
        Grams(
            np.array(list(listed), np.int32).reshape(-1, length),
            np.log(list(listed.values())),
            np.log([set_aside.get(gram, 1.0) for gram in listed]),
        )
        for length, listed in enumerate(probabilities, 1)
    ]
    orders[0].log_probabilities[0] = -math.inf
    return NGram(vocabulary, tuple(orders))


def _adjusted_counts(
    sentences: Iterable[Sequence[str]], number: Mapping[str, int], order: int
) -> list[Counter[tuple[int, ...]]]:
    """Count the n-grams of each order. Below the highest, one counts the different words that precede it."""
    counts = [Counter[tuple[int, ...]]() for _ in range(order)]
    for sentence in sentences:
        gram: tuple[int, ...] = (number[START],)
        for word in (*sentence, END):
            # An unknown word cuts the history, as a sentence's start does.
            gram = (*gram, number[word])[-order:] if word in number else ()
            if gram:
                counts[len(gram) - 1][gram] += 1
    for length in reversed(range(1, order)):
        counts[length - 1].update(gram[1:] for gram in counts[length])
    return counts


def _discounts(counts: Iterable[int]) -> tuple[float, ...]:
    """Estimate the discounts of the counts 1, 2, and 3 or more, from how many n-grams have each count."""
    having = Counter(counts)
    if not all(having[count] for count in (1, 2, 3, 4)):
        return USUAL_DISCOUNTS
    share = having[1] / (having[1] + 2 * having[2])
    found = tuple(count - (count + 1) * share * having[count + 1] / having[count] for count in (1, 2, 3))
    return found if min(found) > 0 else USUAL_DISCOUNTS


def uniform_loop(words: Iterable[str], log_of_nothing: float = 0.0) -> NGram:
    """Make the model in which any word follows any other at no cost. log_of_nothing: the empty sentence's."""
    vocabulary = (START, END, *words)
    singles = Grams(np.arange(len(vocabulary), dtype=np.int32)[:, None], *np.zeros((2, len(vocabulary))))
    return NGram(
        vocabulary, (singles, Grams(np.array([[0, 1]], np.int32), np.array([log_of_nothing]), np.zeros(1)))
    )
