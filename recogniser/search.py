"""Searching a word graph with fused scores."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from ..base.arrays import Array
from ..base.words import SILENCE
from ..fusion.method import Fused
from ..hmm.model.product import Product
from ..hmm.model.scores import StreamScores
from ..hmm.model.state_table import StateTable
from ..hmm.search.graph import Lexicon, WordGraph, transcript
from ..hmm.search.network import Network, compile_network
from ..hmm.search.paths import BestPath, WordSpan
from ..hmm.search.viterbi import best_path, best_spans, best_words


class Space(NamedTuple):
    """What a search runs on: a network, its state table, and scores (frames, the table's states)."""

    network: Network
    table: StateTable
    scores: Array


class Search:
    """A word graph compiled for one model set, to be searched with fused scores.

    Only the transitions of `table` count here, so a search also serves the model after adaptation.
    """

    def __init__(self, graph: WordGraph, lexicon: Lexicon, table: StateTable, beam: float | None) -> None:
        self.graph, self.lexicon, self.table, self.beam = graph, lexicon, table, beam
        self.network = compile_network(graph, lexicon, table)
        self._width = beam or math.inf
        self._product_of = cache(self._product)

    def through(self, graph: WordGraph) -> "Search":
        """Make a search of another word graph, with the same models and beam."""
        return Search(graph, self.lexicon, self.table, self.beam)

    def for_words(self, words: tuple[str, ...] | list[str]) -> "Search":
        """Make the search that aligns these words, with optional pauses."""
        return self.through(transcript(words).with_optional(SILENCE))

    def space(self, fused: Fused) -> Space:
        """Give the network, table and scores to search: those of product HMMs if the streams may be out of
        step.
        """
        if fused.asynchronous is None:
            return Space(self.network, self.table, fused.scores)
        network, product = self._product_of(fused.asynchronous.limit)
        return Space(
            network, product.table, product.scores(fused.asynchronous.first, fused.asynchronous.others)
        )

    def _product(self, limit: int) -> tuple[Network, Product]:
        product = Product(self.table, limit)
        return compile_network(self.graph, self.lexicon, product.table), product

    def silence(self, table: StateTable) -> list[int]:
        """List the numbers of the pause's states in the table of a `Space`."""
        return [
            state
            for way in self.lexicon[SILENCE]
            for name in way.models
            for state in table.states_of[table.models.models[name]]
        ]

    def best_path(self, fused: Fused) -> BestPath | None:
        """Find the best path under fused scores. Returns None where the frames are too few for any path."""
        return best_path(*self.space(fused), self._width)

    def spans_of(self, fused: Sequence[Fused]) -> list[list[WordSpan] | None]:
        """Find the best words and their frames under each method's scores of one utterance."""
        plain = [each.given for each in fused if each.asynchronous is None]
        found = iter(best_spans(self.network, self.table, plain, self._width))
        return [
            next(found)
            if each.asynchronous is None
            else (path.words() if (path := self.best_path(each)) else None)
            for each in fused
        ]

    def words_under(self, scores: StreamScores, exponents: Array) -> list[tuple[str, ...]]:
        """Find the best words under each row of static exponents (settings, streams)."""
        return best_words(self.network, self.table, scores, exponents, self._width)
