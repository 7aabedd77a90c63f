"""Word graphs put into the shape that both the search and HTK need."""

from collections import defaultdict
from collections.abc import Iterable

from ...base.errors import AvfuseError
from ...hmm.model.parameters import distinct, numbered
from ...hmm.search.graph import Link, WordGraph


def tidied(graph: WordGraph, origin: object) -> WordGraph:
    """Remove a graph's dead ends and wordless cycles, and number its junctions in reading order.

    Its sentences and their weights stay the same. origin: the file's name, for messages.
    """
    graph = _without_wordless_cycles(_without_dead_ends(graph, origin), origin).simplified()
    number = numbered(reversed(_finishing_order([graph.start], _followers(graph.links))))
    links = distinct(Link(number[a], number[b], word, weight) for a, b, word, weight in graph.links)
    return WordGraph(tuple(links), number[graph.start], number[graph.end])


def _without_dead_ends(graph: WordGraph, origin: object) -> WordGraph:
    useful = set(_finishing_order([graph.start], _followers(graph.links)))
    useful &= set(_finishing_order([graph.end], _followers(graph.links, backwards=True)))
    if not useful:
        raise AvfuseError(f"{origin}: no path leads from the network's start to its end.\nAdd the links.")
    links = tuple(link for link in graph.links if link.source in useful and link.target in useful)
    return WordGraph(links, graph.start, graph.end)


def _without_wordless_cycles(graph: WordGraph, origin: object) -> WordGraph:
    """Junctions that reach each other without a word become one (Kosaraju's components)."""
    wordless = [link for link in graph.links if link.word is None]
    leaders = _followers(wordless, backwards=True)
    merged: dict[int, int] = {}
    seen: set[int] = set()
    for root in reversed(_finishing_order([link.source for link in wordless], _followers(wordless))):
        if seen.issuperset(leaders[root]):
            seen.add(root)
        else:
            merged.update(dict.fromkeys(_finishing_order([root], leaders, seen), root))
    if all(junction == root for junction, root in merged.items()) and all(
        k.source != k.target for k in wordless
    ):
        return graph

    links = []
    for link in graph.links:
        source, target = merged.get(link.source, link.source), merged.get(link.target, link.target)
        if link.word is not None or source != target:
            links.append(link._replace(source=source, target=target))
        elif link.weight > 0 or (link.weight < 0 and link.source != link.target):
            raise AvfuseError(
                f"{origin}: the network has a weighted loop without a word.\nPut a word into every loop."
            )
    return WordGraph(tuple(links), merged.get(graph.start, graph.start), merged.get(graph.end, graph.end))


def _followers(links: Iterable[Link], *, backwards: bool = False) -> dict[int, list[int]]:
    followers = defaultdict(list)
    for link in links:
        source, target = (link.target, link.source) if backwards else (link.source, link.target)
        followers[source].append(target)
    return followers


def _finishing_order(
    roots: list[int], followers: dict[int, list[int]], seen: set[int] | None = None
) -> list[int]:
    """Depth first, each junction after all that it leads to."""
    seen = set() if seen is None else seen
    order = []
    stack = [(0, iter(roots))]
    while stack:
        for junction in stack[-1][1]:
            if junction not in seen:
                seen.add(junction)
                stack.append((junction, iter(followers[junction])))
                break
        else:
            order.append(stack.pop()[0])
    return order[:-1]
