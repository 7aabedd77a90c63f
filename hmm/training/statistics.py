"""The expectation step: sufficient statistics that add up over utterances, shards and jobs."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ...base.arrays import Array
from ..kernels.compiling import kernel
from ..kernels.recursions import forward, posteriors
from ..kernels.simd import LANES, fma, load, splat, store, total, widen
from ..model.state_table import StateTable
from ..search.network import Network

NEGLIGIBLE_OCCUPANCY = 1e-10


@dataclass
class Statistics:
    """All float64, numbered as in the table that they were gathered with.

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
    def empty(cls, table: StateTable) -> "Statistics":
        moments = [np.zeros(emissions.coefficients.shape) for emissions in table.streams]
        return cls(moments, np.zeros(len(table.log_transitions)), np.zeros(len(table.hmms)))

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(
            [mine + theirs for mine, theirs in zip(self.moments, other.moments, strict=True)],
            self.transitions + other.transitions,
            self.examples + other.examples,
            self.log_likelihood + other.log_likelihood,
            self.frames + other.frames,
        )

    def count(self, models: Iterable[int], log_likelihood: float, frames: int) -> None:
        """One more utterance, with the numbers of its models."""
        self.examples += np.bincount(list(models), minlength=len(self.examples))
        self.log_likelihood += log_likelihood
        self.frames += frames

    def state_occupancy(self, table: StateTable) -> Array:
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
    fused, log_arcs = table.fused(expanded, exponents, network.states), network.log_arcs(table)
    likelihood, pieces = forward(network.topology, log_arcs, network.node_column, fused, beam, False)
    if likelihood == -math.inf:
        return likelihood
    handed = np.zeros(len(network.node_state))
    handed[network.topology.end] = 1
    for piece in pieces:
        frames, nodes, shares = posteriors(
            network.topology, log_arcs, network.node_column, piece, handed, network.arc_cell, into.transitions
        )
        add_visits(into, table, expanded, frames, network.node_state[nodes], shares)
    into.count((table.hmms[instance.hmm] for instance in network.instances), likelihood, len(fused))
    return likelihood


def accumulate_labelled(into: Statistics, table: StateTable, streams: Sequence[Array], states: Array) -> None:
    """Add frames whose states (frames,) are given. Transitions are not counted."""
    frames = np.arange(len(states), dtype=np.int32)
    add_visits(into, table, table.expand(streams), frames, states.astype(np.int32), np.ones(len(states)))
    into.frames += len(states)


def add_visits(
    into: Statistics,
    table: StateTable,
    expanded: list[Array],
    frames: Array,
    states: Array,
    shares: Array,
    least: float = NEGLIGIBLE_OCCUPANCY,
) -> None:
    """shares: the posteriors of the frames' states. least: the smallest that a component gets."""
    for moments, emissions, rows in zip(into.moments, table.streams, expanded, strict=True):
        _add_moments(moments, emissions.coefficients, emissions.first, rows, frames, states, shares, least)


@kernel
def _add_moments(
    moments: Array,
    coefficients: Array,
    first: Array,
    expanded: Array,
    frames: Array,
    states: Array,
    shares: Array,
    least: float,
) -> None:
    # A frame occupies a handful of states, so this beats a dense product, and sums in float64.
    columns, odds = expanded.shape[1], np.empty(len(coefficients))
    for visit in range(len(shares)):
        if shares[visit] < least:
            continue
        source, low, high = frames[visit] * columns, first[states[visit]], first[states[visit] + 1]
        odds[low] = all_odds = 1.0
        if high - low > 1:
            best, all_odds = -np.inf, 0.0
            for row in range(low, high):
                terms = splat(expanded, 0)
                for at in range(0, columns, LANES):
                    x = load(expanded, source + at, source + columns, 0)
                    terms = fma(x, load(coefficients, row * columns + at, (row + 1) * columns, 0), terms)
                odds[row] = total(terms)
                best = max(best, odds[row])
            for row in range(low, high):
                odds[row] = math.exp(odds[row] - best)
                all_odds += odds[row]
        for row in range(low, high):
            share = shares[visit] * odds[row] / all_odds
            if share >= least:
                target, end = row * columns, (row + 1) * columns
                for at in range(0, columns, LANES):
                    wide = widen(load(expanded, source + at, source + columns, 0))
                    store(moments, target + at, end, fma(wide, share, load(moments, target + at, end, 0)))
