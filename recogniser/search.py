"""Searching with fused scores: through a word graph, or through a lexicon under a language model."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import islice
from typing import NamedTuple

from ..base.arrays import Array
from ..base.words import SILENCE
from ..fusion.method import Fused
from ..hmm.kernels.tree_pass import Weighting
from ..hmm.model.product import Product
from ..hmm.model.scores import StreamScores
from ..hmm.model.state_table import StateTable
from ..hmm.model.tying import Tying
from ..hmm.search.graph import Lexicon, WordGraph, transcript
from ..hmm.search.lattice import Hypothesis, n_best
from ..hmm.search.network import Network, compile_network
from ..hmm.search.paths import BestPath, WordSpan
from ..hmm.search.spelling import contexts_of
from ..hmm.search.tree_search import Trace, TreeSearch, usual_beam
from ..hmm.search.viterbi import best_path, best_spans, best_words
from ..hmm.search.word_posteriors import node_posteriors, word_posteriors
from .confidence import SCALE, Heard, heard_along
from .language import LanguageModel

MOST_ACTIVE = 1500


class Speller:
    """What turns words into models: the lexicon, the models' table, and the tying of triphones if any.

    Only the transitions of `table` count here, so a search also serves the model after adaptation.
    """

    def __init__(self, lexicon: Lexicon, table: StateTable, tying: Tying | None) -> None:
        self.lexicon, self.table, self.tying = lexicon, table, tying
        self._product = cache(lambda limit: Product(table, limit))

    def scored(self, fused: Fused) -> tuple[StateTable, Array]:
        """Give the table and its scores (frames, states): of product HMMs if the streams may part."""
        if fused.asynchronous is None:
            return self.table, fused.scores
        product = self._product(fused.asynchronous.limit)
        return product.table, product.scores(fused.asynchronous.first, fused.asynchronous.others)

    def silence(self, table: StateTable) -> list[int]:
        """List the numbers of the pause's states in a table that `scored` gives."""
        names = (name for way in self.lexicon[SILENCE] for name in way.models)
        return [state for name in names for state in table.states_of[table.models.models[name]]]

    def for_words(self, words: Sequence[str], beam: float | None = None) -> "GraphSearch":
        """Make the search that aligns these words, with optional pauses."""
        return GraphSearch(transcript(words).with_optional(SILENCE), self, beam)


class Search(ABC):
    """Finds the best words under fused scores. A result is None where the frames are too few for any path."""

    def __init__(self, speller: Speller, beam: float | None) -> None:
        self.speller, self.beam = speller, beam

    def for_words(self, words: Sequence[str]) -> "GraphSearch":
        """Make the search that aligns these words, with the same models and beam."""
        return self.speller.for_words(words, self.beam)

    @abstractmethod
    def best_path(self, fused: Fused) -> BestPath | None:
        """Find the best path, with its states."""

    @abstractmethod
    def spans_of(self, fused: Sequence[Fused]) -> list[list[WordSpan] | None]:
        """Find the best words and their frames under each method's scores of one utterance."""

    @abstractmethod
    def words_under(self, scores: StreamScores, exponents: Array) -> list[tuple[str, ...]]:
        """Find the best words under each row of static exponents (settings, streams)."""

    @abstractmethod
    def heard(self, fused: Fused) -> Heard | None:
        """Find the best words, with what their confidences need."""

    @abstractmethod
    def alternatives(self, fused: Fused, count: int) -> list[Hypothesis]:
        """Find up to so many different word sequences, from the best down."""


class Space(NamedTuple):
    """What a graph is searched on: a network, its state table, and scores (frames, the table's states)."""

    network: Network
    table: StateTable
    scores: Array


class GraphSearch(Search):
    """Searches a word graph, such as a transcript, a grammar or a small loop, as one network of states."""

    def __init__(self, graph: WordGraph, speller: Speller, beam: float | None) -> None:
        super().__init__(speller, beam)
        self.graph, self._width, contexts = graph, beam or math.inf, contexts_of(speller.tying)
        self.network_for = cache(lambda table: compile_network(graph, speller.lexicon, table, contexts))

    @cached_property
    def network(self) -> Network:
        """The graph in the states of the models themselves."""
        return self.network_for(self.speller.table)

    def space(self, fused: Fused) -> Space:
        """Give the network, table and scores to search."""
        table, scores = self.speller.scored(fused)
        return Space(self.network_for(table), table, scores)

    def best_path(self, fused: Fused) -> BestPath | None:
        """Find the best path by Viterbi."""
        return best_path(*self.space(fused), self._width)

    def spans_of(self, fused: Sequence[Fused]) -> list[list[WordSpan] | None]:
        """Search under all methods side by side, except for those with product HMMs."""
        plain = [each.given for each in fused if each.asynchronous is None]
        found = iter(best_spans(self.network, self.speller.table, plain, self._width))
        return [
            next(found)
            if each.asynchronous is None
            else (path.words() if (path := self.best_path(each)) else None)
            for each in fused
        ]

    def words_under(self, scores: StreamScores, exponents: Array) -> list[tuple[str, ...]]:
        """Search under all rows of exponents side by side."""
        return best_words(self.network, self.speller.table, scores, exponents, self._width)

    def heard(self, fused: Fused) -> Heard | None:
        """Find the best words, and their posteriors by forward-backward through the network."""
        space = self.space(fused)
        if not (path := best_path(*space, self._width)):
            return None
        spans = [span for span in path.words() if span.output]
        posteriors = word_posteriors(space.network, node_posteriors(*space, SCALE), spans)
        return heard_along(space.scores, path.states(), spans, 0, posteriors)

    def alternatives(self, fused: Fused, count: int) -> list[Hypothesis]:
        """Find the best word sequences by token passing."""
        return n_best(*self.space(fused), count, self._width)


class LanguageModelSearch(Search):
    """Searches a lexicon under an n-gram model, always with a beam: the given one, or else the usual."""

    def __init__(self, language: LanguageModel, speller: Speller, beam: float | None) -> None:
        super().__init__(speller, beam)
        ngram, (penalty, scale), pauses = language
        self.weighting = Weighting(scale, penalty, beam or usual_beam(scale, penalty), MOST_ACTIVE)
        after = pauses.after if pauses else None
        self.tree_for = cache(
            lambda table: TreeSearch(ngram, speller.lexicon, table, SILENCE, speller.tying, after)
        )

    def trace(self, fused: Fused) -> Trace:
        """Search once, for the best words and for lattices."""
        table, scores = self.speller.scored(fused)
        return self.tree_for(table).run(scores, self.weighting)

    def best_path(self, fused: Fused) -> BestPath | None:
        """Find the best words, and then align them."""
        said = [span.word for span in self.trace(fused).words if span.output]
        return self.for_words(said).best_path(fused)

    def spans_of(self, fused: Sequence[Fused]) -> list[list[WordSpan] | None]:
        """Search under each method in turn."""
        return [self.trace(each).words or None for each in fused]

    def words_under(self, scores: StreamScores, exponents: Array) -> list[tuple[str, ...]]:
        """Search under each row of exponents in turn."""
        traces = (self.trace(Fused(scores.weighted(row))) for row in exponents)
        return [tuple(span.output for span in trace.words if span.output) for trace in traces]

    def heard(self, fused: Fused) -> Heard | None:
        """Find the best words, and their posteriors in the lattice."""
        trace = self.trace(fused)
        return heard_in(trace, [span for span in trace.words if span.output]) if trace.words else None

    def alternatives(self, fused: Fused, count: int) -> list[Hypothesis]:
        """Give the best words, and then the best others in the lattice."""
        trace = self.trace(fused)
        best = Hypothesis(trace.score, trace.words)
        # A lattice joins words that the search did not, so its scores are approximate and may be higher.
        others = (
            each._replace(score=min(each.score, best.score))
            for each in trace.lattice().with_words_on_nodes().hypotheses()
            if _text(each) != _text(best)
        )
        return [best, *islice(others, count - 1)]


def heard_in(trace: Trace, spans: list[WordSpan]) -> Heard:
    """Give some of the words of a trace's best path, with their acoustic scores and posteriors."""
    own = trace.acoustic[[trace.words.index(span) for span in spans]]
    return Heard(spans, own, trace.lattice().posteriors(spans, SCALE))


def _text(hypothesis: Hypothesis) -> list[str]:
    return [span.output for span in hypothesis.words if span.output]
