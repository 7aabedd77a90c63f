"""Drawing each Gaussian toward what all have in common, the more the less data it has.

A word said three times gives each of its states a dozen frames, whose variance is far too small.
"""

from typing import NamedTuple

import numpy as np

from ..model.state_table import StateTable
from .statistics import Statistics


class Smoothing(NamedTuple):
    """The weight of each prior, in frames: a Gaussian with so many frames of its own moves halfway."""

    variances: float = 0.0
    means: float = 0.0


def smooth(table: StateTable, statistics: Statistics, priors: Smoothing) -> None:
    """Draw the table's means and variances toward their averages, in place, after an update from
    `statistics`.
    """
    for emissions, moments in zip(table.streams, statistics.moments, strict=True) if any(priors) else ():
        counts = moments[:, -1:] + 1e-10
        means = np.array([gaussian.mean.values for gaussian in emissions.gaussians])
        variances = np.array([gaussian.variance.values for gaussian in emissions.gaussians])
        # No Gaussian has more than one vote, or silence would decide.
        votes = (counts / (counts + max(priors))).ravel()
        centre, usual = (np.average(values, axis=0, weights=votes) for values in (means, variances))
        between = np.average((means - centre) ** 2, axis=0, weights=votes)

        variances += priors.variances / (counts + priors.variances) * (usual - variances)
        doubt = priors.means / (counts + priors.means)
        # What is unknown about a mean widens the frames to expect around it.
        means, variances = means + doubt * (centre - means), variances + doubt * between
        for gaussian, mean, variance in zip(emissions.gaussians, means, variances, strict=True):
            gaussian.mean.values, gaussian.variance.values = mean, variance
