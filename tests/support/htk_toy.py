"""A tiny task in HTK's files, made from seeded random numbers, and its definitions by brute force."""

import itertools
from pathlib import Path

import numpy as np

from avfuse.hmm.model.parameters import Gaussian, Hmm, Mixture, ModelSet, Parameter, State
from avfuse.htk.formats.labels import Label, format_mlf
from avfuse.htk.formats.models import write_mmf
from avfuse.htk.formats.parameters import Kind, Parameters, write_parameters

WIDTHS = (2, 1)
LEVELS = {"a": (-6, -2), "b": (2, 6)}
SENTENCES = ["ab", "ba", "aab", "bb", "aba", "b"]


def gaussian(mean, variance=1.0, *, width):
    return Gaussian(Parameter(np.full(width, float(mean))), Parameter(np.full(width, float(variance))))


def state(level, widths=WIDTHS):
    return State([Mixture(np.ones(1), [gaussian(level, 4, width=width)]) for width in widths])


def chain(name, states):
    size = len(states) + 2
    matrix = 0.5 * (np.eye(size) + np.eye(size, k=1))
    matrix[0], matrix[-1] = np.eye(size)[1], 0
    return Hmm(name, states, Parameter(matrix))


def toy_models():
    return ModelSet(
        WIDTHS, {name: chain(name, [state(at) for at in levels]) for name, levels in LEVELS.items()}
    )


def write_frames(name, frames, kind="USER"):
    write_parameters(Path(name), Parameters(np.asarray(frames, np.float32), 100_000, Kind.parse(kind)))


def write_task(models=None, sentences=SENTENCES, *, frames_per_state=3):
    """models.mmf, list, dict, loop.gram, words.mlf, all.scp and u0.htk on; returns their frames."""
    models, random = models or toy_models(), np.random.default_rng(1)
    write_mmf(Path("models.mmf"), models)
    Path("list").write_text("".join(f"{name}\n" for name in models.models))
    Path("dict").write_text("".join(f"{name} {name}\n" for name in models.models))
    Path("loop.gram").write_text("$word = a | b;\n( < $word > )\n")
    entries = [(f"*/u{at}.lab", [Label(word) for word in words]) for at, words in enumerate(sentences)]
    Path("words.mlf").write_text(format_mlf(entries))
    Path("all.scp").write_text("".join(f"u{at}.htk\n" for at in range(len(sentences))))
    utterances = []
    for at, words in enumerate(sentences):
        levels = np.repeat([level for word in words for level in LEVELS[word]], frames_per_state)
        utterances.append((levels[:, None] + random.normal(size=(len(levels), 3))).astype(np.float32))
        write_frames(f"u{at}.htk", utterances[-1])
    return utterances


def component_densities(mixture, columns):
    """Each component's weight times its density, for one frame."""
    return mixture.weights * [
        np.prod(
            np.exp(-0.5 * (columns - part.mean.values) ** 2 / part.variance.values)
            / np.sqrt(2 * np.pi * part.variance.values)
        )
        for part in mixture.gaussians
    ]


def every_path(hmms, frames, widths=WIDTHS):
    """Each way through a row of `chain` models: the state of every frame, and the probability."""
    places = [(hmm, number) for hmm in hmms for number in range(1, len(hmm.states) + 1)]
    for cuts in itertools.combinations(range(1, len(frames)), len(places) - 1):
        probability, states = 1.0, []
        for (hmm, number), length in zip(places, np.diff([0, *cuts, len(frames)]), strict=True):
            stay, leave = hmm.transitions.values[number, number : number + 2]
            probability *= stay ** (length - 1) * leave
            states += [hmm.states[number - 1]] * length
        for one, frame in zip(states, frames, strict=True):
            for mixture, columns in zip(one.mixtures, np.split(frame, np.cumsum(widths)[:-1]), strict=True):
                probability *= component_densities(mixture, columns).sum()
        yield states, probability


def occupancies(hmms, frames, widths=WIDTHS):
    """By state, its posterior in each frame; and the log likelihood."""
    paths = list(every_path(hmms, frames, widths))
    total = sum(probability for _, probability in paths)
    return {
        one: sum(
            probability / total * np.array([other is one for other in states])
            for states, probability in paths
        )
        for hmm in hmms
        for one in hmm.states
    }, np.log(total)
