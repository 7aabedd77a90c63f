"""A word graph spelled out in models: as the lexicon names them, or by each phone's neighbours."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

from ..model.parameters import Hmm
from ..model.tying import ACROSS, Tying
from .graph import Lexicon, Link, Pronunciation, WordGraph

# (a junction of the word graph, 1, 0), or (the one that a word ends in, 0, serial) inside that word.
# With contexts, a junction of the graph has a copy (junction, 1, serial) for each pair of them.
Junction = tuple[int, int, int]
NO_CONTEXT = ""


class ModelInstance(NamedTuple):
    """One use of a model: number `position` in a pronunciation of `word`."""

    hmm: Hmm
    word: str
    pronunciation: Pronunciation
    position: int

    @property
    def is_last(self) -> bool:
        """Whether this model ends its word."""
        return self.position == len(self.pronunciation.models) - 1


# A model, or without one a plain link: its source and target, the weights of entering and of leaving it, and
# the model. A word's link is paid on entering it, and its pronunciation on leaving.
Edge = tuple[Junction, Junction, float, float, ModelInstance | None]


def _plain(source: Junction, target: Junction, weight: float = 0.0) -> Edge:
    return source, target, weight, 0.0, None


class Contexts(NamedTuple):
    """The rule by which a phone's model depends on its neighbours, also across words.

    name: the model of (left, phone, right), where a context is empty at the utterance's ends.

    skipped: phones that are their own model and no context, such as a short pause.
    across: stands before a context that belongs to another word.
    """

    name: Callable[[str, str, str], str]
    skipped: Collection[str] = ()
    across: str = ""


def contexts_of(tying: Tying | None) -> Contexts | None:
    """Give the rule of contexts that a tying of triphones makes, if there is one."""
    return Contexts(tying.name, across=ACROSS) if tying else None


def ends_of(graph: WordGraph, contexts: Contexts | None) -> tuple[Junction, Junction]:
    """Give the start and end junctions of a spelled graph. With contexts the end is a junction of its own."""
    return (graph.start, 1, 0), (graph.end, 2 if contexts else 1, 0)


def spell_out(graph: WordGraph, lexicon: Lexicon, models: Mapping[str, Hmm]) -> list[Edge]:
    """Replace each word of a graph with a chain of models for each of its pronunciations."""
    speller = _Speller(models)
    for link in graph.links:
        source, target = (link.source, 1, 0), (link.target, 1, 0)
        if link.word is None:
            speller.edges.append(_plain(source, target, link.weight))
            continue
        for form in lexicon[link.word]:
            speller.chain(link, form, source, target, form.models)
    return speller.edges


def spell_across_words(
    graph: WordGraph, lexicon: Lexicon, models: Mapping[str, Hmm], contexts: Contexts
) -> list[Edge]:
    """Replace each word of a graph with chains of models that depend on the neighbouring phones.

    A word's first and last phones have a copy for each model that their neighbours call for.
    """
    return _ContextSpeller(graph, lexicon, models, contexts).edges


_NO_WORD = [Pronunciation((), "")]


def _forms(link: Link, lexicon: Lexicon) -> Sequence[Pronunciation]:
    return _NO_WORD if link.word is None else lexicon[link.word]


class _Speller:
    def __init__(self, models: Mapping[str, Hmm]) -> None:
        self.models, self.serials = models, count(1)
        self.edges: list[Edge] = []

    def inner(self, link: Link) -> Junction:
        return link.target, 0, next(self.serials)

    def chain(
        self,
        link: Link,
        form: Pronunciation,
        here: Junction,
        end: Junction,
        names: Sequence[str],
        first: int = 0,
    ) -> None:
        """The models of a pronunciation from position `first` on."""
        if not form.models:
            self.edges.append(_plain(here, end, link.weight + form.weight))
        final, last, word = first + len(names) - 1, len(form.models) - 1, link.word or ""
        for position, name in enumerate(names, start=first):
            there = end if position == final else self.inner(link)
            entering, leaving = (
                link.weight if position == 0 else 0.0,
                form.weight if position == last else 0.0,
            )
            instance = ModelInstance(self.models[name], word, form, position)
            self.edges.append((here, there, entering, leaving, instance))
            here = there


class _ContextSpeller(_Speller):
    def __init__(
        self, graph: WordGraph, lexicon: Lexicon, models: Mapping[str, Hmm], contexts: Contexts
    ) -> None:
        super().__init__(models)
        self.contexts = contexts
        self._pairs: dict[tuple[str, str], int] = defaultdict(lambda: next(self.serials))
        ways = [
            (link, form, [at for at, phone in enumerate(form.models) if phone not in contexts.skipped])
            for link in graph.links
            for form in _forms(link, lexicon)
        ]
        self.lefts = _spread(
            graph.start, [(k.source, k.target, f.models[at[-1]] if at else None) for k, f, at in ways]
        )
        self.rights = _spread(
            graph.end, [(k.target, k.source, f.models[at[0]] if at else None) for k, f, at in ways]
        )
        start, end = ends_of(graph, contexts)
        for right in self.rights[graph.start]:
            self.edges.append(_plain(start, self._between(graph.start, NO_CONTEXT, right)))
        for link, form, places in ways:
            if places:
                self._word(link, form, places)
                continue
            for pair in (
                (left, right) for left in self.lefts[link.source] for right in self.rights[link.target]
            ):
                self.chain(
                    link,
                    form,
                    self._between(link.source, *pair),
                    self._between(link.target, *pair),
                    form.models,
                )
        for left in self.lefts[graph.end]:
            self.edges.append(_plain(self._between(graph.end, left, NO_CONTEXT), end))

    def _between(self, junction: int, left: str, right: str) -> Junction:
        return junction, 1, self._pairs[left, right]

    def _word(self, link: Link, form: Pronunciation, places: list[int]) -> None:
        """places: those of the phones that count as contexts."""
        phones = [form.models[at] for at in places]
        lefts, rights, last = self.lefts[link.source], self.rights[link.target], places[-1]
        across = self.contexts.across

        def names(left: str, right: str, begin: int, end: int) -> list[str]:
            spelled, around = list(form.models), [across + left, *phones, across + right]
            for index, at in enumerate(places):
                if begin <= at < end:
                    spelled[at] = self.contexts.name(*around[index : index + 3])
            return spelled[begin:end]

        def head(alike: list[str]) -> Junction:
            return self._joined(link, [self._between(link.source, left, phones[0]) for left in alike], True)

        def tails(here: Junction, left: str, begin: int) -> None:
            for alike in _groups(rights, lambda right: self.models[names(left, right, last, last + 1)[0]]):
                end = self._joined(link, [self._between(link.target, phones[-1], r) for r in alike], False)
                self.chain(link, form, here, end, names(left, alike[0], begin, len(form.models)), begin)

        if len(places) == 1:
            for alike in _groups(
                lefts, lambda left: (*(self.models[names(left, r, last, last + 1)[0]] for r in rights),)
            ):
                tails(head(alike), alike[0], 0)
            return
        body, here = places[0] + 1, self.inner(link)
        for alike in _groups(lefts, lambda left: self.models[names(left, "", places[0], body)[0]]):
            self.chain(link, form, head(alike), here, names(alike[0], "", 0, body))
        if body < last:
            start, here = here, self.inner(link)
            self.chain(link, form, start, here, names("", "", body, last), body)
        tails(here, "", last)

    def _joined(self, link: Link, junctions: list[Junction], leads_in: bool) -> Junction:
        """One junction that stands for several, which lead into it or follow it."""
        if len(junctions) == 1:
            return junctions[0]
        joint = self.inner(link)
        self.edges += [_plain(other, joint) if leads_in else _plain(joint, other) for other in junctions]
        return joint


def _spread(origin: int, steps: Iterable[tuple[int, int, str | None]]) -> dict[int, list[str]]:
    """The contexts that reach each junction. A step brings its phone, or passes on what its source has."""
    found: dict[int, set[str]] = defaultdict(set, {origin: {NO_CONTEXT}})
    passing = defaultdict(list)
    for source, target, phone in steps:
        if phone is None:
            passing[source].append(target)
        else:
            found[target].add(phone)
    waiting = list(found)
    while waiting:
        source = waiting.pop()
        for target in passing[source]:
            if not found[source] <= found[target]:
                found[target] |= found[source]
                waiting.append(target)
    return defaultdict(list, {junction: sorted(phones) for junction, phones in found.items()})


def _groups(items: Iterable[str], key: Callable[[str], Hashable]) -> list[list[str]]:
    groups: dict[Any, list[str]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())
