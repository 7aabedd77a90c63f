"""What a noise and a channel do to Gaussians over cepstra (Moreno 1996; Acero et al. 2000).

In each filter, with speech x, channel h and noise n as log powers, we hear
y = log(exp(p (x + h)) + exp(p n)) / p. With p = 1 the powers add. A smaller p rounds the corner where speech
and noise are equal, and so stands in for their random phases and for the spread within a Gaussian.
"""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Array


class Diagonal(NamedTuple):
    """means, variances: (orders, cepstra, gaussians), the statics and then each derivative."""

    means: Array
    variances: Array
    log_weights: Array

    def statics(self) -> "Diagonal":
        return Diagonal(self.means[:1], self.variances[:1], self.log_weights)

    def heights(self) -> Array:
        """(gaussians,): each one's weighted log density at its mean."""
        return self.log_weights - 0.5 * np.log(2 * np.pi * self.variances).sum(axis=(0, 1))

    def coefficients(self) -> Array:
        """(2 columns + 1, gaussians), whose product with [x * x, x, 1] is the weighted log density."""
        means, precisions = (
            values.reshape(-1, len(self.log_weights)) for values in (self.means, 1 / self.variances)
        )
        scaled = means * precisions
        return np.vstack([-0.5 * precisions, scaled, self.heights() - 0.5 * (means * scaled).sum(axis=0)])


class Noise(NamedTuple):
    """mean: (cepstra,); its derivatives have none. variances: (orders, cepstra)."""

    mean: Array
    variances: Array


class Mismatch:
    """transform: (filters, cepstra), from log powers to cepstra. floor: (orders, cepstra) of variances."""

    def __init__(self, transform: Array, power: float, floor: Array) -> None:
        self.to_cepstra, self.to_filters = (
            transform.T.astype(np.float32),
            np.linalg.pinv(transform).T.astype(np.float32),
        )
        self.power, self.floor = power, floor.astype(np.float32)
        # Row (i, o): how cepstrum i reaches cepstrum o through each filter.
        self._routes = (self.to_filters.T[:, None] * self.to_cepstra).reshape(-1, len(transform))

    def __call__(self, clean: Diagonal, noise: Noise, channel: Array) -> tuple[Diagonal, Array]:
        """The noisy Gaussians, and the slopes dy_o / dn_i (i, o, gaussians). dy / dx is 1 less those."""
        cepstra, speech = len(channel), clean.means[0] + channel[:, None]
        excess = self.power * (self.to_filters @ (noise.mean[:, None] - speech))
        raised = np.maximum(excess, 0) + np.log1p(np.exp(-np.abs(excess)))
        noises_share = np.exp(excess - raised)
        means = np.empty_like(clean.means)
        means[0] = speech + self.to_cepstra @ raised / self.power
        means[1:] = self.to_cepstra @ ((1 - noises_share) * (self.to_filters @ clean.means[1:]))

        slopes = (self._routes @ noises_share).reshape(cepstra, cepstra, -1)
        # The squares of both Jacobians are the same but on the diagonal.
        variances = np.einsum("kig,iog->kog", clean.variances + noise.variances[:, :, None], slopes * slopes)
        variances += clean.variances * (1 - 2 * slopes.diagonal().T)
        return Diagonal(means, np.maximum(variances, self.floor[:, :, None]), clean.log_weights), slopes
