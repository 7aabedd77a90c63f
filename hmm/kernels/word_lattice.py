"""From a tree search's word ends to a lattice, and the best path and the posteriors in it.

The search keeps one path into each instance, so its own links are nearly a tree. Here any word may follow
any that ends in the frame where it starts and was heard before its first phone. Each keeps the acoustic
score that it had, and the language model is applied anew.
"""

from typing import Any, NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.compiler.compiling import inlined, kernel
from .histories import Histories, advance
from .tree_pass import BEFORE, FIRST, FRAME, HISTORY, LAST, LEAF, LOW, PAUSE, RIGHT, Tree, Weighting, WordEnds

SOURCE, TARGET, ENTRY, START, END = range(5)
ACOUSTIC, LANGUAGE = range(2)
NO_ENTRY = -1
FIRST_NODE, LAST_NODE = 0, 1


class Arcs(NamedTuple):
    """A lattice's arcs, such that all into a node come before those out of it.

    links: (arcs, 5), each one's SOURCE, TARGET, lexicon ENTRY, and the frames of its START and END. The arcs
    into LAST_NODE have NO_ENTRY. scores: (arcs, 2), the ACOUSTIC one, and the unscaled one of the LANGUAGE.
    """

    links: Array
    scores: Array
    nodes: int


@inlined
def _parts(
    tree: Tree, model: Histories, weighting: Weighting, found: WordEnds, end: Any
) -> tuple[float, float]:
    """Give the score that a word end has gained since its word began, and the acoustic part of that."""
    ends, before = found.ends, found.ends[end, BEFORE]
    is_word = int(ends[end, LEAF] != PAUSE)
    left = weighting.scale * tree.leaving[tree.nodes[ends[before, LEAF], LOW], is_word]
    gained = found.scores[end] - found.scores[before] - left
    if not is_word:
        return gained, gained
    language = advance(model, ends[before, HISTORY], tree.nodes[ends[end, LEAF], LOW])[0]
    return gained, gained - weighting.scale * language - weighting.penalty


@kernel
def best_ends(tree: Tree, model: Histories, weighting: Weighting, found: WordEnds) -> tuple[Array, Array]:
    """List the word ends on the search's best path, from the first on, with their words' acoustic scores."""
    path, end = [0][:0], np.int64(found.best)
    while end > 0:
        path.append(int(end))
        end = np.int64(found.ends[end, BEFORE])
    ordered, acoustic = np.array(path[::-1]), np.empty(len(path))
    for at in range(len(path)):
        acoustic[at] = _parts(tree, model, weighting, found, ordered[at])[1]
    return ordered, acoustic


@kernel
def scores_to_come(
    tree: Tree, model: Histories, weighting: Weighting, found: WordEnds
) -> tuple[Array, Array]:
    """Estimate the best score to come after each frame and right context, and after each word end."""
    ends, final = found.ends, found.ends[found.best, FRAME]
    by_place = np.full((final + 1, tree.junctions[:, RIGHT].max() + 1), -np.inf)
    by_place[final, : 1 if found.is_complete else by_place.shape[1]] = 0
    by_end = np.full(len(ends), -np.inf)
    for end in range(len(ends) - 1, 0, -1):
        leaf, frame = ends[end, LEAF], ends[end, FRAME]
        entry = tree.nodes[leaf, LOW]
        for at in range(tree.nodes[leaf, FIRST], tree.nodes[leaf, LAST] if frame <= final else 0):
            right = tree.junctions[tree.successors[at], RIGHT]
            leaving = weighting.scale * tree.leaving[entry, int(right != PAUSE)]
            by_end[end] = max(by_end[end], leaving + by_place[frame, right])
        if by_end[end] > -np.inf:
            place = ends[ends[end, BEFORE], FRAME], tree.first_context[entry]
            gained = _parts(tree, model, weighting, found, end)[0]
            by_place[place] = max(by_place[place], gained + by_end[end])
    return by_place, by_end


@inlined
def _has_better_twin(found: WordEnds, kept: Array, at: int) -> bool:
    """Tell whether another word end has the same leaf and times, and a higher score, by another history."""
    ends, end = found.ends, kept[at]
    for direction in (-1, 1):
        other = at + direction
        while 0 <= other < len(kept) and ends[kept[other], FRAME] == ends[end, FRAME]:
            twin = kept[other]
            if (
                ends[twin, LEAF] == ends[end, LEAF]
                and ends[ends[twin, BEFORE], FRAME] == ends[ends[end, BEFORE], FRAME]
                and (found.scores[twin], twin) > (found.scores[end], end)
            ):
                return True
            other += direction
    return False


@kernel
def lattice_arcs(
    tree: Tree,
    model: Histories,
    weighting: Weighting,
    found: WordEnds,
    by_place: Array,
    kept: Array,
    floor: float,
    most: int,
) -> Arcs:
    """Make the lattice of the paths through the `kept` word ends that score above the floor.

    It is empty past `most` arcs. by_place: from `scores_to_come`.
    """
    ends = found.ends
    links, scores, count = np.empty((2 * most + 2, 5), np.int32), np.empty((2 * most + 2, 2)), 0
    # A node is a frame, a right context and a history. Those of one frame and context are chained.
    latest, earlier = np.full(by_place.shape, -1, np.int32), np.full(most + 2, -1, np.int32)
    history, forward, nodes = np.zeros(most + 2, np.int32), np.full(most + 2, -np.inf), 2
    latest[0], history[FIRST_NODE], forward[FIRST_NODE] = FIRST_NODE, ends[0, HISTORY], 0.0
    for number, end in enumerate(kept):
        if _has_better_twin(found, kept, number):
            continue
        leaf, frame, start = ends[end, LEAF], ends[end, FRAME], ends[ends[end, BEFORE], FRAME]
        entry, acoustic = tree.nodes[leaf, LOW], _parts(tree, model, weighting, found, end)[1]
        source = latest[start, tree.first_context[entry]]
        while source >= 0:
            language, after = 0.0, np.int64(history[source])
            if leaf != PAUSE:
                language, after = advance(model, after, entry)
            reached = forward[source] + acoustic + weighting.penalty * (leaf != PAUSE)
            for at in range(tree.nodes[leaf, FIRST], tree.nodes[leaf, LAST]):
                right = tree.junctions[tree.successors[at], RIGHT]
                whole = language + tree.leaving[entry, int(right != PAUSE)]
                if not reached + weighting.scale * whole + by_place[frame, right] > floor:
                    continue
                if count == most:
                    return Arcs(links[:0], scores[:0], 0)
                target = latest[frame, right]
                while target >= 0 and history[target] != after:
                    target = earlier[target]
                if target < 0:
                    target, nodes = nodes, nodes + 1
                    earlier[target], history[target], latest[frame, right] = (
                        latest[frame, right],
                        after,
                        target,
                    )
                forward[target] = max(forward[target], reached + weighting.scale * whole)
                _write(links, scores, count, (source, target, entry, start, frame), acoustic, whole)
                count += 1
            source = earlier[source]
    final = len(latest) - 1
    for source in latest[final]:
        while source >= 0:
            closing = advance(model, history[source], len(tree.leaving) - 1)[0] if found.is_complete else 0.0
            _write(links, scores, count, (source, LAST_NODE, NO_ENTRY, final, final), 0.0, closing)
            source, count = earlier[source], count + 1
    return Arcs(links[:count], scores[:count], nodes)


@inlined
def _write(links: Array, scores: Array, at: int, link: Any, acoustic: float, language: float) -> None:
    links[at, SOURCE], links[at, TARGET], links[at, ENTRY], links[at, START], links[at, END] = link
    scores[at, ACOUSTIC], scores[at, LANGUAGE] = acoustic, language


@kernel
def best_arcs(arcs: Arcs, weights: Array) -> tuple[Array, Array]:
    """Find the arcs of the best path under their weights (arcs,), and the best score up to each node."""
    forward, arriving = np.full(arcs.nodes, -np.inf), np.full(arcs.nodes, -1)
    forward[FIRST_NODE] = 0
    for arc in range(len(weights)):
        score, target = forward[arcs.links[arc, SOURCE]] + weights[arc], arcs.links[arc, TARGET]
        if score > forward[target]:
            forward[target], arriving[target] = score, arc
    path, arc = [0][:0], arriving[LAST_NODE]
    while arc >= 0:
        path.append(arc)
        arc = arriving[arcs.links[arc, SOURCE]]
    return np.array(path[::-1]), forward


@kernel
def arc_posteriors(arcs: Arcs, weights: Array) -> Array:
    """Give the share (arcs,) of all paths' probability that passes through each arc, by forward-backward."""
    forward, backward = np.full(arcs.nodes, -np.inf), np.full(arcs.nodes, -np.inf)
    forward[FIRST_NODE] = backward[LAST_NODE] = 0
    sources, targets = arcs.links[:, SOURCE], arcs.links[:, TARGET]
    for arc in range(len(weights)):
        forward[targets[arc]] = np.logaddexp(forward[targets[arc]], forward[sources[arc]] + weights[arc])
    shares = np.empty(len(weights))
    for arc in range(len(weights) - 1, -1, -1):
        onward = backward[targets[arc]] + weights[arc]
        backward[sources[arc]] = np.logaddexp(backward[sources[arc]], onward)
        shares[arc] = np.exp(forward[sources[arc]] + onward - forward[LAST_NODE])
    return shares
