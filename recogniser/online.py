"""Either kind of search, fed with a recording's scores block by block, in memory that does not grow."""

from dataclasses import replace

import numpy as np

from ..base.arrays import Array
from ..base.words import SILENCE
from ..hmm.model.state_table import StateTable
from ..hmm.search.graph import Link
from ..hmm.search.online import OnlineSearch
from ..hmm.search.paths import WordSpan
from ..hmm.search.word_posteriors import word_posteriors
from .confidence import LONGEST_PAUSE, SCALE, Heard, heard_along
from .search import GraphSearch, LanguageModelSearch, Search, heard_in

# In seconds: under a language model, words that ended so long ago are not searched again.
DECIDED = 1.0


def repeating(search: Search) -> Search:
    """Let a graph's sentences follow each other, with a pause between."""
    if not isinstance(search, GraphSearch):
        return search
    again = Link(search.graph.end, search.graph.start, SILENCE)
    return GraphSearch(replace(search.graph, links=(*search.graph.links, again)), search.speller, search.beam)


class OnlineGraph:
    """Carries a network's trellis on from block to block. frames: how many are settled."""

    def __init__(self, search: GraphSearch, table: StateTable, kept: int) -> None:
        self._online = OnlineSearch(search.network_for(table), table, kept)
        self.frames = 0

    def settle(self, scores: Array) -> None:
        """Take scores (frames, states) that will not change any more."""
        self._online.settle(scores)
        self.frames = self._online.frames

    def words(self, ahead: Array, has_ended: bool) -> list[WordSpan] | None:
        """Find the best words and pauses through the settled frames and the provisional scores `ahead`."""
        if not (path := self._online.best_path(ahead, has_ended)):
            return None
        self._path, self._ahead = path, ahead
        return path.words()

    def is_silent(self, start: int, end: int) -> bool:
        """Tell whether the last best path has no word in these frames."""
        path = self._path
        within = path.network.arc_instance[path.arcs[(path.frames > start) & (path.frames <= end)]]
        return not any(path.network.instances[at].pronunciation.output for at in set(within.tolist()) - {-1})

    def heard(self, spans: list[WordSpan], recent: Array) -> Heard:
        """Give words of the last best path with their evidence. recent: the last scores, up to its end."""
        states, posteriors = (
            self._path.states(),
            self._online.posteriors(self._ahead, spans[0].start - 1, SCALE),
        )
        count = min(len(states), len(recent))
        begin, of_words = (
            self.frames + len(self._ahead) - count,
            word_posteriors(self._online.network, posteriors, spans),
        )
        return heard_along(recent[-count:], states[-count:], spans, begin, of_words)


class OnlineTree:
    """Searches again, for each block, all since the last decided word. It is used as `OnlineGraph` is."""

    def __init__(self, search: LanguageModelSearch, table: StateTable, kept: int, frame_rate: float) -> None:
        self._tree, self._weighting, self._kept, self._rate = (
            search.tree_for(table),
            search.weighting,
            kept,
            frame_rate,
        )
        self._open = np.zeros((0, len(table.states)), np.float32)
        self._history: int | None = None
        self.frames = 0

    def settle(self, scores: Array) -> None:
        """Take scores (frames, states) that will not change any more."""
        self._open, self.frames = np.vstack([self._open, scores])[-self._kept :], self.frames + len(scores)

    def words(self, ahead: Array, has_ended: bool) -> list[WordSpan] | None:
        """Find the best words and pauses that are still open, and close those that are old enough."""
        self._origin = origin = self.frames - len(self._open)
        self._trace = trace = self._tree.run(
            np.vstack([self._open, ahead]), self._weighting, self._history, has_ended
        )
        cut, decided = 0, len(self._open) - round(DECIDED * self._rate)
        for span, history in zip(trace.words, trace.histories, strict=True):
            if span.end <= decided or (not span.output and span.start < decided):
                cut = min(span.end, decided)
                ends_sentence = not span.output and span.end - span.start > LONGEST_PAUSE * self._rate
                self._history = None if ends_sentence else history
        self._open = self._open[cut:]
        return [span._replace(start=origin + span.start, end=origin + span.end) for span in trace.words]

    def is_silent(self, start: int, end: int) -> bool:
        """Tell whether a pause of the last best path covers these frames."""
        pauses = (span for span in self._trace.words if not span.output)
        return any(span.start <= start - self._origin and end - self._origin <= span.end for span in pauses)

    def heard(self, spans: list[WordSpan], recent: Array) -> Heard:
        """Give words of the last best path with their evidence. Their starts may have been moved."""
        ends = {span.end - self._origin for span in spans}
        whole = heard_in(self._trace, [span for span in self._trace.words if span.end in ends])
        shares = [
            (new.end - new.start) / (old.end - old.start) for new, old in zip(spans, whole.spans, strict=True)
        ]
        return Heard(spans, whole.scores * shares, whole.posteriors)


def start_online(search: Search, table: StateTable, kept: int, frame_rate: float) -> OnlineGraph | OnlineTree:
    """Start a search that takes scores block by block. kept: the frames over which words can be traced."""
    if isinstance(search, LanguageModelSearch):
        return OnlineTree(search, table, kept, frame_rate)
    assert isinstance(search, GraphSearch)
    return OnlineGraph(search, table, kept)
