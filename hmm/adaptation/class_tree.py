"""Regression class trees, in which similar Gaussians share a transform where data is short (Gales, 1996)."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from ...base.arrays import Array

SHARE_OF_VARIANCE = 0.2
LEAST_GAIN = 1e-5
MOST_PASSES = 500
# A node is split only if it has so many Gaussians for each column, as a transform needs enough of them.
GAUSSIANS_PER_COLUMN = 3


@dataclass
class ClassTree:
    """A regression class tree, which says which Gaussians share a transform when data is short.

    Nodes count from 1, the root. A node has children, or else base classes, which count from 0.
    """

    children: dict[int, list[int]] = field(default_factory=dict)
    classes: dict[int, list[int]] = field(default_factory=dict)

    def classes_under(self, node: int) -> list[int]:
        """List the base classes at a node and below it."""
        nodes = [node]
        for below in nodes:
            nodes += self.children.get(below, [])
        return [number for below in nodes for number in self.classes.get(below, [])]

    def sharing(self, enough: Callable[[list[int]], bool]) -> Iterator[tuple[list[int], list[int]]]:
        """Choose the deepest nodes that have enough data for a transform.

        Yields for each transform the classes that it is estimated from, and the classes that use it.
        """
        found, waiting = [], [1] if enough(self.classes_under(1)) else []
        while waiting:
            children = self.children.get(node := waiting.pop(), [])
            able = [child for child in children if enough(self.classes_under(child))]
            users = [
                number for child in children if child not in able for number in self.classes_under(child)
            ]
            if users := users or self.classes.get(node, []):
                found.append((self.classes_under(node), users))
            waiting += able
        return reversed(found)


def grow_class_tree(
    means: Array, variances: Array, frames: Array, most: int, apart: Sequence[int] = ()
) -> tuple[ClassTree, list[Array]]:
    """Build a tree with up to `most` base classes, by splitting the centroids of Gaussians' means.

    means, variances: (gaussians, width). frames: (gaussians,), their occupancies. apart: Gaussians that the
    first split sets aside, such as silence's. Returns the tree, and each base class's Gaussians.
    """
    tree, members = ClassTree(), {1: np.arange(len(means))}

    def split(node: int, second: Array) -> None:
        rows, first_child = members.pop(node), 2 * len(tree.children) + 2
        tree.children[node] = [first_child, first_child + 1]
        members[first_child], members[first_child + 1] = rows[~second], rows[second]

    def spread(node: int) -> float:
        own, weights = means[members[node]], frames[members[node]]
        return float(weights @ np.linalg.norm(own - _centre(own, weights), axis=1))

    if 0 < len(apart) < len(means) and most > 1:
        split(1, ~np.isin(members[1], apart))
    settled = set()
    while len(members) < most:
        large = [n for n, rows in members.items() if len(rows) > GAUSSIANS_PER_COLUMN * means.shape[1]]
        if not (large := [node for node in large if node not in settled]):
            break
        rows = members[node := max(large, key=spread)]
        second = _halves(means[rows], variances[rows], frames[rows])
        if second.any() and not second.all():
            split(node, second)
        settled.add(node)
    tree.classes = {node: [number] for number, node in enumerate(members)}
    return tree, list(members.values())


def _centre(vectors: Array, weights: Array) -> Array:
    return weights @ vectors / max(weights.sum(), 1e-30)


def _halves(means: Array, variances: Array, frames: Array) -> Array:
    """(rows,): whether each belongs to the second."""
    centre = _centre(means, frames)
    shift = SHARE_OF_VARIANCE * _centre(variances + (means - centre) ** 2, frames)
    centres, costs = [centre + shift, centre - shift], [np.inf]
    for _ in range(MOST_PASSES):
        distances = np.array([np.linalg.norm(means - own, axis=1) for own in centres])
        second = distances[1] <= distances[0]
        if len(costs) > 2 and costs[-2] - costs[-1] < LEAST_GAIN:
            break
        costs.append(float(_centre(distances.min(axis=0), frames)))
        centres = [_centre(means[half], frames[half]) for half in (~second, second)]
    return second
