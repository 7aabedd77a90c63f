"""The likely words of an utterance as a lattice, and the N best word sequences in it.

A node is the end of a word at some frame. Each word before it keeps only its best boundary, which is
the word-pair approximation (Schwartz and Austin, 1991). The best path is always exact.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count, islice
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ..kernels.tokens import NODE, NOTHING, words_before
from ..model.state_table import StateTable
from .graph import Pronunciation
from .network import Network
from .paths import WordSpan
from .token_passing import token_passing

# Rounding must not cost the best path its place.
SLACK = 1e-6
FIRST_WIDTH = 50.0


class LatticeNode(NamedTuple):
    """The end of a word at a frame, with the best score up to there. The first and last node have no word."""

    frame: int
    score: float
    word: str | None = None
    pronunciation: Pronunciation | None = None


class LatticeArc(NamedTuple):
    """A step between two nodes, which says its target's word.

    weight: the part of the score that the word graph and the lexicon gave.
    """

    source: int
    target: int
    score: float
    weight: float


class Hypothesis(NamedTuple):
    """One word sequence, with the log score of its best path."""

    score: float
    words: list[WordSpan]


@dataclass(frozen=True)
class Lattice:
    """The likely word sequences of an utterance. Every arc leads to a later node of the list."""

    nodes: list[LatticeNode]
    arcs: list[LatticeArc]

    def hypotheses(self, name: Callable[[WordSpan], str] = attrgetter("output")) -> Iterator[Hypothesis]:
        """Yield the different word sequences, from the best down.

        name: what a word counts as when sequences are compared. An empty name, as of silence, is left out.
        """
        arriving = defaultdict(list)
        for arc in self.arcs:
            arriving[arc.target].append(arc)
        # A* from the end, with each node's exact score from the start.
        serial, seen = count(), set()
        waiting: list[tuple[float, int, int, float, tuple[str, ...], tuple[WordSpan, ...]]]
        waiting = [(0.0, next(serial), len(self.nodes) - 1, 0.0, (), ())]
        while waiting:
            _, _, target, score, names, spans = heapq.heappop(waiting)
            if (target, names) in seen:
                continue
            seen.add((target, names))
            if target == 0:
                yield Hypothesis(score, list(spans))
            end, _, word, pronunciation = self.nodes[target]
            for arc in arriving[target]:
                source, longer, named = self.nodes[arc.source], spans, names
                if word is not None and pronunciation is not None:
                    span = WordSpan(word, pronunciation.output, source.frame, end, arc.score)
                    longer, named = (span, *spans), (name(span), *names) if name(span) else names
                total = score + arc.score
                heapq.heappush(
                    waiting, (-total - source.score, next(serial), arc.source, total, named, longer)
                )


class LatticeMaker:
    """Searches an utterance's scores (frames, states) once, and then gives lattices of any width."""

    def __init__(self, network: Network, table: StateTable, scores: Array, beam: float = math.inf) -> None:
        self._search = search = token_passing(network, table)
        self._scores = np.ascontiguousarray(scores)
        self._tokens = steps, values, rows = search.tokens(self._scores, beam, keep_all=True)
        last = slice(rows[-2], rows[-1])
        self.best = float(values[last][steps[last, NODE] == network.topology.end].max(initial=-math.inf))
        self._junction = np.zeros(len(network.instances), int)
        ends = np.flatnonzero(network.arc_word_end != NOTHING)
        self._junction[network.arc_word_end[ends]] = network.arc_target[ends]

    def lattice(self, width: float = math.inf, most_before: int | None = None) -> Lattice | None:
        """Make the lattice of the paths that score within `width` of the best. Returns None if there is no
        path.

        most_before: the most arcs into one node.
        """
        if self.best == -math.inf:
            return None
        network, search = self._search.network, self._search
        constants = (network.topology, search.log_arcs, network.arc_weight, network.arc_word_end)
        columns = network.columns_for(self._scores, search.table)
        # A place is (-frame, -junction, word end), so that the heap gives each before those that lead to it.
        end, start = (-len(self._scores), -len(columns), NOTHING), (1, 0, NOTHING)
        forward, backward, waiting, arcs = {end: self.best, start: 0.0}, {end: 0.0, start: 0.0}, [end], []
        while waiting:
            place = heapq.heappop(waiting)
            node = network.topology.end if place == end else -place[1]
            floor = self.best - width - backward[place] - SLACK
            ways = words_before(
                *constants, columns, self._scores, self._tokens, place[2], -place[0], node, floor
            )
            best_ways: dict[int, tuple[int, int, float, float, float]] = {}
            for way in sorted(ways, key=lambda way: -way[2] - way[3]):
                best_ways.setdefault(way[0], way)
            for word_end, frame, before, score, weight in islice(best_ways.values(), most_before):
                source = start if word_end == NOTHING else (-frame, -int(self._junction[word_end]), word_end)
                if source not in forward:
                    heapq.heappush(waiting, source)
                forward[source] = max(forward.get(source, -math.inf), before)
                backward[source] = max(backward.get(source, -math.inf), backward[place] + score)
                arcs.append((source, place, score, weight))

        number = {place: index for index, place in enumerate(sorted(forward, reverse=True))}
        nodes = [
            LatticeNode(
                max(-place[0], 0),
                forward[place],
                *(network.instances[place[2]][1:3] if place[2] >= 0 else ()),
            )
            for place in number
        ]
        return Lattice(nodes, [LatticeArc(number[a], number[b], *rest) for a, b, *rest in reversed(arcs)])


def n_best(
    network: Network, table: StateTable, scores: Array, most: int, beam: float = math.inf
) -> list[Hypothesis]:
    """Find up to `most` best paths with different outputs, best first, from scores (frames, states)."""
    maker = LatticeMaker(network, table, scores, beam)
    # A narrow lattice is quick to make, and usually has them all.
    for width in (FIRST_WIDTH, 4 * FIRST_WIDTH, 16 * FIRST_WIDTH, math.inf):
        lattice = maker.lattice(width)
        found = list(islice(lattice.hypotheses(), most)) if lattice else []
        if len(found) == most and found[-1].score >= maker.best - width:
            break
    return found
