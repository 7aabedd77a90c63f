"""A lexicon as a tree of HMMs, in which words share their first models.

With triphones, a word's first model depends on the word before it, and its last on the word after. So the
tree has a root for each model that the left contexts call for, and each word has a leaf for each model that
the right contexts call for. A junction between two words is the pair of the phones that meet there.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ..kernels.tree_pass import PAUSE, Tree
from ..model.state_table import StateTable
from ..model.tying import NO_CONTEXT, Tying
from .graph import Pronunciation

# Without triphones, all words make the same context.
ANY_WORD = 1


class Entry(NamedTuple):
    """One pronunciation of a word. number: the word's in the language model."""

    word: str
    number: int
    pronunciation: Pronunciation


class _Spelled(NamedTuple):
    """An entry in models.

    first, last: the contexts that it makes for its neighbours. inner: the models on the way to its leaves.
    heads: the first model by left context; none if it has only one phone. tails: see `_Speller.tails`.
    """

    first: int
    heads: tuple[int, ...]
    inner: tuple[int, ...]
    last: int
    tails: int
    entry: Entry


class _Speller:
    """Looks up entries' models, by their numbers in the state table.

    contexts: those that words can make, from PAUSE on. tails: each is the last model, by the left context
    (or one row for all) and by the right context.
    """

    def __init__(self, table: StateTable, tying: Tying | None) -> None:
        self.tying, self._number = tying, {name: table.hmms[hmm] for name, hmm in table.models.models.items()}
        self.contexts = range(len(tying.phones) if tying else ANY_WORD + 1)
        self.tails: list[Array] = []
        self._head, self._tail = cache(self._heads), cache(self._tails)
        if tying:
            self._models = np.array([self._number[name] for name in tying.names], np.int32)[tying.models]
            self._across = [tying.across(phone) for phone in self.contexts]

    def spelled(self, entry: Entry) -> _Spelled:
        names = entry.pronunciation.models
        if not self.tying:
            *before, last = (self._number[name] for name in names)
            heads = tuple(before[:1] * len(self.contexts))
            return _Spelled(ANY_WORD, heads, tuple(before[1:]), ANY_WORD, self._tail(NO_CONTEXT, last), entry)
        phones = [self.tying.number[name] for name in names]
        inner = tuple(map(self._models.item, zip(phones, phones[1:], phones[2:], strict=False)))
        heads, left = (self._head(*phones[:2]), phones[-2]) if phones[1:] else ((), NO_CONTEXT)
        return _Spelled(phones[0], heads, inner, phones[-1], self._tail(left, phones[-1]), entry)

    def _heads(self, phone: int, right: int) -> tuple[int, ...]:
        return tuple(self._models[self._across, phone, right].tolist())

    def _tails(self, left: int, phone: int) -> int:
        if not self.tying:
            self.tails.append(np.full((1, len(self.contexts)), phone))
        else:
            self.tails.append(self._models[[left] if left else self._across, phone][:, self._across])
        return len(self.tails) - 1


class _Builder:
    """Gathers the tree's nodes and their successors. heads: by junction, the nodes that it leads to."""

    def __init__(self, speller: _Speller, spelled: Sequence[_Spelled], pause: int) -> None:
        self.speller, self.spelled, self.count = speller, spelled, len(speller.contexts)
        self.successors: list[int] = []
        self.heads: dict[int, list[int]] = defaultdict(list)
        self._leaves_of = cache(self._leaf_rows)
        self.nodes: list[int] = []
        self._node(pause, len(spelled), len(spelled) + 1, self.listed(list(speller.contexts)), is_leaf=True)
        for left in speller.contexts:
            self.heads[left * self.count + PAUSE].append(PAUSE)

    def listed(self, successors: list[int]) -> tuple[int, int]:
        """Add a list of successors, and give its first place and the one after its last."""
        self.successors += successors
        return len(self.successors) - len(successors), len(self.successors)

    def _node(
        self, model: int, low: int, high: int, successors: tuple[int, int], is_leaf: bool = False
    ) -> int:
        self.nodes += model, low, high, *successors, is_leaf
        return len(self.nodes) // 6 - 1

    def _leaf_rows(
        self, tails: int, last: int, models: tuple[int, ...] | None
    ) -> list[tuple[int, tuple[int, int]]]:
        """Give the model and the junctions of each leaf, which all words with the same ending share."""
        rights = defaultdict(list)
        for right, model in enumerate(models or self.speller.tails[tails][0].tolist()):
            rights[model].append(last * self.count + right)
        return [(model, self.listed(junctions)) for model, junctions in rights.items()]

    def _leaves(self, at: int, models: tuple[int, ...] | None = None) -> list[int]:
        rows = self._leaves_of(self.spelled[at].tails, self.spelled[at].last, models)
        return [self._node(model, at, at + 1, junctions, is_leaf=True) for model, junctions in rows]

    def _children(self, entries: list[int], depth: int) -> tuple[int, int]:
        """Make all nodes under one that these entries share, after so many of their inner models."""
        children = []
        for model, group in groupby(entries, lambda at: self.spelled[at].inner[depth : depth + 1]):
            if model:
                under = list(group)
                children.append(
                    self._node(model[0], under[0], under[-1] + 1, self._children(under, depth + 1))
                )
            else:
                children += [leaf for at in group for leaf in self._leaves(at)]
        return self.listed(children)

    def add_roots(self) -> None:
        """Make every entry's nodes, and let the junctions lead to their roots."""
        for (first, heads), group in groupby(range(len(self.spelled)), lambda at: self.spelled[at][:2]):
            entries = list(group)
            if heads:
                children = self._children(entries, 0)
                roots = {
                    m: self._node(m, entries[0], entries[-1] + 1, children) for m in dict.fromkeys(heads)
                }
                for left, model in enumerate(heads):
                    self.heads[left * self.count + first].append(roots[model])
                continue
            for at in entries:
                rows, leaves = self.speller.tails[self.spelled[at].tails].tolist(), cache(self._leaves)
                for left in self.speller.contexts:
                    self.heads[left * self.count + first] += leaves(at, tuple(rows[left % len(rows)]))


def lexical_tree(
    entries: Sequence[Entry], pause: Entry, table: StateTable, tying: Tying | None
) -> tuple[Tree, list[Entry]]:
    """Build the tree of some entries. Also gives them in the tree's order, with the pause as the last.

    The tree's `unigrams` and `leaving` are zero, for the language model to fill in.
    """
    speller = _Speller(table, tying)
    spelled = sorted(map(speller.spelled, entries), key=lambda each: each[:3])
    builder = _Builder(speller, spelled, table.hmms[table.models.models[pause.pronunciation.models[0]]])
    builder.add_roots()
    junctions = [(*builder.listed(builder.heads[at]), at % builder.count) for at in range(builder.count**2)]
    nodes = np.array(builder.nodes, np.int32).reshape(-1, 6)
    tree = Tree(
        nodes,
        np.zeros(len(nodes), np.float32),
        np.array(builder.successors, np.int32),
        np.array(junctions, np.int32),
        np.array([*(each.first for each in spelled), PAUSE], np.int32),
        np.zeros((len(spelled) + 1, 2)),
    )
    return tree, [*(each.entry for each in spelled), pause]
