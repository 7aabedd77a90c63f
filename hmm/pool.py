"""A model set flattened into numbered states and arrays, ready to compute with."""

from collections.abc import Sequence

import numpy as np

from ..base.arrays import Array
from .emission import Emissions
from .evidence import Evidence
from .model import ModelSet, distinct, numbered

NO_TRANSITION = -1
FRAMES_PER_BLOCK = 1024


class Pool:
    """A snapshot: make a new one after the models change.

    The numbering depends on the ties and topology alone, so a network outlives re-estimation
    and mixture splitting.
    """

    def __init__(self, models: ModelSet) -> None:
        self.models = models
        self.hmms = numbered(models.hmms())
        self.states = numbered(models.states())
        self.streams = [
            Emissions([state.mixtures[stream] for state in self.states])
            for stream in range(len(models.widths))
        ]

        matrices = distinct(hmm.transitions for hmm in self.hmms)
        starts = np.cumsum([0, *(matrix.values.size for matrix in matrices)]).tolist()
        self.first_cell = dict(zip(matrices, starts, strict=False))
        # All matrices end to end, then a certain transition, which NO_TRANSITION indexes.
        cells = np.concatenate([*(matrix.values.ravel() for matrix in matrices), [1.0]])
        self.log_transitions = np.log(cells, out=np.full(len(cells), -np.inf), where=cells > 0)

    def scores(self, streams: Sequence[Array]) -> Array:
        """Log densities (streams, frames, states) of one (frames, width) array per stream."""
        dtype = np.result_type(*(emissions.coefficients for emissions in self.streams))
        scores = np.empty((len(streams), len(streams[0]), len(self.states)), dtype)
        for emissions, frames, into in zip(self.streams, streams, scores, strict=True):
            for start in range(0, len(frames), FRAMES_PER_BLOCK):
                block = slice(start, start + FRAMES_PER_BLOCK)
                into[block] = emissions.score(frames[block]).by_state
        return scores

    def evidence(self, streams: Sequence[Array]) -> Evidence:
        return Evidence(self.scores(streams), np.array([emissions.peaks for emissions in self.streams]))

    def stored_exponents(self) -> Array:
        """(streams, states): the exponents that the states themselves carry."""
        ones = np.ones(len(self.streams))
        return np.column_stack([state.exponents.values if state.exponents else ones for state in self.states])
