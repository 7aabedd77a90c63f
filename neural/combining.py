"""Fusing the outputs of two networks, by what they do on samples that they were not trained on.

On their own training samples both are nearly always right, which says nothing of whom to trust.
`held_out` is a list of (classes, samples) log posteriors, one for each network.
"""

from collections.abc import Sequence

import numpy as np

from ..base.arrays import Array
from .descent import Descent, Trainer
from .perceptron import Perceptron, log_softmax

LEAST_LOG_POSTERIOR = -12.0
EXPONENTS = np.linspace(0, 1.5, 16)
LAYER_DESCENT, LAYER_EPOCHS = Descent(rate=0.002, momentum=0.9, decay=1.0, batch=128), 100
# Each row of a confusion matrix gets this many samples that are spread evenly.
CONFUSION_PRIOR = 0.3


def joined(outputs: Sequence[Array]) -> Array:
    """Make the input of the fusing layer: both networks' log posteriors, each floored and less its mean."""
    floored = [np.maximum(output, LEAST_LOG_POSTERIOR) for output in outputs]
    return np.concatenate([part - part.mean(axis=-2, keepdims=True) for part in floored], axis=-2)


def output_layer(held_out: Sequence[Array], labels: Array, random: np.random.Generator) -> Perceptron:
    """Train the layer that fuses two networks' outputs, on held-out samples with these labels.

    It starts as the best weighted product of the two, and backpropagation adds what the data support.
    """
    inputs, classes, samples = joined(held_out), len(held_out[0]), np.arange(len(labels))
    first, second = np.split(inputs, 2)
    fits = {
        (a, b): log_softmax(a * first + b * second)[labels, samples].sum()
        for a in EXPONENTS
        for b in EXPONENTS
    }
    product = np.kron(max(fits, key=fits.__getitem__), np.eye(classes)).astype(np.float32)
    layer = Perceptron(
        [product[None].copy()], [np.zeros((1, classes, 1), np.float32)], [np.ones((1, *product.shape), bool)]
    )
    trainer = Trainer(layer, LAYER_DESCENT, random, towards=[product])
    trainer.fit(np.ascontiguousarray(inputs.T), labels, LAYER_EPOCHS)
    return layer


def confusions(held_out: Sequence[Array], labels: Array) -> Array:
    """Estimate each network's confusion matrix: where it puts its posterior, given the true class.

    Returns (networks, true classes, classes), whose rows sum to one.
    """
    classes = len(held_out[0])
    counts = np.array([np.eye(classes)[labels].T @ np.exp(output).T for output in held_out])
    counts += CONFUSION_PRIOR / classes
    return counts / counts.sum(axis=2, keepdims=True)


def by_confusions(outputs: Sequence[Array], matrices: Array, priors: Array) -> Array:
    """Fuse the networks' outputs by Bayes' rule, into log posteriors (classes, samples).

    The networks are taken to err independently, each as its confusion matrix says. priors: (classes,).
    """
    likelihoods = (np.log(matrix @ np.exp(output)) for matrix, output in zip(matrices, outputs, strict=True))
    return log_softmax(sum(likelihoods, np.log(priors)[:, None]))
