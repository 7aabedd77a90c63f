"""The expectation step: sufficient statistics that add up over utterances, shards and jobs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit

from ..base.arrays import Array
from .emission import Scored, Selection
from .network import Network
from .pool import Pool
from .recursions import forward, posteriors

NEGLIGIBLE_OCCUPANCY = 1e-10


@dataclass
class Statistics:
    """All float64, numbered as in the pool that they were gathered with.

    moments: per stream, (components, 2 * width + 1) weighted sums of [x * x, x, 1], where x is
    a frame less the stream's centre. transitions: expected uses of each cell. examples: how
    often each model stood in a transcript.
    """

    moments: list[Array]
    transitions: Array
    examples: Array
    log_likelihood: float = 0.0
    frames: int = 0

    @classmethod
    def empty(cls, pool: Pool) -> "Statistics":
        moments = [np.zeros(emissions.coefficients.shape) for emissions in pool.streams]
        return cls(moments, np.zeros(len(pool.log_transitions)), np.zeros(len(pool.hmms)))

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(
            [mine + theirs for mine, theirs in zip(self.moments, other.moments, strict=True)],
            self.transitions + other.transitions,
            self.examples + other.examples,
            self.log_likelihood + other.log_likelihood,
            self.frames + other.frames,
        )

    def state_occupancy(self, pool: Pool) -> Array:
        return np.add.reduceat(self.moments[0][:, -1], pool.streams[0].first[:-1])


def accumulate(
    into: Statistics,
    pool: Pool,
    network: Network,
    streams: Sequence[Array],
    exponents: Sequence[float],
    beam: float = math.inf,
) -> float:
    """Add one utterance by forward-backward, each stream's density raised to its exponent.

    Returns the weighted log likelihood. That is -inf, and nothing is added, where no path fits.
    """
    scored = _score(pool, network.states, streams)
    fused = np.asarray(sum(float(w) * part.by_state for w, (_, part) in zip(exponents, scored, strict=True)))
    log_arcs = network.log_arcs(pool)
    trellis = forward(network.topology, log_arcs, network.node_column, fused, beam, False)
    if trellis.total > -math.inf:
        occupancy, uses = posteriors(network.topology, log_arcs, network.node_column, fused, trellis)
        _add_frames(into, scored, occupancy)
        np.add.at(into.transitions, network.arc_cell, uses)
        np.add.at(into.examples, [pool.hmms[instance.hmm] for instance in network.instances], 1)
        into.log_likelihood += trellis.total
    return trellis.total


def accumulate_labelled(into: Statistics, pool: Pool, streams: Sequence[Array], states: Array) -> None:
    """Add frames whose states (frames,) are given. Transitions are not counted."""
    used, columns = np.unique(states, return_inverse=True)
    _add_frames(into, _score(pool, used, streams), np.eye(len(used))[columns])


def _score(pool: Pool, states: Array, streams: Sequence[Array]) -> list[tuple[Selection, Scored]]:
    scored = []
    for emissions, frames in zip(pool.streams, streams, strict=True):
        selection = emissions.select(states)
        scored.append((selection, emissions.score(frames, selection)))
    return scored


def _add_frames(into: Statistics, scored: list[tuple[Selection, Scored]], occupancy: Array) -> None:
    for moments, (selection, scores) in zip(into.moments, scored, strict=True):
        _add_moments(moments, selection, scores, occupancy)
    into.frames += len(occupancy)


@njit(cache=True)
def _add_moments(moments: Array, selection: Selection, scored: Scored, occupancy: Array) -> None:
    # A frame occupies a handful of states, so this beats a dense product, and sums in float64.
    components, first = selection
    expanded, by_component, by_state = scored
    for frame in range(occupancy.shape[0]):
        for state in range(occupancy.shape[1]):
            if occupancy[frame, state] < NEGLIGIBLE_OCCUPANCY:
                continue
            for index in range(first[state], first[state + 1]):
                gap = np.float64(by_component[frame, index]) - by_state[frame, state]
                share = occupancy[frame, state] * math.exp(gap)
                if share >= NEGLIGIBLE_OCCUPANCY:
                    row = components[index]
                    for column in range(expanded.shape[1]):
                        moments[row, column] += share * expanded[frame, column]
