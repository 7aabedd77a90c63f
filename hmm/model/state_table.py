"""A model set flattened into numbered states and arrays, ready to compute with."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np

from ...base.arrays import Array, keep_freed_memory
from ..kernels.assembly import ENTRY, EXIT, Models
from ..kernels.densities import score_all
from .emission import Emissions, Expanded, Scorer, all_scores
from .parameters import Hmm, ModelSet, distinct, numbered
from .scores import StreamScores

NO_TRANSITION = -1

keep_freed_memory()


class StateTable:
    """Every state's Gaussians and every transition, by number.

    It is a snapshot: make a new one after the models change.
    The numbering depends on the ties and topology alone, so a network outlives re-estimation
    and mixture splitting.
    """

    def __init__(self, models: ModelSet) -> None:
        self.models = models
        self.hmms = numbered(models.hmms())
        self.states = numbered(models.states())
        self._take(
            [Emissions([state.mixtures[at] for state in self.states]) for at in range(len(models.widths))]
        )

        matrices = distinct(hmm.transitions for hmm in self.hmms)
        starts = np.cumsum([0, *(matrix.values.size for matrix in matrices)]).tolist()
        self.first_cell = dict(zip(matrices, starts, strict=False))
        # All matrices end to end, then a certain transition, which NO_TRANSITION indexes.
        cells = np.concatenate([*(matrix.values.ravel() for matrix in matrices), [1.0]])
        self.log_transitions = np.log(cells, out=np.full(len(cells), -np.inf), where=cells > 0)

    def _take(self, streams: list[Emissions]) -> None:
        dtype = np.float32 if all(emissions.suits_float32 for emissions in streams) else np.float64
        self.streams, self.peaks = streams, np.array([emissions.peaks for emissions in streams])
        self.dtype, self.scorer = dtype, Scorer(streams, dtype)
        self._alone: dict[int, Scorer] = {}

    def with_streams(self, streams: list[Emissions]) -> "StateTable":
        """Copy the table with other densities, such as those of one speaker, in the same states."""
        table = copy(self)
        table._take(streams)
        return table

    @cached_property
    def states_of(self) -> dict[Hmm, list[int]]:
        """The numbers of each model's states, in order."""
        return {hmm: [self.states[state] for state in hmm.states] for hmm in self.hmms}

    @cached_property
    def tees(self) -> set[Hmm]:
        """The models that can be passed without a frame."""
        return {hmm for hmm in self.hmms if hmm.transitions.values[0, -1] > 0}

    @cached_property
    def arrays(self) -> Models:
        """The models' states and transitions as flat arrays, from which networks are assembled."""
        steps_of = {}
        for matrix, first in self.first_cell.items():
            size, (rows, columns) = len(matrix.values), np.nonzero(matrix.values[:-1, 1:] > 0)
            targets = np.where(columns == size - 2, EXIT, columns)
            steps_of[matrix] = np.array([rows + ENTRY, targets, first + rows * size + columns + 1]).T
        steps = [*(steps_of[hmm.transitions] for hmm in self.hmms), np.array([[ENTRY, EXIT, NO_TRANSITION]])]
        states = [*self.states_of.values(), []]
        starts = np.cumsum([(0, 0), *zip(map(len, states), map(len, steps), strict=True)], axis=0)
        flat = np.array([state for own in states for state in own], np.int32)
        return Models(flat, np.ascontiguousarray(np.concatenate(steps)), starts, len(self.states))

    def expand(self, streams: Sequence[Array]) -> Expanded:
        """Pack each stream's frames (frames, width) into the blocks that the kernels read."""
        return self.scorer.expand(streams)

    def scores(self, streams: Sequence[Array], indices: Sequence[int] | None = None) -> Array:
        """Compute the log densities (streams, frames, states) of each stream's frames (frames, width).

        indices: the streams' numbers in the model, if only some are given.
        """
        scores = np.empty((len(streams), len(streams[0]), len(self.states)), self.dtype)
        for index, frames, into in zip(indices or range(len(self.streams)), streams, scores, strict=True):
            if (scorer := self._alone.get(index)) is None:
                scorer = self._alone[index] = Scorer([self.streams[index]], self.dtype)
            score_all(scorer.scoring(scorer.expand([frames]), 1.0), into)
        return scores

    def fused(self, expanded: Expanded, exponents: Any, states: Array | None = None) -> Array:
        """Compute the fused scores (frames, states) of the given states, or of all.

        exponents: (streams,), or (streams, all states).
        """
        return all_scores(self.scorer.scoring(expanded, exponents, states))

    def stream_scores(self, streams: Sequence[Array], frame_rate: float = 100.0) -> StreamScores:
        """Score each stream's frames (frames, width), in the form that fusion methods take."""
        return StreamScores(self.scores(streams), self.peaks, frame_rate=frame_rate)

    def stored_exponents(self) -> Array:
        """Collect the stream exponents (streams, states) that the states themselves carry."""
        ones = np.ones(len(self.streams))
        return np.column_stack([state.exponents.values if state.exponents else ones for state in self.states])
