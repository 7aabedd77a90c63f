"""Tying the states of triphones by decision trees (Young, Odell and Woodland, 1994).

A tree asks about a model's name, so it also finds states for triphones that training never saw.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import translate
from typing import Any, NamedTuple

import numpy as np

from ...base.arrays import Array
from ..model.parameters import Hmm, ModelSet, State
from ..model.triphones import copy_of, split_contexts
from .clustering import merges, pooled_columns

LEAST_VARIANCE = 1e-30


class Question:
    """A phonetic question about a model's name, as patterns such as n-* or *+m. ? is any one character."""

    def __init__(self, name: str, patterns: Iterable[str]) -> None:
        self.name, self.patterns = name, tuple(patterns)
        # Nearly all patterns are a beginning or an ending, which is quick to test.
        self._beginnings = tuple(p[:-1] for p in self.patterns if re.fullmatch(r"[^*?]+\*", p))
        self._endings = tuple(p[1:] for p in self.patterns if re.fullmatch(r"\*[^*?]+", p))
        others = [p for p in self.patterns if not re.fullmatch(r"[^*?]+\*|\*[^*?]+", p)]
        self._others = (
            re.compile("|".join(translate(p.replace("[", "[[]")) for p in others)) if others else None
        )

    def holds(self, name: str) -> bool:
        """Tell whether a model's name matches any of the patterns."""
        if name.startswith(self._beginnings) or name.endswith(self._endings):
            return True
        return bool(self._others and self._others.match(name))


@dataclass(eq=False)
class Node:
    """A node of a decision tree: a leaf with a state, or a question with two children.

    rank: how many splits came before its own. members: the indices of the states that reach it.
    """

    question: Question | None = None
    no: Any = None
    yes: Any = None
    rank: int = 0
    state: Any = None
    members: Array = field(default_factory=lambda: np.empty(0, int))

    def state_for(self, name: str) -> State:
        """Follow the questions down to the leaf for a model's name, and give its state."""
        node = self
        while node.question:
            node = node.yes if node.question.holds(name) else node.no
        return node.state

    def walk(self) -> Iterator["Node"]:
        """Yield each node before its children, and the yes side before the no side."""
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += [node.no, node.yes] if node.question else []

    def leaves(self) -> list["Node"]:
        """List the leaves under this node."""
        return [node for node in self.walk() if not node.question]


# By the centre phone and the state's place in its model, from 0.
Trees = dict[tuple[str, int], Node]


class Limits(NamedTuple):
    """When a tree stops growing: a split must gain so much log likelihood, and leave each side so many
    frames.
    """

    gain: float = 350.0
    occupancy: float = 100.0


def grow_tree(
    moments: Array,
    answers: Array,
    questions: Sequence[Question],
    limits: Limits,
    merge: bool = True,
) -> tuple[Node, list[Array]]:
    """Grow a decision tree over one state of a phone in its contexts.

    moments: (contexts, 2 * width + 1), the sums of [x * x, x, 1]. answers: (questions, contexts).
    merge: join the leaves whose joining loses less than a split must gain.
    Returns the root, whose leaves have no states yet, and each cluster's members.
    """
    root = Node(members=np.arange(len(moments)))
    best = {root: _best_split(moments, answers, limits.occupancy)}
    while best[node := max(root.leaves(), key=lambda leaf: best[leaf][0])][0] > max(limits.gain, 0):
        question = best[node][1]
        says_yes = answers[question, node.members]
        node.question, node.rank = questions[question], len(best) // 2
        node.no, node.yes = Node(members=node.members[~says_yes]), Node(members=node.members[says_yes])
        for child in (node.no, node.yes):
            best[child] = _best_split(moments[child.members], answers[:, child.members], limits.occupancy)

    clusters = [[leaf] for leaf in root.leaves()]
    totals = np.array([moments[leaf.members].sum(axis=0) for leaf in root.leaves()])
    at = 0
    while merge and at < len(clusters) - 1:
        own, others = totals[at], totals[at + 1 :]
        losses = _likelihood(own) + _likelihood(others) - _likelihood(own + others)
        if losses.min() < limits.gain:
            other = at + 1 + int(losses.argmin())
            clusters[at] += clusters.pop(other)
            totals[at] += totals[other]
            totals = np.delete(totals, other, axis=0)
        at += 1
    members = [np.concatenate([leaf.members for leaf in leaves]) for leaves in clusters]
    for leaves, shared in zip(clusters, members, strict=True):
        for leaf in leaves:
            leaf.members = shared
    return root, members


def moments_of(states: Sequence[State], occupancy: Array) -> Array:
    """Give the sums of [x * x, x, 1] that states' single Gaussians stand for, as (states, 2 * width + 1)."""
    means, variances = pooled_columns(states)
    return occupancy[:, None] * np.column_stack([variances + means**2, means, np.ones(len(states))])


def _gaussian(moments: Array) -> tuple[Array, Array]:
    squares, means = np.split(moments[..., :-1] / np.maximum(moments[..., -1:], 1e-30), 2, axis=-1)
    return means, np.maximum(squares - means**2, LEAST_VARIANCE)


def _likelihood(moments: Array) -> Array:
    """Of the frames under the one Gaussian that fits them best."""
    return -0.5 * moments[..., -1] * (1 + np.log(2 * np.pi * _gaussian(moments)[1])).sum(axis=-1)


def _best_split(moments: Array, answers: Array, least: float) -> tuple[float, int]:
    """The gain, and the first question that has it."""
    yes, whole = answers @ moments, moments.sum(axis=0)
    no = ~answers @ moments
    allowed = np.flatnonzero(np.minimum(yes[:, -1], no[:, -1]) >= max(least, 1e-9))
    if not len(allowed):
        return 0.0, 0
    gains = _likelihood(yes[allowed]) + _likelihood(no[allowed]) - _likelihood(whole)
    # Many questions part the members alike, and rounding must not choose among them.
    first = int(np.argmax(gains >= gains.max() - 1e-6))
    return float(gains[first]), int(allowed[first])


def state_of(moments: Array, like: State, floors: Mapping[int, Array]) -> State:
    """Copy the state `like`, with the mean and variance that some sums of [x * x, x, 1] give."""
    pooled = copy_of(like)
    if moments[-1] > 0:
        edges = np.cumsum([len(mixture.gaussians[0].mean.values) for mixture in pooled.mixtures])[:-1]
        means, variances = (np.split(part, edges) for part in _gaussian(moments))
        for stream, mixture in enumerate(pooled.mixtures):
            gaussian = mixture.gaussians[0] = copy_of(mixture.gaussians[0])
            gaussian.mean, gaussian.variance = copy_of(gaussian.mean), copy_of(gaussian.variance)
            gaussian.mean.values = means[stream]
            gaussian.variance.values = np.maximum(variances[stream], floors.get(stream, 0.0))
    return pooled


def add_unseen(models: ModelSet, trees: Trees, names: Iterable[str]) -> None:
    """Gives each name that has no model one from the trees. Names with the same states share a model.

    A KeyError names a centre phone that has no model or no tree.
    """
    examples = {split_contexts(name)[1]: hmm for name, hmm in reversed(models.models.items())}
    alike = {(hmm.transitions, *hmm.states): hmm for hmm in models.hmms()}
    for name in names:
        if name not in models.models:
            phone = split_contexts(name)[1]
            transitions, places = examples[phone].transitions, range(len(examples[phone].states))
            states = [trees[phone, place].state_for(name) for place in places]
            models.models[name] = alike.setdefault((transitions, *states), Hmm(name, states, transitions))


def questions_from(monophones: ModelSet) -> list[Question]:
    """Make up phonetic questions: about each phone, and each class that forms as similar phones merge.

    A left neighbour is judged by its last state, and a right one by its first.
    """
    phones, questions = list(monophones.models), []
    for side, place, pattern in (("left", -1, "{}-*"), ("right", 0, "*+{}")):
        classes = [[at] for at in range(len(phones))]
        classes += merges([hmm.states[place] for hmm in monophones.models.values()])
        for members in classes:
            names = [phones[at] for at in sorted(members)]
            questions.append(Question(f"{side} {' '.join(names)}", map(pattern.format, names)))
    return questions
