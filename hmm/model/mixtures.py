"""Making mixtures: by splitting the heaviest components, or by clustering frames."""

from collections.abc import Collection

import numpy as np

from ...base.arrays import Array
from .parameters import Gaussian, Mixture, Parameter

SHIFT_IN_DEVIATIONS = 0.2
MOST_CLUSTERING_PASSES = 20


def grow(mixture: Mixture, size: int, spared: Collection[Gaussian] = ()) -> None:
    """Split components in place until there are `size`; none twice before all have been once.

    spared: components to split only if there are no others.
    """
    weights = list(mixture.weights)
    times_split = [size if gaussian in spared else 0 for gaussian in mixture.gaussians]
    while len(weights) < size:
        index = int(np.argmax(np.subtract(weights, times_split)))
        mean, variance = mixture.gaussians[index].mean.values, mixture.gaussians[index].variance.values
        shift = SHIFT_IN_DEVIATIONS * np.sqrt(variance)
        mixture.gaussians[index] = Gaussian(Parameter(mean + shift), Parameter(variance.copy()))
        mixture.gaussians.append(Gaussian(Parameter(mean - shift), Parameter(variance.copy())))
        weights[index] /= 2
        times_split[index] += 1
        weights.append(weights[index])
        times_split.append(times_split[index])
    mixture.weights = np.array(weights)


def shrink(mixture: Mixture, size: int) -> None:
    """Merge components in place until there are `size`, each time the pair that loses least likelihood."""
    alive = np.flatnonzero(mixture.weights)
    weights, gaussians = mixture.weights[alive], [mixture.gaussians[at] for at in alive]
    while len(gaussians) > size:
        means, variances = np.array([(g.mean.values, g.variance.values) for g in gaussians]).swapaxes(0, 1)
        first, second = np.triu_indices(len(gaussians), 1)
        together = weights[first] + weights[second]
        share, gap = (weights[first] / together)[:, None], means[first] - means[second]
        merged = share * variances[first] + (1 - share) * variances[second] + share * (1 - share) * gap**2
        own = weights * np.log(variances).sum(axis=1)
        best = int(np.argmin(together * np.log(merged).sum(axis=1) - own[first] - own[second]))
        mean = means[second[best]] + share[best] * gap[best]
        gaussians[first[best]], weights[first[best]] = (
            Gaussian(Parameter(mean), Parameter(merged[best])),
            together[best],
        )
        del gaussians[second[best]]
        weights = np.delete(weights, second[best])
    mixture.weights, mixture.gaussians = weights, gaussians


def cluster(frames: Array, size: int) -> Array:
    """Divide frames (frames, width) into up to `size` clusters, by k-means that splits the widest each time.

    Returns each frame's cluster. There are fewer clusters where the frames are too few or too alike.
    """
    frames = frames.astype(np.float64)
    labels = np.zeros(len(frames), dtype=np.intp)
    for _ in range(1, size):
        groups = [frames[labels == label] for label in np.unique(labels)]
        widest = int(np.argmax([len(group) * group.var(axis=0).sum() for group in groups]))
        centres = np.array([group.mean(axis=0) for group in (*groups, groups[widest])])
        # The principal axis parts a cluster even where its columns' deviations cancel.
        deviations = groups[widest] - centres[widest]
        axis = np.linalg.eigh(deviations.T @ deviations)[1][:, -1]
        shift = SHIFT_IN_DEVIATIONS * (deviations @ axis).std() * axis * np.sign(axis[np.abs(axis).argmax()])
        centres[widest] += shift
        centres[-1] -= shift
        for _ in range(MOST_CLUSTERING_PASSES):
            distances = (centres**2).sum(axis=1) - frames @ (2 * centres.T)
            nearest = distances.argmin(axis=1)
            # A centre that lost all its frames is dropped.
            previous, labels = labels, (np.cumsum(np.bincount(nearest) > 0) - 1)[nearest]
            if np.array_equal(labels, previous):
                break
            members = labels == np.arange(labels.max() + 1)[:, None]
            centres = members @ frames / np.bincount(labels)[:, None]
    return labels
