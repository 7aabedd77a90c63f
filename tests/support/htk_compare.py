"""Comparing our files with HTK's, within the tolerances of its float32 arithmetic."""

import re
from pathlib import Path

import numpy as np
import pytest

from avfuse.hmm.model.parameters import Gaussian, State
from avfuse.htk.formats.labels import read_mlf
from avfuse.htk.formats.macros import Definitions, parts_of
from avfuse.htk.formats.model_reader import read_definitions
from avfuse.htk.formats.parameters import read_parameters

MODEL_TOLERANCES = {"mean": 2e-3, "variance": 5e-3, "probability": 1e-3}
SCORE_TOLERANCE = 0.05


def assert_same_features(ours, theirs):
    ours, theirs = read_parameters(Path(ours)), read_parameters(Path(theirs))
    assert (ours.kind, ours.period, ours.frames.shape) == (theirs.kind, theirs.period, theirs.frames.shape)
    if theirs.kind.base == "MELSPEC":
        np.testing.assert_allclose(ours.frames, theirs.frames, rtol=1e-4)
    else:
        np.testing.assert_allclose(
            ours.frames, theirs.frames, rtol=0, atol=2e-3 if theirs.kind.has("C") else 1e-3
        )


def definitions(*paths):
    loaded = Definitions()
    for path in paths:
        read_definitions(Path(path), loaded)
    return loaded


def model_differences(ours, theirs):
    """The largest of each type: means in deviations, variances relative. Names and ties must be equal."""
    assert (ours.kind, ours.widths) == (theirs.kind, theirs.widths)
    assert {key: macro.file.name for key, macro in ours.macros.items()} == {
        key: macro.file.name for key, macro in theirs.macros.items()
    }
    worst = dict.fromkeys(MODEL_TOLERANCES, 0.0)

    def note(what, difference):
        worst[what] = max(worst[what], float(np.abs(difference).max()))

    def compare(letter, mine, other):
        assert mine.name == other.name
        if isinstance(mine, State):
            for a, b in zip(mine.mixtures, other.mixtures, strict=True):
                note("probability", a.weights - b.weights)
        elif isinstance(mine, Gaussian):
            note("mean", (mine.mean.values - other.mean.values) / np.sqrt(other.variance.values))
        elif letter == "v":
            note("variance", mine.values / other.values - 1)
        elif letter in "tw":
            note("probability", mine.values - other.values)
        for (inner, a), (_, b) in zip(_explicit_parts(mine), _explicit_parts(other), strict=True):
            compare(inner, a, b)

    for key, macro in theirs.macros.items():
        compare(macro.letter, ours.macros[key].part, macro.part)
    return worst


def _explicit_parts(part):
    """Without unnamed stream weights of 1, which HTK writes or leaves out as it pleases."""
    return [
        (letter, inner)
        for letter, inner in parts_of(part)
        if letter != "w" or inner.name is not None or (inner.values != 1).any()
    ]


def assert_same_models(ours, theirs):
    """Each side is a file, or several that are loaded together."""
    ours, theirs = (definitions(*(side if isinstance(side, list) else [side])) for side in (ours, theirs))
    worst = model_differences(ours, theirs)
    assert all(worst[what] <= tolerance for what, tolerance in MODEL_TOLERANCES.items()), worst


def assert_same_labels(ours, theirs):
    ours, theirs = read_mlf(Path(ours)).entries, read_mlf(Path(theirs)).entries
    assert [(name, [_unscored(label) for label in labels]) for name, labels in ours] == [
        (name, [_unscored(label) for label in labels]) for name, labels in theirs
    ]
    assert _scores(ours) == pytest.approx(_scores(theirs), abs=SCORE_TOLERANCE)


def _unscored(label):
    return label.start, label.end, label.name, [name for name, _ in label.auxiliary]


def _scores(entries):
    labels = [label for _, some in entries for label in some]
    return [score for label in labels for score in (label.score, *(score for _, score in label.auxiliary))]


def assert_same_stats(ours, theirs):
    def by_name(path):
        rows = [line.split() for line in Path(path).read_text().splitlines()]
        return {row[1]: [float(value) for value in row[2:]] for row in rows}

    ours, theirs = by_name(ours), by_name(theirs)
    assert ours == {name: pytest.approx(values, rel=1e-3) for name, values in theirs.items()}


def undated(text):
    return re.sub(r"(Date:|Analysis at) .*", r"\1", text)


def sentences(graph, longest):
    """Every word sequence of up to `longest` words that a graph allows, with its best weight."""
    best = {(graph.start, ()): 0.0}
    waiting = list(best)
    for junction, words in waiting:
        for link in graph.links:
            if link.source == junction:
                reached = (link.target, words if link.word is None else (*words, link.word))
                weight = best[junction, words] + link.weight
                if len(reached[1]) <= longest and weight > best.get(reached, -np.inf):
                    best[reached] = weight
                    waiting.append(reached)
    return {words: weight for (junction, words), weight in best.items() if junction == graph.end}


def bigram_probability(bigram, before, word):
    return np.exp(bigram.pairs.get((before, word), bigram.back_offs.get(before, 0.0) + bigram.unigrams[word]))
