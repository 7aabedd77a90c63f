"""The maximisation step: new parameters from summed statistics, with ties kept."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...base.arrays import Array
from ..model.emission import Emissions
from ..model.parameters import Hmm, Mixture, Parameter, numbered
from ..model.state_table import StateTable
from .statistics import Statistics

# A parameter with less data than this, in frames, keeps its value.
LEAST_OCCUPANCY = 1e-6
LEAST_VARIANCE = 1e-12


@dataclass(frozen=True)
class LikeHerest:
    """HERest's departures from the exact update, which only the HTK-named commands ask for.

    Models with too few examples stay as they are. A tied mean is the plain average of its users'
    frames. A tied variance, and that of any but the first user of a tied mean, is taken about
    the old mean.
    """

    fewest_examples: int = 3


@dataclass(frozen=True)
class UpdateRule:
    """Which parameters an update changes, and the least values that it gives them."""

    means: bool = True
    variances: bool = True
    weights: bool = True
    transitions: bool = True
    variance_floor: float = 0.0
    weight_floor: float = 0.0
    transition_floor: float = 0.0
    like_herest: LikeHerest | None = None


def update(table: StateTable, statistics: Statistics, rule: UpdateRule) -> None:
    """Re-estimate the table's models in place. The table is then out of date."""
    fewest = rule.like_herest.fewest_examples if rule.like_herest else 0
    hmms = [hmm for hmm, index in table.hmms.items() if statistics.examples[index] >= fewest]
    if rule.transitions:
        _update_transitions(table, hmms, statistics.transitions, rule.transition_floor)
    for stream, (emissions, moments) in enumerate(zip(table.streams, statistics.moments, strict=True)):
        mixtures = {state.mixtures[stream] for hmm in hmms for state in hmm.states}
        floor = np.maximum(table.models.floors.get(stream, rule.variance_floor), LEAST_VARIANCE)
        _update_gaussians(emissions, mixtures, moments, floor, rule)
        if rule.weights:
            _update_weights(emissions, mixtures, moments[:, -1], rule.weight_floor)


def _update_weights(emissions: Emissions, mixtures: set[Mixture], counts: Array, floor: float) -> None:
    old = np.concatenate([mixture.weights for mixture in emissions.mixtures])
    new = _proportions(counts, old, emissions.first, floor)
    for mixture, (low, high) in zip(emissions.mixtures, pairwise(emissions.first.tolist()), strict=True):
        if mixture in mixtures and high - low > 1:
            mixture.weights = new[low:high]


def _update_transitions(table: StateTable, hmms: list[Hmm], counts: Array, floor: float) -> None:
    old = np.concatenate([matrix.values.ravel() for matrix in table.first_cell])
    first = np.cumsum([0, *(len(matrix.values) for matrix in table.first_cell for _ in matrix.values)])
    new = _proportions(counts[: len(old)], old, first, floor)
    for matrix in {hmm.transitions for hmm in hmms}:
        matrix.values = new[table.first_cell[matrix] :][: matrix.values.size].reshape(matrix.values.shape)


def _proportions(counts: Array, old: Array, first: Array, floor: float) -> Array:
    """Counts as probabilities, in the groups that begin at `first`.

    What was possible keeps at least the floor, at the others' cost.
    """

    def of_group(values: Array) -> Array:
        return np.add.reduceat(values, first[:-1], dtype=float).repeat(np.diff(first))

    has_data = (totals := of_group(counts)) >= LEAST_OCCUPANCY
    new = counts / np.where(has_data, totals, 1)
    starved = (old > 0) & (new < floor)
    rest = of_group(new * ~starved)
    new = np.where(starved, floor, new * (1 - floor * of_group(starved)) / np.where(rest > 0, rest, 1))
    return np.where(has_data, new, old)


def _update_gaussians(
    emissions: Emissions, mixtures: set[Mixture], moments: Array, floor: Array, rule: UpdateRule
) -> None:
    gaussians = emissions.gaussians
    width = len(emissions.centre)
    squares, sums, counts = moments[:, :width], moments[:, width:-1], moments[:, -1:]
    may_change = {gaussian for mixture in mixtures for gaussian in mixture.gaussians}
    means = _Ties([gaussian.mean for gaussian in gaussians], counts)
    variances = _Ties([gaussian.variance for gaussian in gaussians], counts)
    about = old_means = means.by_row() - emissions.centre

    if rule.means:
        # Users of a tied mean pull on it in proportion to their precision.
        pull = np.ones(width) if rule.like_herest else 1 / variances.by_row()
        values = means.ratio(sums * pull, counts * pull) + emissions.centre
        means.assign(values, {gaussian.mean for gaussian in may_change})
        about = means.by_row() - emissions.centre

    if rule.variances:
        if rule.like_herest:
            first_user = {
                gaussian.mean: gaussian for gaussian in reversed(gaussians) if gaussian in may_change
            }
            users = Counter(gaussian.variance for gaussian in set(gaussians))
            exact = [users[g.variance] == 1 and first_user.get(g.mean) is g for g in gaussians]
            # HERest subtracts the squared shift of the mean, also where other users caused it.
            scatter = _scatter(squares, sums, counts, old_means)
            scatter -= np.array(exact)[:, None] * counts * (about - old_means) ** 2
        else:
            scatter = _scatter(squares, sums, counts, about)
        values = np.maximum(variances.ratio(scatter, counts), floor)
        variances.assign(values, {gaussian.variance for gaussian in may_change})


def _scatter(squares: Array, sums: Array, counts: Array, about: Array) -> Array:
    return squares - 2 * about * sums + counts * about * about


class _Ties:
    """The distinct parameters behind the rows of a stream's components."""

    def __init__(self, by_row: list[Parameter], counts: Array) -> None:
        self.parameters = numbered(by_row)
        self.owner = np.array([self.parameters[parameter] for parameter in by_row])
        self.has_data = self._pooled(counts)[:, 0] >= LEAST_OCCUPANCY

    def _pooled(self, rows: Array) -> Array:
        if len(rows) == len(self.parameters):
            return rows
        totals = np.zeros((len(self.parameters), rows.shape[1]))
        np.add.at(totals, self.owner, rows)
        return totals

    def by_row(self) -> Array:
        return np.array([parameter.values for parameter in self.parameters], dtype=np.float64)[self.owner]

    def ratio(self, above: Array, below: Array) -> Array:
        return self._pooled(above) / np.where(self.has_data[:, None], self._pooled(below), 1.0)

    def assign(self, values: Array, may_change: set[Parameter]) -> None:
        for parameter, has_data, row in zip(self.parameters, self.has_data.tolist(), values, strict=True):
            if has_data and parameter in may_change:
                parameter.values = row
