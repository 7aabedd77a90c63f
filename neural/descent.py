"""Backpropagation in small batches, with momentum and weight decay."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..base.arrays import Array
from .perceptron import Perceptron


@dataclass(frozen=True)
class Descent:
    """The settings of gradient descent: the learning rate, momentum, weight decay and samples in a batch.

    decay: the factor of half the squared weights, which is added to the mean cross-entropy.
    """

    rate: float
    momentum: float
    decay: float
    batch: int


class Trainer:
    """Trains a perceptron in place, by backpropagation of the cross-entropy.

    towards: for each layer, the weights that decay leads to, if these are not zeros.
    """

    def __init__(
        self,
        network: Perceptron,
        descent: Descent,
        random: np.random.Generator,
        towards: Sequence[Array] = (),
    ) -> None:
        self._towards = towards or [np.zeros(1, np.float32)] * len(network.weights)
        self.network, self.descent, self.random = network, descent, random
        self._parameters = [*network.weights, *network.biases]
        self._velocities = [np.zeros_like(parameter) for parameter in self._parameters]
        masks = [None if mask.all() else mask.astype(np.float32) for mask in network.masks]
        self._masks = [*masks, *[None] * len(masks)]

    def epoch(self, inputs: Array, labels: Array, counted: Array | None = None, scale: float = 1.0) -> None:
        """Train for one pass over the inputs (samples, inputs), in a random order, at `scale` times the rate.

        counted: (repeats, samples) of 0 and 1, where some repeats are to leave some samples out.
        """
        rate, momentum, size = scale * self.descent.rate, self.descent.momentum, self.descent.batch
        order = self.random.permutation(len(labels))
        for start in range(0, len(order), size):
            chosen = order[start : start + size]
            factors = -rate / size * (1 if counted is None else counted[:, None, chosen])
            steps = self.network.gradients(inputs[chosen].T, labels[chosen], factors)
            for parameter, velocity, step, mask in zip(
                self._parameters, self._velocities, steps, self._masks, strict=True
            ):
                velocity *= momentum
                velocity += step if mask is None else np.multiply(step, mask, out=step)
                parameter += velocity
        # Once for all the steps, as it costs as much as a step's update.
        lost = 1 - math.exp(-rate * self.descent.decay / (1 - momentum) * len(order) / size)
        for weights, goal in zip(self.network.weights, self._towards, strict=True):
            weights -= lost * (weights - goal)

    def fit(self, inputs: Array, labels: Array, epochs: int, counted: Array | None = None) -> None:
        """Train for so many epochs. The rate falls evenly to zero, so that the last batches leave no mark."""
        for epoch in range(epochs):
            self.epoch(inputs, labels, counted, 1 - epoch / epochs)
