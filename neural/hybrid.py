"""A network's state posteriors, divided by their priors, as a stream's scores in an HMM decoder."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

import numpy as np

from ..base.arrays import Array
from ..base.moments import mean_and_variance
from .descent import Descent, Trainer
from .perceptron import Perceptron

DESCENT = Descent(rate=0.1, momentum=0.9, decay=3e-4, batch=128)
# Frames are shuffled within so many utterances, so that memory does not grow with the corpus.
UTTERANCES_AT_ONCE = 1000
# Neighbouring frames are much alike, so an epoch takes one in so many, each time others.
FRAME_STRIDE = 4
INPUT_NOISE = 0.7

# Each call gives every utterance's frames (frames, width) and states (frames,), in an order drawn anew.
Labelled = Callable[[], Iterable[tuple[Array, Array]]]


@dataclass(frozen=True)
class Hybrid:
    """A perceptron that scores the HMM states from a window of frames, in place of Gaussians.

    offsets: the distances of the frames that make one input. mean, deviation: these standardise a frame's
    columns. log_priors: (states,), how often each state occurred in training.
    """

    network: Perceptron
    offsets: Array
    mean: Array
    deviation: Array
    log_priors: Array

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "Hybrid":
        """Rebuild a hybrid from the arrays that `to_arrays` gave."""
        rest = (arrays[name] for name in ("offsets", "mean", "deviation", "log_priors"))
        return cls(Perceptron.from_arrays(arrays), *rest)

    def to_arrays(self) -> dict[str, Array]:
        """Give the network and its normalisation as named arrays, to be stored."""
        return self.network.to_arrays() | {name: a for name, a in vars(self).items() if name != "network"}

    def inputs(self, frames: Array, chosen: slice = slice(None)) -> Array:
        """Make the network's input for each chosen frame: its standardised neighbours, side by side."""
        neighbours = np.clip(np.arange(len(frames))[chosen, None] + self.offsets, 0, len(frames) - 1)
        standard = ((frames - self.mean) / self.deviation).astype(np.float32)
        return standard[neighbours].reshape(len(neighbours), len(self.offsets) * len(self.mean))

    def scores(self, frames: Array) -> Array:
        """Score each state in each frame, as (frames, states): the log posterior less the log prior.

        By Bayes' rule, these are log likelihoods but for a constant in each frame.
        """
        return self.network.log_posteriors(self.inputs(frames).T)[0].T - self.log_priors


def train_hybrid(
    labelled: Labelled, states: int, offsets: Array, hidden: int, epochs: int, random: np.random.Generator
) -> Hybrid:
    """Train a network with `hidden` units to name each frame's state, from a forced alignment."""
    mean, variance = mean_and_variance(frames for frames, _ in labelled())
    counts = sum((np.bincount(labels, minlength=states) for _, labels in labelled()), np.ones(states))
    network = Perceptron.new(np.ones((1, hidden, len(offsets) * len(mean)), bool), [states], random)
    log_priors = np.log(counts / counts.sum()).astype(np.float32)
    hybrid = Hybrid(network, offsets, mean, np.sqrt(variance) + 1e-9, log_priors)
    trainer = Trainer(network, DESCENT, random)

    def samples() -> Iterator[tuple[Array, Array]]:
        for frames, labels in labelled():
            chosen = slice(random.integers(FRAME_STRIDE), None, FRAME_STRIDE)
            yield hybrid.inputs(frames, chosen), labels[chosen]

    for epoch in range(epochs):
        stream = samples()
        while some := list(islice(stream, UTTERANCES_AT_ONCE)):
            inputs, labels = map(np.concatenate, zip(*some, strict=True))
            inputs += INPUT_NOISE * random.standard_normal(inputs.shape, np.float32)
            trainer.epoch(inputs, labels, scale=1 - epoch / epochs)
    return hybrid
