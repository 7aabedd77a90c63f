"""Growing mixtures by splitting their heaviest components."""

import numpy as np

from .model import Gaussian, Mixture, Parameter

SHIFT_IN_DEVIATIONS = 0.2


def grow(mixture: Mixture, size: int) -> None:
    """Split components in place until there are `size`; none twice before all have been once."""
    weights = list(mixture.weights)
    times_split = [0] * len(weights)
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
