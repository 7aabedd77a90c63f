"""Back-off bigrams: estimated from sentences by absolute discounting, and as a word graph."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from .graph import Link, WordGraph

START, END = "<s>", "</s>"
# Keeps a back-off weight finite after a word that every word has followed.
LEAST_UNSEEN = 1e-6


@dataclass(frozen=True)
class Bigram:
    """A back-off bigram language model, in natural logarithms.

    A pair that is not listed has its first word's back-off weight times the second's unigram.
    """

    unigrams: dict[str, float]
    back_offs: dict[str, float]
    pairs: dict[tuple[str, str], float]
    start: str = START
    end: str = END

    def words(self) -> list[str]:
        """List the vocabulary, without the symbols for a sentence's start and end."""
        return [word for word in self.unigrams if word not in (self.start, self.end)]

    def graph(self, known: Collection[str] | None = None) -> WordGraph:
        """Make the word graph of the known words, or of all. The start and end symbols are not spoken.

        As is usual, a listed pair can also go by way of the back-off, which a search takes if it is likelier.
        """
        words = [word for word in self.words() if known is None or word in known]
        before = {word: 2 + at for at, word in enumerate([*words, self.end])}
        after = {self.start: 0} | {word: 3 + len(words) + at for at, word in enumerate(words)}
        links = [Link(before[word], after[word], word) for word in words]
        links += [Link(junction, 1, None, self.back_offs.get(word, 0.0)) for word, junction in after.items()]
        links += [Link(1, junction, None, self.unigrams[word]) for word, junction in before.items()]
        links += [
            Link(after[first], before[second], None, weight)
            for (first, second), weight in self.pairs.items()
            if first in after and second in before
        ]
        return WordGraph(tuple(link for link in links if link.weight > -math.inf), 0, before[self.end])


def count_pairs(
    sentences: Iterable[Sequence[str]], words: Collection[str], start: str = START, end: str = END
) -> tuple[Counter[str], Counter[tuple[str, str]]]:
    """Count the known words of sentences and their pairs, with each sentence's start and end added."""
    known = {*words, start, end}
    singles: Counter[str] = Counter()
    pairs: Counter[tuple[str, str]] = Counter()
    for sentence in sentences:
        whole = [start] * (start not in sentence[:1]) + list(sentence) + [end] * (end not in sentence[-1:])
        singles.update(filter(known.__contains__, whole))
        pairs.update(pair for pair in pairwise(whole) if known.issuperset(pair) and pair[1] != start)
    return singles, pairs


def estimate_bigram(
    sentences: Iterable[Sequence[str]],
    words: Collection[str],
    *,
    discount: float = 0.5,
    cutoff: int = 0,
    least_count: float = 1.0,
    start: str = START,
    end: str = END,
) -> Bigram:
    """Estimate a back-off bigram from sentences, by taking `discount` off each pair's count.

    cutoff: pairs seen no more often are left to the back-off. least_count: the floor of a word's own count.
    """
    singles, counts = count_pairs(sentences, words, start, end)
    floored = {word: max(singles[word], least_count) for word in [*sorted({*words} - {start, end}), end]}
    total = sum(floored.values())
    unigrams = {word: count / total for word, count in floored.items()}
    kept = {pair: (count - discount) / singles[pair[0]] for pair, count in counts.items() if count > cutoff}
    given: dict[str, float] = defaultdict(float)
    covered: dict[str, float] = defaultdict(float)
    for (first, second), probability in kept.items():
        given[first] += probability
        covered[first] += unigrams[second]
    return Bigram(
        {start: -math.inf} | {word: _log(probability) for word, probability in unigrams.items()},
        {
            word: _log((1 - given[word]) / (1 - covered[word])) if 1 - covered[word] > LEAST_UNSEEN else 0.0
            for word in given
        },
        {pair: _log(probability) for pair, probability in kept.items()},
        start,
        end,
    )


def _log(probability: float) -> float:
    return math.log(probability) if probability > 0 else -math.inf
