"""Searching a word graph with fused scores."""

import math
from functools import cache
from typing import NamedTuple

from ..base.arrays import Array
from ..base.words import SILENCE
from ..fusion.method import Fused
from ..hmm.model.product import Product
from ..hmm.model.scores import StreamScores
from ..hmm.model.state_table import StateTable
from ..hmm.search.graph import Lexicon, WordGraph, transcript
from ..hmm.search.lanes import best_words
from ..hmm.search.network import Network, compile_network
from ..hmm.search.viterbi import BestPath, best_path


class Space(NamedTuple):
    """What the recursions are given. scores: (frames, the table's states)."""

    network: Network
    table: StateTable
    scores: Array


class Search:
    """Only the transitions of `table` count here, so a search serves a model that is adapted too."""

    def __init__(self, graph: WordGraph, lexicon: Lexicon, table: StateTable, beam: float | None) -> None:
        self.graph, self.lexicon, self.table, self.beam = graph, lexicon, table, beam
        self.network = compile_network(graph, lexicon, table)
        self._apart = cache(self._product)

    def through(self, graph: WordGraph) -> "Search":
        return Search(graph, self.lexicon, self.table, self.beam)

    def for_words(self, words: tuple[str, ...] | list[str]) -> "Search":
        return self.through(transcript(words).with_optional(SILENCE))

    def space(self, fused: Fused) -> Space:
        if fused.apart is None:
            return Space(self.network, self.table, fused.scores)
        network, product = self._apart(fused.apart.limit)
        return Space(network, product.table, product.scores(fused.apart.first, fused.apart.others))

    def _product(self, limit: int) -> tuple[Network, Product]:
        product = Product(self.table, limit)
        return compile_network(self.graph, self.lexicon, product.table), product

    def silence(self, table: StateTable) -> list[int]:
        """The states of pauses, in a space's table."""
        return [
            state
            for way in self.lexicon[SILENCE]
            for name in way.models
            for state in table.states_of[table.models.models[name]]
        ]

    def best_path(self, fused: Fused) -> BestPath | None:
        """None where the frames are too few for any path."""
        return best_path(*self.space(fused), self.beam or math.inf)

    def words_under(self, scores: StreamScores, exponents: Array) -> list[tuple[str, ...]]:
        """For each row of static exponents (settings, streams)."""
        if self.beam is None:
            return best_words(self.network, self.table, scores, exponents)
        # Each row prunes in its own way, so they cannot share one search.
        paths = (self.best_path(Fused(scores.weighted(row))) for row in exponents)
        return [tuple(span.output for span in path.words() if span.output) if path else () for path in paths]
