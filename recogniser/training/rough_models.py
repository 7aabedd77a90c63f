"""Rough models from a flat start, which are good enough to find a text's words in a long take.

A phone has one state, frames are 30 ms long, and all speech shares its variances. Each frame is scored by
means that were learned without it (cross-validation EM, Shinozaki and Ostendorf, 2008). So a word cannot
learn the frames that it happens to lie on, and a wrong first guess does not hold.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.words import SILENCE
from ...hmm.kernels.recursions import forward, posteriors
from ...hmm.matching.filler import Fits, fits_of
from ...hmm.matching.matcher import Match, match_text
from ...hmm.model.state_table import StateTable
from ...hmm.model.topology import flat_models
from ...hmm.search.graph import Lexicon, Link, Pronunciation, WordGraph
from ...hmm.search.network import Network, compile_network
from .inventory import PAUSE

FRAME_RATE = 100 / 3
WORD_STATES = 4
FOLDS, FRAMES_IN_A_FOLD = 5, 50
# In frames: the weight of the prior that draws a state's mean toward that of all speech.
PRIOR = 3.0
# The densities' exponent in training, and the beam under it.
EXPONENT, BEAM = 0.2, 200.0
LEAVES_SILENCE, LEAST_POSTERIOR = 0.05, 1e-5
FRAMES_IN_A_BLOCK = 1000
# The first states. A pause is the likelier of the first two, or else some word would learn the breaths.
QUIET, BREATH, ANY_SPEECH = range(3)
SPEECH = slice(ANY_SPEECH, None)
# The right words fit such models less well than usual, so the filler must too.
FILLER_FIT = 0.45
# The model of any speech, and how likely it is before a word, and in place of one.
OTHER, ADDED, LEFT_OUT = "other speech", 0.01, 0.01


class Stretch(NamedTuple):
    """Frames (frames, columns) to learn from, with their words.

    folds: (frames,). spare_first, spare_last: so many words may lie before the frames, or after them.
    """

    frames: Array
    folds: Array
    words: Sequence[str]
    spare_first: int = 0
    spare_last: int = 0


def folds_of(frames: int, recording: int) -> Array:
    """Give each of a recording's frames its fold, as (frames,). recording: its number."""
    return (np.arange(frames) // FRAMES_IN_A_FOLD + recording) % FOLDS


class _Sums:
    """The states' counts (folds, states) and sums (folds, states, columns), and all folds' squares."""

    def __init__(self, states: int, columns: int) -> None:
        self.counts, self.sums = np.zeros((FOLDS, states)), np.zeros((FOLDS, states, columns))
        self.squares = np.zeros((states, columns))

    def add(self, frames: Array, folds: Array, shares: Array) -> None:
        self.squares += shares.T @ frames**2
        for fold in set(folds.tolist()):
            self.counts[fold] += shares[folds == fold].sum(axis=0)
            self.sums[fold] += shares[folds == fold].T @ frames[folds == fold]

    def coefficients(self) -> Array:
        """Give the matrices (folds, 2 * columns + 1, states) from [x * x, x, 1] to the log densities."""
        counts, sums = self.counts.sum(axis=0)[:, None] + 1e-9, self.sums.sum(axis=0)
        scatter, spoken = self.squares - sums**2 / counts, counts[SPEECH].sum()
        centre, within = sums[SPEECH].sum(axis=0) / spoken, scatter[SPEECH].sum(axis=0) / spoken
        between = (self.squares[SPEECH].sum(axis=0) / spoken - centre**2 - within).clip(0)
        others = counts - self.counts[:, :, None] + PRIOR
        means, variances = (sums - self.sums + PRIOR * centre) / others, within + between * PRIOR / others
        means[:, ANY_SPEECH], variances[:, ANY_SPEECH] = centre, within + between
        for state in QUIET, BREATH:
            means[:, state] = sums[state] / counts[state]
            variances[:, state] = (scatter[state] + PRIOR * within) / (counts[state] + PRIOR)
        variances += 1e-6
        constants = (means**2 / variances + np.log(variances)).sum(axis=2, keepdims=True)
        terms = np.concatenate([1 / variances, -2 * means / variances, constants], axis=2)
        return -0.5 * terms.transpose(0, 2, 1)


class RoughModels:
    """Rough models of some words: of their phones, or of the whole word where the lexicon lacks it.

    log_likelihood: of the stretches in the last pass.
    """

    def __init__(self, words: Iterable[str], lexicon: Lexicon | None) -> None:
        self.lexicon = {SILENCE: [PAUSE], OTHER: [Pronunciation((OTHER,), "")]}
        self._sizes, self.log_likelihood = {SILENCE: 1, "a breath": 1, OTHER: 1}, -math.inf
        for word in sorted({*words}):
            ways = [way for way in (lexicon or {}).get(word, ()) if way.output]
            # No phone has a space in its name.
            models = max(ways, key=lambda way: way.weight).models if ways else (f"word {word}",)
            self.lexicon[word] = [Pronunciation(models, word)]
            self._sizes |= dict.fromkeys(models, 1 if ways else WORD_STATES)

    def states_in(self, words: Iterable[str]) -> list[int]:
        """Count the states of each of these words."""
        return [sum(self._sizes[model] for model in self.lexicon[word][0].models) for word in words]

    def start(
        self, stretches: Sequence[Stretch], is_speech: Sequence[Array], pace: float, pauses: float
    ) -> None:
        """Start flat, with one mean for all speech. is_speech: a first guess (frames,) for each stretch.

        pace: the states that are said in a frame of speech. pauses: how often one follows a word.
        """
        models, self._pauses = flat_models(self._sizes, [(np.zeros(1), np.ones(1))], 1), pauses
        for name, hmm in models.models.items():
            leaves = LEAVES_SILENCE if name in (SILENCE, OTHER) else pace
            for state in range(1, len(hmm.states) + 1):
                hmm.transitions.values[state, state : state + 2] = 1 - leaves, leaves
        self._table, states = StateTable(models), sum(self._sizes.values())
        sums = _Sums(states, stretches[0].frames.shape[1])
        for (frames, folds, *_), spoken in zip(stretches, is_speech, strict=True):
            shares = np.zeros((len(frames), states), np.float32)
            shares[spoken, SPEECH] = 1 / (states - ANY_SPEECH)
            if len(silent := np.flatnonzero(~spoken)):
                distances = np.abs(frames[silent] - np.median(frames[silent], axis=0)).sum(axis=1)
                shares[silent, np.where(distances > np.quantile(distances, 0.75), BREATH, QUIET)] = 1
            sums.add(frames, folds, shares)
        self._coefficients = sums.coefficients()

    def learn(self, stretches: Sequence[Stretch], passes: int) -> None:
        """Re-estimate the means and variances by Baum-Welch. A stretch that no path fits is passed over."""
        networks, table = list(map(self._network, stretches)), self._table
        for _ in range(passes if stretches else 0):
            self.log_likelihood = 0.0
            sums = _Sums(len(table.states), stretches[0].frames.shape[1])
            for (frames, folds, *_), network in zip(stretches, networks, strict=True):
                scores = self._scores(frames, folds)
                shares, is_breath = self._shares(network, scores), scores[:, BREATH] == scores[:, QUIET]
                shares[is_breath, BREATH], shares[is_breath, QUIET] = shares[is_breath, QUIET], 0
                sums.add(frames, folds, shares)
            if sums.counts[:, SPEECH].any():
                self._coefficients = sums.coefficients()

    def match(self, frames: Array, folds: Array, words: Sequence[str]) -> Match:
        """Find the words of a text in a recording's frames (frames, columns)."""
        table = self._table
        text = [
            [
                [
                    state
                    for name in self.lexicon[word][0].models
                    for state in table.states_of[table.models.models[name]]
                ]
            ]
            for word in words
        ]

        def blocks() -> Iterator[Fits]:
            for part in np.array_split(np.arange(len(frames)), 1 + len(frames) // FRAMES_IN_A_BLOCK):
                yield fits_of(self._scores(frames[part], folds[part]), [QUIET])

        return match_text(text, blocks(), FRAME_RATE, FILLER_FIT)

    def _scores(self, frames: Array, folds: Array) -> Array:
        terms = np.column_stack([frames**2, frames, np.ones(len(frames))])
        scores = np.empty((len(frames), len(self._table.states)), np.float32)
        for fold in set(folds.tolist()):
            scores[folds == fold] = terms[folds == fold] @ self._coefficients[fold]
        scores[:, QUIET] = np.maximum(scores[:, QUIET], scores[:, BREATH])
        return scores

    def _network(self, stretch: Stretch) -> Network:
        """A pause may follow each word, and other speech may come before it or take its place."""
        links, end = [Link(0, 1, SILENCE), Link(0, 1)], 2 * len(stretch.words) + 2
        for number, word in enumerate(stretch.words):
            after = 2 * number + 2
            links += [
                Link(after - 1, after, word),
                Link(after - 1, after, OTHER, math.log(LEFT_OUT)),
                Link(after - 1, after - 2, OTHER, math.log(ADDED)),
                Link(after, after + 1, SILENCE, math.log(self._pauses)),
                Link(after, after + 1, None, math.log(1 - self._pauses)),
            ]
        links += [Link(0, 2 * spared + 1) for spared in range(1, stretch.spare_first + 1)]
        links += [Link(end - 1 - 2 * spared, end) for spared in range(stretch.spare_last + 1)]
        return compile_network(WordGraph(tuple(links), 0, end), self.lexicon, self._table)

    def _shares(self, network: Network, scores: Array) -> Array:
        """Give the states' posteriors (frames, states), which are all 0 if no path fits."""
        constants = network.topology, network.log_arcs(self._table), network.node_state
        total, pieces = forward(*constants, scores * np.float32(EXPONENT), BEAM, False)
        self.log_likelihood += total if total > -math.inf else 0
        shares, pending = np.zeros(scores.shape, np.float32), np.zeros(len(network.node_state))
        pending[network.topology.end], uses = 1, np.zeros(len(self._table.log_transitions))
        for piece in pieces if total > -math.inf else ():
            frames, nodes, found = posteriors(
                *constants, piece, pending, network.arc_cell, uses, 0.0, LEAST_POSTERIOR
            )
            np.add.at(
                shares.reshape(-1),
                frames * scores.shape[1] + network.node_state[nodes],
                found.astype(np.float32),
            )
        return shares
