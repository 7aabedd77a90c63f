"""Which word sequences are allowed: transcripts, loops and grammars as one type."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..model.parameters import distinct


class Link(NamedTuple):
    """A step between two junctions that says a word, or nothing. weight: a log probability."""

    source: int
    target: int
    word: str | None = None
    weight: float = 0.0


class Pronunciation(NamedTuple):
    """One way to say a word, as the names of its models.

    output: what a recogniser writes for it; empty for silence. weight: a log probability.
    """

    models: tuple[str, ...]
    output: str
    weight: float = 0.0


Lexicon = Mapping[str, Sequence[Pronunciation]]


@dataclass(frozen=True)
class WordGraph:
    """The allowed word sequences, as the paths of links from the junction `start` to the junction `end`.

    Number the junctions in reading order where there is one: the search then keeps a narrow band.
    """

    links: tuple[Link, ...]
    start: int
    end: int

    def words(self) -> list[str]:
        """List the words on the links, each once."""
        return distinct(link.word for link in self.links if link.word is not None)

    def weighted(self, *, scale: float = 1.0, penalty: float = 0.0) -> "WordGraph":
        """Scale every weight, then add the penalty to each word."""
        links = (
            Link(source, target, word, scale * weight + (0.0 if word is None else penalty))
            for source, target, word, weight in self.links
        )
        return replace(self, links=tuple(links))

    def with_optional(self, word: str) -> "WordGraph":
        """Allow `word` any number of times at both ends and between words."""
        pauses = distinct([self.start, *(link.target for link in self.links if link.word is not None)])
        return replace(self, links=(*self.links, *(Link(pause, pause, word) for pause in pauses)))

    def simplified(self) -> "WordGraph":
        """Remove the wordless links that offer no choice. The paths and their weights stay the same."""
        links = dict(enumerate(self.links))
        leaving: dict[int, set[int]] = defaultdict(set)
        entering: dict[int, set[int]] = defaultdict(set)
        for index, link in links.items():
            leaving[link.source].add(index)
            entering[link.target].add(index)

        ends = (self.start, self.end)
        for index in list(links):
            source, target, word, weight = links[index]
            if word is not None or source == target:
                continue
            if len(entering[target]) == 1 and target not in ends:
                for moved in leaving.pop(target, ()):
                    links[moved] = Link(source, *links[moved][1:3], links[moved].weight + weight)
                    leaving[source].add(moved)
            elif len(leaving[source]) == 1 and source not in ends and weight == 0:
                for moved in entering.pop(source, ()):
                    links[moved] = Link(links[moved].source, target, *links[moved][2:])
                    entering[target].add(moved)
            else:
                continue
            del links[index]
            leaving[source].discard(index)
            entering[target].discard(index)
        return replace(self, links=tuple(links.values()))


def transcript(words: Iterable[str]) -> WordGraph:
    """Make the graph that allows only these words, in this order."""
    links = tuple(Link(index, index + 1, word) for index, word in enumerate(words))
    return WordGraph(links, 0, len(links))


def word_loop(words: Iterable[str]) -> WordGraph:
    """Make the graph that allows any number of the words, none included, in any order."""
    return WordGraph(tuple(Link(0, 0, word) for word in words), 0, 0)


def one_phrase(phrases: Iterable[Sequence[str]]) -> WordGraph:
    """Make the graph that allows exactly one of the word sequences."""
    phrases = list(phrases)
    end = 1 + sum(max(0, len(phrase) - 1) for phrase in phrases)
    inner = iter(range(1, end))
    links: list[Link] = []
    for phrase in phrases:
        junctions = [0, *(next(inner) for _ in phrase[1:]), end]
        links += map(Link, junctions, junctions[1:], phrase) if phrase else [Link(0, end)]
    return WordGraph(tuple(links), 0, end)


def whole_words(names: Iterable[str]) -> dict[str, list[Pronunciation]]:
    """Make the lexicon in which each word is the model of the same name."""
    return {name: [Pronunciation((name,), name)] for name in names}
