"""Small seeded model sets, and their definitions by brute force."""

import math

import numpy as np
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from avfuse.hmm.model.parameters import Gaussian, Hmm, Mixture, ModelSet, Parameter, State
from avfuse.hmm.model.topology import left_to_right
from avfuse.hmm.search.graph import Link, Pronunciation, WordGraph, transcript, whole_words, word_loop

WIDTHS = (2, 3)
ERGODIC = [[0, 0.7, 0.3, 0], [0, 0.5, 0.3, 0.2], [0, 0.25, 0.35, 0.4], [0, 0, 0, 0]]
TEE = [[0, 0.6, 0.4], [0, 0.3, 0.7], [0, 0, 0]]
LEXICON = whole_words("abt") | {
    "either": [Pronunciation(("a", "t"), "either", -0.5), Pronunciation(("t", "b"), "either", -1.0)]
}
GRAPHS = {
    "chain": transcript("ab"),
    "repeated": transcript("aa"),
    "tees": transcript("ttatt"),
    "loop": word_loop("ab").weighted(penalty=-1.5),
    "pauses": transcript("a").with_optional("b"),
    "pronunciations": word_loop(["either"]),
    "wordless links": WordGraph(
        (Link(0, 1, None, -0.2), Link(1, 2, "b"), Link(2, 0, None, -0.7), Link(2, 3, "t"), Link(0, 3, "a")),
        0,
        3,
    ),
}


def random_mixture(random, width, size, spread=1.0):
    gaussians = [
        Gaussian(Parameter(random.normal(0, spread, width)), Parameter(random.uniform(0.5, 2, width)))
        for _ in range(size)
    ]
    return Mixture(random.dirichlet(np.full(size, 5.0)), gaussians)


def random_models(seed=0, sizes=(1, 2, 3), spread=1.0):
    """a goes left to right, b in any order, and t can be skipped."""
    random = np.random.default_rng(seed)

    def state():
        return State([random_mixture(random, width, random.choice(sizes), spread) for width in WIDTHS])

    matrices = {"a": left_to_right(2), "b": np.array(ERGODIC), "t": np.array(TEE)}
    return ModelSet(
        WIDTHS,
        {
            name: Hmm(name, [state() for _ in matrix[2:]], Parameter(matrix))
            for name, matrix in matrices.items()
        },
    )


def random_streams(frames, seed=1, spread=1.0):
    random = np.random.default_rng(seed)
    return [random.normal(0, spread, (frames, width)).astype(np.float32) for width in WIDTHS]


def component_scores(mixture, frames):
    """(components, frames): the log of each one's weight times its density."""
    return np.log(mixture.weights)[:, None] + [
        np.atleast_1d(multivariate_normal(part.mean.values, np.diag(part.variance.values)).logpdf(frames))
        for part in mixture.gaussians
    ]


def exact_scores(models, streams):
    """(streams, frames, states)"""
    return np.array(
        [
            [logsumexp(component_scores(state.mixtures[s], frames), axis=0) for state in models.states()]
            for s, frames in enumerate(streams)
        ]
    ).transpose(0, 2, 1)


def every_path(graph, models, frames):
    """Each path's words, its state in each frame, its (model, from, to) steps and their log probability."""

    def from_junction(junction, left):
        if junction == graph.end and left == 0:
            yield (), (), (), 0.0
        for link in (link for link in graph.links if link.source == junction):
            for way in LEXICON[link.word] if link.word else [Pronunciation((), "")]:
                for words, states, steps, weight in within(way.models, 0, link.target, left):
                    said = (link.word, *words) if link.word else words
                    yield said, states, steps, weight + link.weight + way.weight

    def within(names, row, target, left):
        if not names:
            yield from from_junction(target, left)
            return
        hmm = models.models[names[0]]
        for column in np.flatnonzero(hmm.transitions.values[row]).tolist():
            if column > len(hmm.states):
                emitted, rests = (), within(names[1:], 0, target, left)
            else:
                emitted = (hmm.states[column - 1],)
                rests = within(names, column, target, left - 1) if left else ()
            cost = math.log(hmm.transitions.values[row, column])
            for words, states, steps, weight in rests:
                yield words, emitted + states, ((hmm, row, column), *steps), weight + cost

    return list(from_junction(graph.start, frames))
