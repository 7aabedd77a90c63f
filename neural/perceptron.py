"""The one network type: tanh layers under a softmax, with connection masks.

Several repeats of a network, differently initialised, are held and trained together. Samples are
columns throughout, so that sums over units run across contiguous rows.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count, pairwise, takewhile

import numpy as np

from ..base.arrays import Array


@dataclass
class Perceptron:
    """A multilayer perceptron, in several repeats that differ in their initial weights.

    Each list has an array for each layer. weights: (repeats, units, inputs). biases: (repeats, units, 1).
    masks: shaped like the weights, and true where there is a connection.
    """

    weights: list[Array]
    biases: list[Array]
    masks: list[Array]

    @classmethod
    def new(cls, first: Array, sizes: Sequence[int], random: np.random.Generator) -> "Perceptron":
        """Make an untrained network with random weights.

        first: the first layer's mask. sizes: the units of each further layer, which is fully connected.
        """
        repeats, units, _ = first.shape
        masks = [first, *(np.ones((repeats, *pair[::-1]), bool) for pair in pairwise([units, *sizes]))]
        weights = [
            (mask * random.standard_normal(mask.shape) / np.sqrt(mask.sum(axis=2, keepdims=True) + 1)).astype(
                np.float32
            )
            for mask in masks
        ]
        return cls(weights, [np.zeros_like(layer[:, :, :1]) for layer in weights], masks)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "Perceptron":
        """Rebuild a network from the arrays that `to_arrays` gave."""
        layers = list(takewhile(lambda layer: f"weights{layer}" in arrays, count()))
        return cls(
            *([arrays[f"{name}{layer}"] for layer in layers] for name in ("weights", "biases", "masks"))
        )

    def to_arrays(self) -> dict[str, Array]:
        """Give the network as named arrays, to be stored."""
        return {
            f"{name}{layer}": array
            for name, arrays in vars(self).items()
            for layer, array in enumerate(arrays)
        }

    @property
    def connections(self) -> int:
        """The number of connections in one repeat of the network, without the biases."""
        return sum(int(mask[0].sum()) for mask in self.masks)

    def log_posteriors(self, inputs: Array) -> Array:
        """Compute each class's log posterior, as (repeats, classes, samples).

        inputs: (inputs, samples), or (repeats, inputs, samples) where each repeat has its own.
        """
        return log_softmax(self._activities(inputs)[-1])

    def gradients(self, inputs: Array, labels: Array, factors: Array | float) -> list[Array]:
        """Backpropagate the cross-entropy, and give its gradients for each layer's weights, then for the
        biases.

        factors: (repeats, 1, samples) or one number, by which each sample counts. The masks are not applied.
        """
        *below, delta = self._activities(inputs)
        delta -= delta.max(axis=1, keepdims=True)
        # Smaller odds would be denormal numbers, which are slow.
        np.exp(np.maximum(delta, -30, out=delta), out=delta)
        delta *= 1 / delta.sum(axis=1, keepdims=True)
        delta[:, labels, np.arange(len(labels))] -= 1
        delta *= factors
        ones = np.ones((len(labels), 1), delta.dtype)
        weights, biases = [], []
        for layer in reversed(range(len(below))):
            activity = below[layer]
            weights.append(_product(delta, activity.swapaxes(-1, -2)))
            biases.append(_product(delta, ones))
            if layer:
                delta = self.weights[layer].swapaxes(1, 2) @ delta
                np.square(activity, out=activity)
                delta *= np.subtract(1, activity, out=activity)
        return [*weights[::-1], *biases[::-1]]

    def _activities(self, inputs: Array) -> list[Array]:
        """Run the network, and give the inputs, each hidden layer's outputs, and the last layer's sums."""
        activities = [inputs]
        for layer, (weights, biases) in enumerate(zip(self.weights, self.biases, strict=True), 1):
            sums = _product(weights, activities[-1])
            sums += biases
            activities.append(np.tanh(sums, out=sums) if layer < len(self.weights) else sums)
        return activities


def log_softmax(sums: Array) -> Array:
    """Normalise the output sums (..., classes, samples) into log posteriors over the classes."""
    relative = sums - sums.max(axis=-2, keepdims=True)
    return relative - np.log(np.exp(relative).sum(axis=-2, keepdims=True))


def _product(stacked: Array, other: Array) -> Array:
    """Multiply each repeat's matrix by another. Where all meet the same one, a single product is quicker."""
    if other.ndim == 3:
        return stacked @ other
    return (stacked.reshape(-1, len(other)) @ other).reshape(len(stacked), -1, other.shape[1])
