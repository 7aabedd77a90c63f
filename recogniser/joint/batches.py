"""Batches for the joint network: pieces of the training utterances, changed afresh each time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from ...base.arrays import Array
from ...base.moments import Moments
from ...frontend.joint.mixtures import SoundMixer, noisy_features, other_face
from ...frontend.joint.senses import (
    MOUTH,
    SPECTRUM,
    STEP_RATE,
    Senses,
    network_input,
    resampled,
    row_times,
    rows_per_step,
)
from ...neural.joint.descent import Batch
from ...neural.joint.network import OUTPUTS_PER_STEP
from ..training.training_set import Store

# Among an utterance's senses in training: the aligned states, of which a step has so many.
STATES, STATES_PER_STEP = "states", 4
# In steps.
BATCH, LONGEST_PIECE = 768, 8 * STEP_RATE
# At most, the logarithm of the factor by which speech is made faster.
TEMPO = 0.15
# The shares of the pieces in which one of several inputs is missing, and in which one sticks for a while.
MISSING, STUCK = 0.25, 0.2
# In each input: so many gaps in a second, of up to so many steps.
GAPS, LONGEST_GAP = 0.7, 3


class Pieces:
    """The training utterances' senses and states, cut into short pieces and kept in a `Store`.

    utterances: each with its `STATES`. names: the network's inputs. deviations: of the features' columns.
    lengths: each piece's steps. counts: how many frames each state has.
    """

    def __init__(self, utterances: Iterable[Senses], states: int, store: Store) -> None:
        self.lengths, self.counts, self.names = list[int](), np.zeros(states), list[str]()
        self._moments: dict[str, Moments] = {}
        self._read = store(self._cut(utterances))
        self.deviations = {
            name: np.sqrt(each.variance + 1e-12).astype(np.float32) for name, each in self._moments.items()
        }

    def read(self, piece: int, name: str) -> Array:
        """Give one input of the piece with this number, or its `STATES`."""
        return self._read(f"{piece} {name}")

    def _cut(self, utterances: Iterable[Senses]) -> Iterator[tuple[str, Array]]:
        for senses in utterances:
            self.names = [name for name in senses if name != STATES]
            self.counts += np.bincount(senses[STATES], minlength=len(self.counts))
            for name in {*self.names} - {SPECTRUM, MOUTH}:
                self._moments.setdefault(name, Moments()).add(senses[name] - senses[name].mean(axis=0))
            steps = len(senses[STATES]) // STATES_PER_STEP
            for start, end in pairwise(np.linspace(0, steps, 2 + (steps - 1) // LONGEST_PIECE).astype(int)):
                for name, values in senses.items():
                    rows = len(values) // steps
                    yield f"{len(self.lengths)} {name}", values[start * rows : end * rows]
                self.lengths.append(end - start)


class Batches:
    """Makes batches of a fixed size from the pieces, which come in a new random order in each epoch.

    pauses: the states of silence. rate: of the sound. variety: from 0 to 1, how far speakers are changed.
    """

    def __init__(
        self, pieces: Pieces, pauses: Sequence[int], rate: int, variety: float, random: np.random.Generator
    ) -> None:
        self._pieces, self._variety, self._random = pieces, variety, random
        self._is_speech = ~np.isin(np.arange(len(pieces.counts)), pauses)
        self._order = list[int]()
        self._mixed = SoundMixer(rate, self._talker, variety, random)

    def __call__(self) -> Batch:
        """Make the next batch. Its last piece is cut short."""
        examples, lengths = [], list[int]()
        while sum(lengths) < BATCH:
            self._order = self._order or self._random.permutation(len(self._pieces.lengths)).tolist()
            examples.append(self._example(self._order.pop()))
            lengths.append(len(examples[-1][STATES]))
        joined = {name: np.concatenate([each[name] for each in examples])[:BATCH] for name in examples[0]}
        states = joined.pop(STATES).ravel()
        return Batch(joined, np.repeat(np.arange(len(lengths)), lengths)[:BATCH], states)

    def _talker(self) -> Array:
        return self._pieces.read(int(self._random.integers(len(self._pieces.lengths))), SPECTRUM)

    def _example(self, piece: int) -> dict[str, Array]:
        """Give a piece's inputs (steps, ...) and states (steps, OUTPUTS_PER_STEP), at another tempo."""
        random, states = self._random, self._pieces.read(piece, STATES)
        start, end = self._stretch(states)
        steps = max(1, round((end - start) * np.exp(TEMPO * random.uniform(-1, 1))))

        def places(rows: int) -> Array:
            return start + row_times(steps, rows) * STEP_RATE * (end - start) / steps

        example = {
            STATES: states[(places(OUTPUTS_PER_STEP) * STATES_PER_STEP).astype(int)].reshape(steps, -1)
        }
        has_others = len(self._pieces.names) > 1
        missing = random.choice(self._pieces.names) if has_others and random.random() < MISSING else None
        stuck = random.choice(self._pieces.names) if has_others and random.random() < STUCK else None
        since, until = np.sort(random.uniform(start, end, 2))
        for name in self._pieces.names:
            rows = rows_per_step(name)
            at = places(rows)
            if name == stuck and name != SPECTRUM:
                at = np.where((at > since) & (at < until), since, at)
            is_alone = not {*self._pieces.names} - {name, missing}
            values = self._changed(name, resampled(self._pieces.read(piece, name), rows, at), is_alone)
            example[name] = network_input(name, values, self._pieces.deviations)
            if name == missing:
                example[name][:] = 0
            for gap in random.integers(steps, size=random.poisson(GAPS * steps / STEP_RATE)):
                example[name][gap : gap + 1 + random.integers(LONGEST_GAP)] = 0
        return example

    def _stretch(self, states: Array) -> tuple[float, float]:
        """Choose the steps to take of a piece: all its speech, and some of the silence around it.

        So the network cannot tell a word by how long after a recording's start it comes.
        """
        spoken = np.flatnonzero(self._is_speech[states]) / STATES_PER_STEP
        steps = len(states) / STATES_PER_STEP
        if not len(spoken):
            return 0, steps
        # At times all of the silence is kept.
        before, after = self._random.uniform(-0.2, 1, 2).clip(0)
        return before * spoken[0], steps - after * (steps - spoken[-1] - 1 / STATES_PER_STEP)

    def _changed(self, name: str, values: Array, is_alone: bool) -> Array:
        random = self._random
        if name == SPECTRUM:
            return self._mixed(values, is_alone)
        if name == MOUTH:
            return other_face(values, self._variety, random)
        return noisy_features(values, self._pieces.deviations[name], random)
