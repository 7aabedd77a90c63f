"""Recognising a large vocabulary under an n-gram model, and rescoring the lattices that this gives."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ..kernels import word_lattice
from ..kernels.histories import NO_HISTORY, Histories
from ..kernels.tree_pass import (
    FRAME,
    HIGH,
    HISTORY,
    LEAF,
    LOW,
    STATES,
    Memo,
    Shapes,
    Weighting,
    WordEnds,
    search_tree,
)
from ..kernels.word_lattice import ACOUSTIC, END, ENTRY, LANGUAGE, START, Arcs
from ..model.emission import in_float32
from ..model.state_table import StateTable
from ..model.tying import Tying
from .graph import Lexicon
from .lattice import Lattice, LatticeArc, LatticeNode
from .lexical_tree import Entry, lexical_tree
from .ngram import NOT_LISTED, NGram
from .paths import WordSpan

MEMO_SIZE = 1 << 16
ENDS_FOR_A_FRAME, ARCS_FOR_A_FRAME = 10, 100
TIE_BREAK = 1e-8
# A lattice's usual width, as a share of the beam.
LATTICE_WIDTH, NARROWEST = 0.6, 1e-6


def usual_beam(scale: float, penalty: float) -> float:
    """Give a beam that loses nothing measurable. It must span what a word costs before any of it is heard."""
    return 66 + 5 * max(scale, 12) + max(0.0, -penalty)


class TreeSearch:
    """A lexicon's words under a language model, compiled for the transitions of one model set.

    pause: the word that may stand between any two, and that the language model does not see.
    tying: where the lexicon has phones whose models depend on their neighbours.
    pauses_after: gives for a word the probability that a pause follows it. It is scaled like a word's.
    """

    def __init__(
        self,
        language_model: NGram,
        lexicon: Lexicon,
        table: StateTable,
        pause: str,
        tying: Tying | None = None,
        pauses_after: Callable[[str], float] | None = None,
    ) -> None:
        model = language_model.restricted(lexicon)
        entries = [
            Entry(word, number, way)
            for number, word in enumerate(model.vocabulary)
            if word not in (model.start, model.end, pause)
            for way in lexicon[word]
        ]
        end = Entry(pause, model.vocabulary.index(model.end), lexicon[pause][0])
        self.tree, self.entries = lexical_tree(entries, end, table, tying)
        self.histories, self.shapes = _histories(model, self.entries), _shapes(table)
        unigrams = np.append(self.histories.log_probabilities[: len(self.entries)], 0)
        # Taken from the last range to the first, the spans between two ranges are empty.
        order = np.argsort(-self.tree.nodes[:, LOW], kind="stable")
        self.tree.unigrams[order] = np.maximum.reduceat(
            unigrams, self.tree.nodes[order][:, [LOW, HIGH]].ravel()
        )[::2]
        self.tree.leaving[:-1] = np.reshape(
            [entry.pronunciation.weight for entry in self.entries[:-1]], (-1, 1)
        )
        # Of homophones that are equally likely, the language model's first wins.
        self.tree.leaving[:-1] -= TIE_BREAK * np.reshape(
            [entry.number for entry in self.entries[:-1]], (-1, 1)
        )
        if pauses_after:
            pauses = np.array([pauses_after(entry.word) for entry in self.entries[:-1]])
            self.tree.leaving[:-1] += np.log([pauses, 1 - pauses]).T
        self._memo = Memo(
            np.full(MEMO_SIZE, -1), np.zeros(MEMO_SIZE, np.int32), np.zeros((MEMO_SIZE, 2), np.float32)
        )

    def run(
        self, scores: Array, weighting: Weighting, history: int | None = None, has_ended: bool = True
    ) -> "Trace":
        """Search scores (frames, states), from a sentence's start or from a history that a search has given.

        has_ended: the sentence ends with the frames. Otherwise the best path may stop anywhere.
        """
        scores = np.require(in_float32(scores), requirements=("C", "W"))
        start = self.histories.start if history is None else history
        found = search_tree(
            self.tree, self.shapes, self.histories, self._memo, weighting, scores, start, has_ended
        )
        return Trace(self, weighting, found)


class Trace:
    """What one search has found.

    words: those of the best path, with the pauses. acoustic: (words,), their scores without the language's.
    histories: the language model's after each. score: the path's. is_complete: it closes the sentence.
    """

    def __init__(self, search: TreeSearch, weighting: Weighting, found: WordEnds) -> None:
        self._search, self._weighting, self.is_complete = search, weighting, found.is_complete
        self.score = found.total
        self._given = search.tree, search.histories, weighting, found
        path, self.acoustic = word_lattice.best_ends(*self._given)
        entries = [search.entries[at] for at in search.tree.nodes[found.ends[path, LEAF], LOW]]
        frames, gains = (
            [0, *found.ends[path, FRAME].tolist()],
            np.diff(found.scores[path], prepend=0).tolist(),
        )
        self.histories: list[int] = found.ends[path, HISTORY].tolist()
        self.words = [
            WordSpan(entry.word, entry.pronunciation.output, *span)
            for entry, *span in zip(entries, frames, frames[1:], gains, strict=False)
        ]

    def lattice(self, width: float | None = None) -> "WordLattice":
        """Give the lattice of the paths within `width` of the best, or less where they are very many."""
        width = LATTICE_WIDTH * self._weighting.beam if width is None else width
        found, frames = self._given[-1], 10 + (self.words[-1].end if self.words else 0)
        by_place, by_end = word_lattice.scores_to_come(*self._given)
        gaps = found.scores[found.best] + by_end[found.best] - (found.scores + by_end)
        if len(gaps) > (most := ENDS_FOR_A_FRAME * frames):
            # Noise fits all words alike, and joining each of their ends to each start would take minutes.
            width = min(width, max(np.partition(gaps, most)[most], NARROWEST))
        while True:
            kept, floor = np.flatnonzero(gaps < width), found.scores[found.best] + by_end[found.best] - width
            arcs = word_lattice.lattice_arcs(*self._given, by_place, kept, floor, ARCS_FOR_A_FRAME * frames)
            if arcs.nodes or (width := width / 2) < NARROWEST:
                break
        return WordLattice(arcs._replace(nodes=max(arcs.nodes, 2)), self._search.entries, self._weighting)


class WordLattice:
    """An utterance's likely words, with their acoustic and language scores apart, to be weighted anew."""

    def __init__(self, arcs: Arcs, entries: Sequence[Entry], weighting: Weighting) -> None:
        self._arcs, self._entries, self._weighting = arcs, entries, weighting
        self._is_word = (arcs.links[:, ENTRY] >= 0) & (arcs.links[:, ENTRY] < len(entries) - 1)

    def _weights(self, scale: float, penalty: float) -> Array:
        return (
            self._arcs.scores[:, ACOUSTIC] + scale * self._arcs.scores[:, LANGUAGE] + penalty * self._is_word
        )

    def best_words(self, scale: float, penalty: float) -> tuple[str, ...]:
        """Find the words that a recogniser would write under this language scale and word penalty."""
        path = word_lattice.best_arcs(self._arcs, self._weights(scale, penalty))[0]
        said = (self._entries[at] for at in self._arcs.links[path[self._is_word[path]], ENTRY].tolist())
        return tuple(entry.pronunciation.output for entry in said if entry.pronunciation.output)

    def posteriors(self, spans: Sequence[WordSpan], sharpness: float) -> Array:
        """Give each word's posterior (spans,), as the mean over its frames. sharpness: scales all scores."""
        shares = word_lattice.arc_posteriors(self._arcs, sharpness * self._weights(*self._weighting[:2]))
        links, shares = self._arcs.links[self._is_word], shares[self._is_word]
        heard, which = np.unique(links[:, ENTRY], return_inverse=True)
        outputs = np.array([self._entries[at].pronunciation.output for at in heard], str)
        found = np.zeros(len(spans))
        for at, (_, output, start, end, _) in enumerate(spans):
            overlap = (np.minimum(links[:, END], end) - np.maximum(links[:, START], start)).clip(min=0)
            found[at] = (shares * (outputs == output)[which]) @ overlap / max(end - start, 1)
        return found

    def with_words_on_nodes(self) -> Lattice:
        """Give the lattice in the form that HTK writes and that n-best lists are drawn from."""
        weights, (links, scores, _) = self._weights(*self._weighting[:2]), self._arcs
        nodes, arcs = [LatticeNode(0, 0.0)], []
        copies: dict[int, dict[int, int]] = defaultdict(
            dict, {word_lattice.FIRST_NODE: {word_lattice.NO_ENTRY: 0}}
        )
        rows = zip(links.tolist(), weights.tolist(), scores[:, ACOUSTIC].tolist(), strict=True)
        for (source, target, entry, _, end), weight, acoustic in rows:
            if (node := copies[target].setdefault(entry, len(nodes))) == len(nodes):
                said = self._entries[entry][::2] if entry != word_lattice.NO_ENTRY else ()
                nodes.append(LatticeNode(end, -math.inf, *said))
            for before in copies[source].values():
                arcs.append(LatticeArc(before, node, weight, weight - acoustic))
                nodes[node] = nodes[node]._replace(score=max(nodes[node].score, nodes[before].score + weight))
        return Lattice(nodes, arcs)


class _Order(NamedTuple):
    """The n-grams of one order as steps of an automaton: from a history, by a word, to the next history."""

    histories: Array
    words: Array
    log_probabilities: Array
    following: Array


def _histories(model: NGram, entries: Sequence[Entry]) -> Histories:
    """Compile a language model for a tree's entries. Each n-gram below the highest order is a history."""
    known = model.orders[:-1]
    first_of = np.cumsum([0, 1, *(len(grams.words) for grams in known)])

    def longest_history(sequences: Array) -> Array:
        """Find the history that is each sequence's longest known ending."""
        found = np.full(len(sequences), NO_HISTORY, np.int32)
        for length in range(1, min(sequences.shape[1], len(known)) + 1):
            rows = model.rows_of(sequences[:, -length:])
            found = np.where(rows == NOT_LISTED, found, first_of[length] + rows).astype(np.int32)
        return found

    def steps() -> Iterator[_Order]:
        for words, log_probabilities, _ in model.orders:
            yield _Order(
                longest_history(words[:, :-1]), words[:, -1], log_probabilities, longest_history(words)
            )

    histories, words, log_probabilities, following = map(np.concatenate, zip(*steps(), strict=True))
    # An n-gram stands once for each pronunciation of its word.
    numbers = np.array([entry.number for entry in entries])
    by_word, ways = numbers.argsort(kind="stable"), np.bincount(numbers, minlength=len(model.vocabulary))
    grams = np.arange(len(words), dtype=np.int32).repeat(ways[words])
    entry = by_word[(ways.cumsum()[words] - ways[words].cumsum())[grams] + np.arange(len(grams))]
    order = np.argsort(histories[grams].astype(np.int64) * len(entries) + entry)
    grams = grams[order]
    return Histories(
        np.searchsorted(histories[grams], np.arange(first_of[-1] + 1)).astype(np.int32),
        entry[order].astype(np.int32),
        log_probabilities[grams].astype(np.float32),
        following[grams],
        np.concatenate([[NO_HISTORY], *(longest_history(each.words[:, 1:]) for each in known)]).astype(
            np.int32
        ),
        np.concatenate([[0], *(each.back_offs for each in known)]).astype(np.float32),
        int(longest_history(np.array([[model.vocabulary.index(model.start)]]))[0]),
    )


def _shapes(table: StateTable) -> Shapes:
    """Pack a table's models for the search. Those with the same transitions share their steps."""
    steps: list[Sequence[int]] = []
    log_steps: list[float] = []
    rows_of = {}
    for matrix in table.first_cell:
        values, first = matrix.values, len(steps)
        inner, exits = np.argwhere(values[:-1, :-1] > 0).tolist(), np.flatnonzero(values[1:-1, -1] > 0) + 1
        steps += [*inner, *((state, len(values) - 1) for state in exits.tolist())]
        log_steps += [math.log(values[source, target]) for source, target in steps[first:]]
        rows_of[matrix] = first, first + len(inner), len(steps)
    most = max(map(len, table.states_of.values()))
    models = np.zeros((len(table.hmms), STATES + most), np.uint32)
    for row, (hmm, states) in zip(models, table.states_of.items(), strict=True):
        row[: STATES + len(states)] = len(states), *rows_of[hmm.transitions], *states
    return Shapes(models, np.array(steps, np.uint32), np.array(log_steps))
