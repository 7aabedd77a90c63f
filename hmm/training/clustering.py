"""Clustering states from the bottom up, by the distance between their furthest members."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...base.arrays import Array
from ..model.parameters import Mixture, State


def pooled_columns(states: Sequence[State]) -> tuple[Array, Array]:
    """Collect the means and variances (states, all streams' columns) of each state's first Gaussians."""
    firsts = [[mixture.gaussians[0] for mixture in state.mixtures] for state in states]
    means = np.array([np.concatenate([gaussian.mean.values for gaussian in some]) for some in firsts])
    return means, np.array(
        [np.concatenate([gaussian.variance.values for gaussian in some]) for some in firsts]
    )


def distances(states: Sequence[State]) -> Array:
    """Compute the distance between each two states (states, states), averaged over the streams."""
    by_stream = list(zip(*(state.mixtures for state in states), strict=True))
    single = all(len(mixture.gaussians) == 1 for mixtures in by_stream for mixture in mixtures)
    return np.mean(
        [(_between_means if single else _between_mixtures)(mixtures) for mixtures in by_stream], axis=0
    )


def _between_means(mixtures: Sequence[Mixture]) -> Array:
    """The root mean square of their difference, in units of both deviations."""
    means = np.array([mixture.gaussians[0].mean.values for mixture in mixtures])
    deviations = np.sqrt([mixture.gaussians[0].variance.values for mixture in mixtures])
    rows = [
        ((means - mean) ** 2 / (deviations * own)).mean(axis=1)
        for mean, own in zip(means, deviations, strict=True)
    ]
    return np.sqrt(rows)


def _between_mixtures(mixtures: Sequence[Mixture]) -> Array:
    """How unlikely each finds the other's means."""
    means = np.array([gaussian.mean.values for mixture in mixtures for gaussian in mixture.gaussians])
    sizes = np.array([len(mixture.gaussians) for mixture in mixtures])
    rows = []
    for mixture in mixtures:
        scores = [
            np.log(weight)
            - 0.5
            * ((means - g.mean.values) ** 2 / g.variance.values + np.log(2 * np.pi * g.variance.values)).sum(
                axis=1
            )
            for weight, g in zip(mixture.weights, mixture.gaussians, strict=True)
            if weight
        ]
        rows.append(-np.add.reduceat(np.logaddexp.reduce(scores), sizes.cumsum() - sizes) / sizes)
    return np.array(rows) + np.transpose(rows)


class Clusters:
    """Clusters of states, which begin with one state each. members: each cluster's states, by index."""

    def __init__(self, states: Sequence[State]) -> None:
        self.members = [[at] for at in range(len(states))]
        self._apart = distances(states)
        np.fill_diagonal(self._apart, np.inf)

    def nearest(self) -> tuple[float, int, int]:
        """Find the two nearest clusters. Returns their distance and their indices."""
        first, second = divmod(int(self._apart.argmin()), len(self._apart))
        return float(self._apart[first, second]), first, second

    def merge(self, kept: int, gone: int) -> None:
        """Move the members of the cluster `gone` into the cluster `kept`."""
        self.members[kept] = self.members[kept] + self.members[gone]
        del self.members[gone]
        self._apart[kept] = self._apart[:, kept] = np.maximum(self._apart[kept], self._apart[gone])
        self._apart = np.delete(np.delete(self._apart, gone, axis=0), gone, axis=1)

    def reduce(self, fewest: int = 1, widest: float = np.inf) -> None:
        """Merge the nearest clusters until `fewest` are left, or the nearest are `widest` apart."""
        while len(self.members) > fewest and (pair := self.nearest())[0] < widest:
            self.merge(*pair[1:])

    def absorb_outliers(self, occupancy: Array, least: float) -> None:
        """Merge the cluster with the fewest frames into its nearest, until each has `least` frames."""
        while len(self.members) > 1:
            frames = [occupancy[members].sum() for members in self.members]
            if min(frames) >= least:
                break
            sparsest = int(np.argmin(frames))
            self.merge(sparsest, int(self._apart[sparsest].argmin()))


def merges(states: Sequence[State]) -> Iterator[list[int]]:
    """Merge the nearest clusters until two are left, and yield the members of each cluster that forms."""
    clusters = Clusters(states)
    while len(clusters.members) > 2:
        _, kept, gone = clusters.nearest()
        clusters.merge(kept, gone)
        yield clusters.members[kept]
