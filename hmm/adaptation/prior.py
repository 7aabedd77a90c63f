"""MAP estimation (Gauvain and Lee, 1994) as HERest does it: the models themselves are the prior."""

from dataclasses import replace

import numpy as np

from ..model.state_table import StateTable
from ..training.statistics import Statistics
from ..training.update import UpdateRule, update
from .gaussians import Gaussians
from .mllr import map_means


def update_with_prior(
    table: StateTable, statistics: Statistics, rule: UpdateRule, prior_frames: float
) -> None:
    """Re-estimate the table's Gaussians and mixture weights in place by MAP. Transitions stay as they are.

    prior_frames: the weight of each old Gaussian, in frames.
    """
    for_gaussians, for_weights = [], []
    for emissions, moments in zip(table.streams, statistics.moments, strict=True):
        means, variances, weights, _ = Gaussians.of(emissions)
        means, width, counts = means - emissions.centre, len(emissions.centre), moments[:, -1:]
        # The old variance counts as it is, wherever the mean moves to.
        shift = rule.means * (map_means(moments, means, prior_frames) - means)
        prior = np.hstack([variances + means**2 - shift**2, means, np.ones_like(counts)])
        for_gaussians.append(moments + prior_frames * prior)
        for_weights.append(moments.copy())
        state_seen = np.add.reduceat(counts[:, 0], emissions.first[:-1]).repeat(np.diff(emissions.first)) > 0
        for_weights[-1][:, -1] += state_seen * np.maximum(weights * width * prior_frames - 1, 0)
    rule = replace(rule, transitions=False)
    update(table, replace(statistics, sums=np.concatenate(for_gaussians, None)), replace(rule, weights=False))
    update(
        table,
        replace(statistics, sums=np.concatenate(for_weights, None)),
        replace(rule, means=False, variances=False),
    )
