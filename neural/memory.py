"""A binary associative memory from the triples in a sequence of symbols to a word."""

from collections.abc import Sequence

import numpy as np

from ..base.arrays import Array


class TripleMemory:
    """Recognises a word from a sequence of symbols, by the triples of neighbouring symbols that it holds.

    It learns by Willshaw's rule: a word and a triple are linked if they have ever occurred together.
    sequences: the training examples, of numbers below `symbols`. words: the word of each, as a number.
    """

    def __init__(self, sequences: Sequence[Array], words: Array, word_count: int, symbols: int) -> None:
        self.symbols = symbols
        codes = [self.triples(sequence) for sequence in sequences]
        # Only the triples that occur get a column; the last is for all others.
        self.known = np.unique(np.concatenate(codes))
        self.links = np.zeros((word_count, len(self.known) + 1), bool)
        for word, code in zip(words, codes, strict=True):
            self.links[word, np.searchsorted(self.known, code)] = True
        # Of words that match equally, the one with the fewest links says most. It needs at least one.
        counts = self.links.sum(axis=1)
        self._tie_break = np.where(counts, -counts / (counts.max() + 1), -2)

    def triples(self, sequence: Array) -> Array:
        """Code each different triple in a sequence as a number.

        Two marks are added at each end, so that short sequences have triples too.
        """
        base = self.symbols + 1
        marked = np.concatenate([[self.symbols] * 2, sequence, [self.symbols] * 2]).astype(np.int64)
        return np.unique((marked[:-2] * base + marked[1:-1]) * base + marked[2:])

    def recall(self, sequence: Array) -> int:
        """Give the number of the word that is linked to most of this sequence's triples."""
        code = self.triples(sequence)
        columns = np.searchsorted(self.known, code)[np.isin(code, self.known, assume_unique=True)]
        return int((self.links[:, columns].sum(axis=1) + self._tie_break).argmax())
