"""Lattices whose scores are kept apart: their best path, pruning, merging, and a new language model."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Any, NamedTuple

from .lattice import SLACK
from .ngram import NGram

# What a word costs to which a language model gives no probability, so that every score stays a number.
LEAST_LOG_PROBABILITY = -99 * math.log(10)


class Node(NamedTuple):
    """The end of a word, or of nothing. time: in seconds. variant: its pronunciation from 1, or else 0."""

    time: float
    word: str | None = None
    variant: int = 0


class Arc(NamedTuple):
    """A step that says its target's word, with three unscaled log scores."""

    source: Any
    target: Any
    acoustic: float = 0.0
    language: float = 0.0
    pronunciation: float = 0.0


class Scales(NamedTuple):
    """The factors of an arc's three scores, and the log score that is added for each word."""

    acoustic: float = 1.0
    language: float = 1.0
    pronunciation: float = 1.0
    penalty: float = 0.0


@dataclass(frozen=True)
class ScoredLattice:
    """An utterance's likely words. Paths run from the first node to the last, and only ever to later nodes.

    arcs: between the nodes' numbers, in the order of their targets.
    """

    nodes: Sequence[Node]
    arcs: Sequence[Arc]

    @classmethod
    def of(cls, nodes: dict[Any, Node], arcs: Iterable[Arc]) -> "ScoredLattice":
        """Number the nodes that arcs join, whatever their keys. Raises CycleError if the arcs make a loop."""
        arriving: dict[Hashable, list[Arc]] = defaultdict(list)
        for arc in arcs:
            arriving[arc.target].append(arc)
        sorter = TopologicalSorter({key: [arc.source for arc in own] for key, own in arriving.items()})
        number = {key: at for at, key in enumerate(sorter.static_order())}
        return cls(
            [nodes[key] for key in number],
            [Arc(number[arc.source], at, *arc[2:]) for key, at in number.items() for arc in arriving[key]],
        )

    def words(self) -> set[str]:
        """Collect the words that the lattice holds."""
        return {node.word for node in self.nodes if node.word is not None}

    def weights(self, scales: Scales) -> list[float]:
        """Give each arc's whole log score under these scales."""
        return [
            scales.acoustic * acoustic
            + scales.language * language
            + scales.pronunciation * pronunciation
            + scales.penalty * (self.nodes[target].word is not None)
            for _, target, acoustic, language, pronunciation in self.arcs
        ]

    def _best_scores(self, steps: Iterable[tuple[int, int, float]], start: int) -> list[float]:
        best = [-math.inf] * len(self.nodes)
        best[start] = 0.0
        for source, target, weight in steps:
            best[target] = max(best[target], best[source] + weight)
        return best

    def _best_through(self, weights: Sequence[float]) -> tuple[list[float], list[float]]:
        """Give for each arc the best score up to its end, and that of the best whole path through it."""
        steps = [(arc.source, arc.target, weight) for arc, weight in zip(self.arcs, weights, strict=True)]
        forward = self._best_scores(steps, 0)
        backward = self._best_scores(((b, a, weight) for a, b, weight in reversed(steps)), -1)
        so_far = [forward[source] + weight for source, _, weight in steps]
        return so_far, [score + backward[arc.target] for score, arc in zip(so_far, self.arcs, strict=True)]

    def best_path(self, scales: Scales) -> list[tuple[Arc, float]]:
        """Find the arcs of the best path, from the first on, each with its whole log score."""
        weights = self.weights(scales)
        so_far, _ = self._best_through(weights)
        best_into = {self.arcs[at].target: at for at in sorted(range(len(weights)), key=so_far.__getitem__)}
        path, node = [], len(self.nodes) - 1
        while node:
            path.append(best_into[node])
            node = self.arcs[path[-1]].source
        return [(self.arcs[at], weights[at]) for at in reversed(path)]

    def pruned(self, scales: Scales, width: float, most: float = math.inf) -> "ScoredLattice":
        """Keep the paths that score within `width` of the best, or within less, to have about `most` arcs."""
        _, through = self._best_through(self.weights(scales))
        ranked = sorted((score for score in through if score > -math.inf), reverse=True)
        floor = max(ranked[0] - width, ranked[int(max(min(most, len(ranked)), 1)) - 1]) - SLACK
        kept = (arc for arc, score in zip(self.arcs, through, strict=True) if score >= floor)
        return self.of(dict(enumerate(self.nodes)), kept)

    def expanded(self, model: NGram) -> "ScoredLattice":
        """Replace the language scores by a model's, which must know every word.

        A node is copied for each history that the model tells apart. If the lattice lacks the word that ends
        a sentence, its last arcs pay for that too.
        """
        grams, last = _Grams(model.restricted(words := self.words())), len(self.nodes) - 1
        first = grams.advance((), model.start)[1]
        histories: dict[int, dict[tuple[str, ...], None]] = defaultdict(dict, {0: {first: None}})
        arcs = []
        for arc in self.arcs:
            word = self.nodes[arc.target].word
            for history in histories[arc.source]:
                language, after = 0.0, history
                if word is not None and word != model.start:
                    language, after = grams.advance(history, word)
                if arc.target == last:
                    language += 0.0 if model.end in words else grams.advance(after, model.end)[0]
                    after = ()
                histories[arc.target][after] = None
                arcs.append(
                    Arc((arc.source, history), (arc.target, after), arc.acoustic, language, arc.pronunciation)
                )
        return self.of({(at, each): self.nodes[at] for at, own in histories.items() for each in own}, arcs)

    def merged(self) -> "ScoredLattice":
        """Make the lattice in which each word sequence has one path. Only the language scores are kept."""
        leaving = defaultdict(list)
        for arc in self.arcs:
            leaving[arc.source].append(arc)
        # A new node is the set of old nodes that one word sequence reaches. The last node stays alone.
        last, waiting, arcs = len(self.nodes) - 1, [frozenset([0])], []
        nodes = {waiting[0]: self.nodes[0]}
        for members in waiting:
            by_word = defaultdict(list)
            for arc in (arc for member in sorted(members) for arc in leaving[member]):
                by_word[self.nodes[arc.target].word, arc.target == last].append(arc)
            for alike in by_word.values():
                if (target := frozenset(arc.target for arc in alike)) not in nodes:
                    nodes[target] = max(map(self.nodes.__getitem__, target))._replace(variant=0)
                    waiting.append(target)
                arcs.append(Arc(members, target, language=max(arc.language for arc in alike)))
        return self.of(nodes, arcs)


class _Grams:
    """A small language model's n-grams by their words, each with its log probability and back-off weight."""

    def __init__(self, model: NGram) -> None:
        self._order = len(model.orders)
        self._listed = {
            tuple(model.vocabulary[number] for number in words): logarithms
            for grams in model.orders
            for words, *logarithms in zip(*(column.tolist() for column in grams), strict=True)
        }

    def advance(self, history: tuple[str, ...], word: str) -> tuple[float, tuple[str, ...]]:
        """Give a word's log probability after a history, and the longest known history that follows it."""
        paid = 0.0
        while (gram := (*history, word)) not in self._listed:
            paid, history = paid + self._listed.get(history, (0.0, 0.0))[1], history[1:]
        return max(paid + self._listed[gram][0], LEAST_LOG_PROBABILITY), gram[len(gram) == self._order :]
