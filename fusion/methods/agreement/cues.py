"""Signs, in the scores alone, that a stream is not as it was in training. Each rises with the damage."""

from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ....base.arrays import Array
from ....base.moments import moving_average, moving_maximum
from ....hmm.model.scores import OneStream, StreamScores
from . import kernels
from .settings import Settings

MOMENTARY = ("misfit", "stillness")
LASTING = ("misfit", "entropy", "sameness", "low score")
# Added before logarithms, so that no single frame outweighs a word.
MISFIT_FLOOR, CHANGE_FLOOR, AGREEMENT_FLOOR = 0.5, 1e-3, 1e-3
# Scores move together, so every few states are enough to see them change.
STATES_WATCHED = 32
CELLS_IN_A_STRETCH = 12
# The sound holds speech where a pause scores so many nats below the best state.
SPEECHS_LEAD = 5.0


class Cells:
    """Groups an utterance's frames into cells of `size` frames, in which slow cues are computed cheaply.

    A stretch is the cells around one. Time is the last axis of all arrays.
    """

    def __init__(self, frames: int, size: int) -> None:
        self.size, self._starts = size, np.arange(0, frames, size)
        self._sizes = np.minimum(frames - self._starts, size)
        self._stretch_sizes = moving_average(self._sizes, CELLS_IN_A_STRETCH)

    def means(self, by_frame: Array) -> Array:
        """Average values (..., frames) within each cell, as (..., cells)."""
        return np.add.reduceat(by_frame, self._starts, axis=-1) / self._sizes

    def by_frame(self, by_cell: Array) -> Array:
        """Repeat each cell's value (..., cells) for its frames, as (..., frames)."""
        return by_cell.repeat(self._sizes, axis=-1)

    def over_a_stretch(self, by_frame: Array) -> Array:
        """Average values (..., frames) over the stretch around each cell, as (..., cells)."""
        return self.stretches(np.add.reduceat(by_frame, self._starts, axis=-1))

    def stretches(self, sums: Array) -> Array:
        """Turn each cell's sums (..., cells) into means over the stretch around it."""
        return moving_average(sums.T, CELLS_IN_A_STRETCH).T / self._stretch_sizes


class Symptoms(NamedTuple):
    """The signs of damage in one stream's scores.

    momentary: (2, frames), how far the best state lies below its peak, and how little the scores move.
    spread_out: their highest values nearby, as a fault spills over through derivatives and splicing.
    lasting: (4, cells), as LASTING names them. Sameness is the mean entropy less that of the mean
    posterior.
    """

    momentary: Array
    spread_out: Array
    lasting: Array


class Cues:
    """All signs of damage in an utterance: each stream's `Symptoms`, and how the streams agree.

    The symptoms have the streams as a further first axis.
    unseen_speech: (cells,), the share of a stretch in which speech is heard while the other streams rest.
    """

    def __init__(self, scores: StreamScores, settings: Settings) -> None:
        self.scores, self.settings = scores, settings
        size = max(1, round(settings.stretch * scores.frame_rate / CELLS_IN_A_STRETCH))
        self.cells, moment = _cells(scores.frames, size), settings.moment * scores.frame_rate
        found = (stream.derived(_symptoms, self.cells, moment) for stream in scores.streams)
        self.momentary, self.spread_out, self.lasting = map(np.array, zip(*found, strict=True))
        # The log of how much likelier than chance two streams name one state.
        self.agreement = np.zeros((len(scores), len(scores), scores.frames))
        for a, b in combinations(range(len(scores)), 2):
            same = kernels.same_state(*(scores.streams[at].posterior(settings.sharpness) for at in (a, b)))
            self.agreement[a, b] = self.agreement[b, a] = log_agreement(same, scores.states)
        self.lasting_agreement = self.cells.over_a_stretch(self.agreement)
        self.unseen_speech = self.cells.over_a_stretch(_unseen_speech(scores))

    def occupancy(self) -> Array:
        """Give each state's mean posterior over the stretch around each cell, as (streams, cells, states)."""
        return np.array(
            [s.derived(_occupancy, self.cells, self.settings.sharpness) for s in self.scores.streams]
        )

    def less(self, by_cell: Array) -> StreamScores:
        """Subtract from each frame's scores the values (streams, cells, states) of its cell."""
        stacked = self.scores.stacked
        by_cell = np.ascontiguousarray(by_cell, stacked.dtype)
        return self.scores.with_scores(kernels.less_by_cell(stacked, by_cell, self.cells.size))


# An utterance's conditions then have the same cells, and so share what is derived with them.
_cells = lru_cache(4)(Cells)


def _unseen_speech(scores: StreamScores) -> Array:
    """Give 1 for each frame in which the sound holds speech and all other streams name a pause, else 0."""
    if not can_doubt_the_sound(scores):
        return np.zeros(scores.frames)
    leads = np.array(
        [each.best_and_shortfall[0] - each.scores[:, scores.pauses].max(axis=1) for each in scores.streams]
    )
    of_sound = np.array(scores.of_sound)
    return ((leads[of_sound] > SPEECHS_LEAD).any(axis=0) & (leads[~of_sound] <= 0).all(axis=0)).astype(float)


def can_doubt_the_sound(scores: StreamScores) -> bool:
    """Tell whether there is a stream of sound, which hears other speakers too, and another to show pauses."""
    return bool(scores.pauses) and 0 < sum(scores.of_sound) < len(scores)


def _symptoms(stream: OneStream, cells: Cells, moment: float) -> Symptoms:
    best, shortfall = stream.best_and_shortfall
    change = kernels.change(stream.scores, best, max(1, len(stream.peaks) // STATES_WATCHED))
    by_frame = np.array([np.log(np.maximum(shortfall, 0) + MISFIT_FLOOR), change], float)
    momentary = moving_average(by_frame.T, round(moment)).T.copy()
    momentary[1] = -np.log(np.maximum(momentary[1], 0) + CHANGE_FLOOR)
    lasting = cells.over_a_stretch(np.array([momentary[0], stream.entropy, stream.entropy, -best]))
    mean = _occupancy(stream, cells, 1.0) + 1e-30
    lasting[LASTING.index("sameness")] += np.vecdot(mean, np.log2(mean))
    return Symptoms(momentary, moving_maximum(momentary.T, round(moment / 2)).T, lasting)


def _occupancy(stream: OneStream, cells: Cells, sharpness: float) -> Array:
    return cells.stretches(kernels.cell_sums(stream.posterior(sharpness), cells.size).T).T.astype(np.float32)


def log_agreement(same_state: Array, states: int) -> Array:
    """Give the log of how much likelier than by chance two streams name one state.

    same_state: the probability that they do.
    """
    return np.log(same_state * states + AGREEMENT_FLOOR)
