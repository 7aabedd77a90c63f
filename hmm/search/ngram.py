"""Back-off n-gram language models of any order."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from .bigram import END, START, Bigram

NOT_LISTED = -1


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


def uniform_loop(words: Iterable[str], log_of_nothing: float = 0.0) -> NGram:
    """Make the model in which any word follows any other at no cost. log_of_nothing: the empty sentence's."""
    vocabulary = (START, END, *words)
    singles = Grams(np.arange(len(vocabulary), dtype=np.int32)[:, None], *np.zeros((2, len(vocabulary))))
    return NGram(
        vocabulary, (singles, Grams(np.array([[0, 1]], np.int32), np.array([log_of_nothing]), np.zeros(1)))
    )
