"""The expectation step: sufficient statistics that add up over utterances, shards and jobs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...base.arrays import Array
from ..kernels.moments import add_moments
from ..kernels.recursions import forward, posteriors
from ..model.emission import Expanded
from ..model.state_table import StateTable
from ..search.network import Network

NEGLIGIBLE_OCCUPANCY = 1e-10


@dataclass
class Statistics:
    """The sufficient statistics of Baum-Welch, which add up over utterances.

    All float64, numbered as in the table that they were gathered with.

    sums: the streams' `moments`, which have these shapes, end to end. transitions: expected uses of each
    cell. examples: how often each model stood in a transcript.
    """

    sums: Array
    shapes: list[tuple[int, ...]]
    transitions: Array
    examples: Array
    log_likelihood: float = 0.0
    frames: int = 0

    @classmethod
    def empty(cls, table: StateTable) -> "Statistics":
        """Make statistics of no data for a table's models."""
        shapes = [emissions.coefficients.shape for emissions in table.streams]
        sums = np.zeros(sum(map(math.prod, shapes)))
        return cls(sums, shapes, np.zeros(len(table.log_transitions)), np.zeros(len(table.hmms)))

    @property
    def moments(self) -> list[Array]:
        """Each stream's weighted sums of [x * x, x, 1] of centred frames, as (gaussians, 2 * width + 1)."""
        parts = np.split(self.sums, np.cumsum([math.prod(shape) for shape in self.shapes[:-1]], dtype=int))
        return [part.reshape(shape) for part, shape in zip(parts, self.shapes, strict=True)]

    def __iadd__(self, other: "Statistics") -> "Statistics":
        self.sums += other.sums
        self.transitions += other.transitions
        self.examples += other.examples
        self.log_likelihood += other.log_likelihood
        self.frames += other.frames
        return self

    def count(self, models: Array | list[int], log_likelihood: float, frames: int) -> None:
        """Count one more utterance, with the numbers of its models, its log likelihood and its frames."""
        np.add.at(self.examples, models, 1.0)
        self.log_likelihood += log_likelihood
        self.frames += frames

    def state_occupancy(self, table: StateTable) -> Array:
        """Give the expected number of frames in each state, as (states,)."""
        return np.add.reduceat(self.moments[0][:, -1], table.streams[0].first[:-1])


def accumulate(
    into: Statistics,
    table: StateTable,
    network: Network,
    streams: Sequence[Array],
    exponents: Sequence[float],
    beam: float = math.inf,
) -> float:
    """Add one utterance by forward-backward, each stream's density raised to its exponent.

    Returns the weighted log likelihood. That is -inf, and nothing is added, where no path fits.
    """
    expanded = table.expand(streams)
    scoring, log_arcs = table.scorer.scoring(expanded, exponents, network.states), network.log_arcs(table)
    constants = network.topology, log_arcs, network.node_column
    likelihood, pieces = forward(*constants, scoring, beam, False)
    if likelihood == -math.inf:
        return likelihood
    pending = np.zeros(len(network.node_state))
    pending[network.topology.end] = 1
    for piece in pieces:
        frames, nodes, shares = posteriors(*constants, piece, pending, network.arc_cell, into.transitions)
        add_posteriors(into, table, expanded, frames, network.node_state.take(nodes), shares)
    into.count(network.models, likelihood, len(streams[0]))
    return likelihood


def accumulate_labelled(into: Statistics, table: StateTable, streams: Sequence[Array], states: Array) -> None:
    """Add frames whose states (frames,) are given. Transitions are not counted."""
    frames = np.arange(len(states), dtype=np.int32)
    add_posteriors(into, table, table.expand(streams), frames, states.astype(np.int32), np.ones(len(states)))
    into.frames += len(states)


def add_posteriors(
    into: Statistics,
    table: StateTable,
    expanded: Expanded,
    frames: Array,
    states: Array,
    shares: Array,
    least: float = NEGLIGIBLE_OCCUPANCY,
) -> None:
    """Add frames to the moments of their states' Gaussians.

    frames, states, shares: (entries,), the frame numbers, states and posteriors. least: the smallest
    posterior of a Gaussian that counts.
    """
    add_moments(into.sums, table.scorer.densities, expanded[0], frames, states, shares, least)
